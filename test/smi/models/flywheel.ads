--  What flywheel.c does.
package Flywheel with Elaborate_Body is
end Flywheel;
