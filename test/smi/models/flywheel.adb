with Ada.Finalization;
with Orrery.SMI; use Orrery.SMI;
with Orrery.SMI.Reentrant;

package body Flywheel is

   type Wheel is record
      Torque, Speed, Time, Period : aliased Long_Float := 0.0;
      Place                       : aliased Integer := 0;
   end record;

   package Wheels is new Orrery.SMI.Reentrant (Wheel);

   Loads : Integer := 0;

   type Witness is new Ada.Finalization.Limited_Controlled with null record;

   overriding procedure Finalize (Unused : in out Witness) is
   begin
      Log ("the package is finalised");
   end Finalize;

   Of_The_Package : Witness;

   procedure Step (Self : aliased in out Wheel; Time, Period : Duration) is
   begin
      Self.Time := Long_Float (Time);
      Self.Period := Long_Float (Period);
      Self.Speed := Self.Speed + Self.Torque * Self.Period;
      if Self.Speed > 1000.0 then
         raise Program_Error with "burst";
      end if;
   end Step;

   procedure Brake (Self : aliased in out Wheel) is
   begin
      Self.Speed := Self.Speed / 2.0;
   end Brake;

   procedure Stop (Self : aliased in out Wheel) is
   begin
      Log (Instance & " stopped");
   end Stop;

   procedure Initialize (Self : aliased in out Wheel) is
   begin
      Loads := Loads + 1;
      Self.Place := Loads;
      Publish ("torque", Self.Torque'Access, Input);
      Publish ("speed", Self.Speed'Access, Output);
      Publish ("time", Self.Time'Access, Output);
      Publish ("dt", Self.Period'Access, Output);
      Publish ("place", Self.Place'Access, Output);
      Wheels.On_Step (Step'Access);
      Wheels.On_Teardown (Stop'Access);
      Schedule (Wheels.Publish ("brake", Brake'Access), After => 4.5);
   end Initialize;

begin
   Wheels.Declare_Reentrant (Initialize'Access);
end Flywheel;
