with Orrery.SMI; use Orrery.SMI;
with Orrery.SMI.Reentrant;

package body Wheel is

   type Rotor is record
      Torque, Speed : aliased Long_Float := 0.0;
   end record;

   package Rotors is new Orrery.SMI.Reentrant (Rotor);

   procedure Step (Self : aliased in out Rotor; Time, Period : Duration) is
   begin
      Self.Speed := Self.Speed + Self.Torque * 100.0 * Long_Float (Period);
   end Step;

   procedure Initialize (Self : aliased in out Rotor) is
   begin
      Publish ("torque_cmd", Self.Torque'Access, Input);
      Publish ("speed", Self.Speed'Access, Output);
      Rotors.On_Step (Step'Access);
   end Initialize;

begin
   Rotors.Declare_Reentrant (Initialize'Access);
end Wheel;
