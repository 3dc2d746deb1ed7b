--  As talker.cpp.

package Talker with Elaborate_Body is
end Talker;
