with Orrery.SMI; use Orrery.SMI;

package body Battery is

   Capacity : constant Long_Float := Start_Real ("capacity", Default => 100.0);

   Charge : aliased Long_Float := 50.0;
   Sunlit : aliased Boolean := True;

   Flat : exception;

   procedure Integrate (Time, Period : Duration) is
      Rate : constant Long_Float := (if Sunlit then 0.25 else -0.5);
   begin
      Charge := Long_Float'Min (Capacity, Charge + Rate * Long_Float (Period));
      if Charge < 0.0 then
         raise Flat with "no charge is left";
      end if;
   end Integrate;

begin
   Publish ("charge", Charge'Access, Output, Unit => "W h");
   Publish ("sunlit", Sunlit'Access, Input);
   Declare_State_Published;
   On_Step (Integrate'Access);
end Battery;
