with Ada.Strings.Fixed;
with Interfaces;
with Orrery.SMI; use Orrery.SMI;

package body Tour is

   use type Word;

   type Numbers is array (0 .. 7) of Long_Long_Integer;
   procedure Publish is new Generic_Publish (Numbers, Int_64);
   procedure Publish is new Generic_Publish (Long_Long_Integer, Int_64);

   Seizure : exception;

   function Act return String is (Instance);

   Results : aliased Numbers := (others => 0);
   Half    : aliased Long_Long_Integer := Long_Long_Integer (Interfaces.Shift_Right (Seed, 32));
   Label   : String (1 .. 16) := Ada.Strings.Fixed.Head (Start_Text ("name", ""), 16);
   Gap     : constant Duration := Start_Time ("gap", 1.0);
   Steps   : constant Count := Count (Start_Integer ("steps", 0));
   Found   : constant Service := Find (Instance & ".mark");
   Latch   : Word := 0;
   Polls   : Natural := 0;

   procedure Mark is
   begin
      Results (0) := 10 * Results (0) + Long_Long_Integer (Simulation_Time);
   end Mark;

   Marker : constant Service := Publish ("mark", Mark'Access);

   function Has_Answered return Boolean is
   begin
      Polls := Polls + 1;
      return Polls = 2;
   end Has_Answered;

   procedure Run is
      Pending : Event;
      Data    : Bytes (1 .. 2);
   begin
      if Act = "throws" then
         raise Seizure with "seized";
      elsif Act = "overruns" then
         Results (8 + Integer (Steps)) := 1;
      elsif Act = "fails" then
         Fail ("worn out");
      elsif Act = "refused" then
         Schedule (Marker, After => -1.0);
      elsif Act = "device" then
         Read_Memory (16#4000_0000#, Data);
         Write_Memory (16#4000_0002#, Data);
         Use_Emulator ("emulator");
         Raise_Interrupt (5);
         Finish_Run;
      else
         Pending := Schedule (Marker, Cycle => 1.0, After => 1.0, Repeats => 9);
         Set_Cycle (Pending, Gap);
         Set_Repeats (Pending, Steps);
         Set_Time (Pending, 3.0);
         Delete (Schedule (Marker, After => 1.0));
         Schedule_Immediate (Marker);
         Call (Found);
         Results (1) := Long_Long_Integer (Epoch_Time);
         Results (2) := Long_Long_Integer (Mission_Time);
         Results (3) := Long_Long_Integer (Zulu_Time);
         Results (4) := Boolean'Pos (HAL_Wait ("relay", Has_Answered'Access, 3600.0));
         Log ("toured");
      end if;
   end Run;

   procedure Finish is
   begin
      Results (7) := 1;
   end Finish;

   function Read (Offset : Word) return Word is (Latch + Offset);

   procedure Write (Offset, Value : Word) is
   begin
      Latch := (if Value /= 0 then Value + Offset else raise Seizure with "seized");
   end Write;

begin
   if Act = "stillborn" then
      raise Seizure with "seized";
   end if;
   Publish ("out", Results'Access, Output, "m");
   Publish ("seed", Half'Access, State);
   Publish_Text ("label", Label, State);
   Results (5) := Long_Long_Integer (2.0 * Start_Real ("gain", 0.0));
   Results (6) := Boolean'Pos (Start_Boolean ("loud", False));
   Schedule (Publish ("run", Run'Access), After => 1.0);
   On_Teardown (Finish'Access);
   if Act = "device" then
      Serve_Registers (16#8000_0500#, 8, Read'Access, Write'Access);
   end if;
end Tour;
