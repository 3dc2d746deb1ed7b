--  What models/wheel.c does.
package Wheel with Elaborate_Body is
end Wheel;
