with Ada.Unchecked_Conversion;
with Ada.Unchecked_Deallocation;
with Orrery.SMI_C;

package body Orrery.SMI is

   package C renames Orrery.SMI_C;

   use Interfaces.C;
   use type C.Id;

   subtype Address is System.Address;

   NUL : constant Character := Character'Val (0);

   function Checked (Result : C.Id) return C.Id is
      Sentence : String (1 .. 256);
      Length   : size_t;
   begin
      if Result < 0 then
         Length := C.Get_Last_Error (Sentence, Sentence'Length);
         raise SMI_Error with Sentence (1 .. Natural (Length));
      end if;
      return Result;
   end Checked;

   procedure Check (Result : int) is
      Ignored : constant C.Id := Checked (C.Id (Result));
   begin
      null;
   end Check;

   --  Callbacks. No exception leaves one.

   procedure Report (Error : Ada.Exceptions.Exception_Occurrence) is
      use Ada.Exceptions;
   begin
      C.Fail ("raised " & Exception_Name (Error) & ": " & Exception_Message (Error) & NUL);
   end Report;

   function To_Context is new Ada.Unchecked_Conversion (Handler, Address);

   procedure On_Service (Context : Address) with Convention => C;
   procedure On_Service (Context : Address) is
      pragma Suppress (Access_Check);
      function To_Handler is new Ada.Unchecked_Conversion (Address, Handler);
   begin
      To_Handler (Context).all;
   exception
      when Error : others => Report (Error);
   end On_Service;

   procedure Run_Step (Context : Address; Time, Period : Duration) with Convention => C;
   procedure Run_Step (Context : Address; Time, Period : Duration) is
      pragma Suppress (Access_Check);
      function To_Handler is new Ada.Unchecked_Conversion (Address, Step_Handler);
   begin
      To_Handler (Context) (Time, Period);
   exception
      when Error : others => Report (Error);
   end Run_Step;

   function On_Poll (Poll : access Condition) return int with Convention => C;
   function On_Poll (Poll : access Condition) return int is
   begin
      return Boolean'Pos (Poll.all.all);
   exception
      when Error : others =>
         Report (Error);
         return 0;
   end On_Poll;

   type Window is record
      Read  : Register_Reader;
      Write : Register_Writer;
   end record;
   type Window_Access is access Window;

   function On_Read (Served : Window_Access; Offset : Word) return Word with Convention => C;
   function On_Read (Served : Window_Access; Offset : Word) return Word is
   begin
      return Served.Read (Offset);
   exception
      when Error : others =>
         Report (Error);
         return 0;
   end On_Read;

   procedure On_Write (Served : Window_Access; Offset, Value : Word) with Convention => C;
   procedure On_Write (Served : Window_Access; Offset, Value : Word) is
   begin
      Served.Write (Offset, Value);
   exception
      when Error : others => Report (Error);
   end On_Write;

   procedure Free_Window (Served : Window_Access) with Convention => C;
   procedure Free_Window (Served : Window_Access) is
      procedure Free is new Ada.Unchecked_Deallocation (Window, Window_Access);
      Freed : Window_Access := Served;
   begin
      Free (Freed);
   end Free_Window;

   --  Signals are the simulator's. The run-time library would take them, and keep them after the
   --  model had been unloaded, so the linker gives it these in place of two of its own. Pragma
   --  Interrupt_State would do as much, but starts a task in every model.

   procedure Install_No_Handler
     with Export, Convention => C, External_Name => "__wrap___gnat_install_handler";
   procedure Install_No_Handler is null;

   function Leave_To_System (Unused : int) return char
     with Export, Convention => C, External_Name => "__wrap___gnat_get_interrupt_state";
   function Leave_To_System (Unused : int) return char is ('s');

   --  Elaboration. The binder makes these two, and Model_Init runs before anything is elaborated.

   procedure Elaborate_All with Import, Convention => C, External_Name => "orrery_ada_init";
   procedure Finalize_All with Import, Convention => C, External_Name => "orrery_ada_final";

   --  Those that run in this copy of the library. The value is static: elaboration leaves it alone.
   Instances : Natural := 0;

   procedure On_Unload (Unused : Address) with Convention => C;
   procedure On_Unload (Unused : Address) is
   begin
      Instances := Instances - 1;
      if Instances = 0 then
         Finalize_All;
      end if;
   exception
      when Error : others => Report (Error);
   end On_Unload;

   function Model_Init (Name : Strings.chars_ptr) return int
     with Export, Convention => C, External_Name => "SMIModelInit";

   function Model_Init (Name : Strings.chars_ptr) return int is
      Status : constant int := C.On_Teardown (On_Unload'Address, System.Null_Address);
   begin
      Instance_Name := Name;
      Instances := Instances + 1;
      if Instances = 1 then
         Elaborate_All;
      end if;
      if Make_Instance /= null then
         Make_Instance.all;
      end if;
      return Status;
   exception
      when Error : others =>
         Report (Error);
         return 1;
   end Model_Init;

   function Instance return String is (Strings.Value (Instance_Name));

   --  Data

   procedure Publish_At
     (Name : String; Element : int; Variable : Address; Length : size_t; Mode : Direction;
      Unit : String)
   is
      Data : constant C.Id :=
        Checked (C.Publish_Data (Name & NUL, Element, Variable, Length, Direction'Pos (Mode)));
   begin
      Check (C.Set_Unit (Data, Unit & NUL));
   end Publish_At;

   procedure Generic_Publish
     (Name : String; Variable : not null access Item; Mode : Direction; Unit : String := "")
   is
      Bits : constant size_t :=
        (case Element is
            when Float_64 | Int_64           => 64,
            when Float_32 | Int_32 | Uint_32 => 32,
            when Int_16 | Uint_16            => 16,
            when Bool | Int_8 | Uint_8       => 8);
      Size : constant size_t := Variable.all'Size;
   begin
      if Size mod Bits /= 0 then
         raise SMI_Error with Name & " is not made of " & Element_Type'Image (Element);
      end if;
      Publish_At (Name, Element_Type'Pos (Element), Variable.all'Address, Size / Bits, Mode, Unit);
   end Generic_Publish;

   procedure Publish_Real is new Generic_Publish (Long_Float, Float_64);
   procedure Publish_Integer is new Generic_Publish (Integer, Int_32);
   procedure Publish_Boolean is new Generic_Publish (Boolean, Bool);

   procedure Publish
     (Name : String; Variable : not null access Long_Float; Mode : Direction; Unit : String := "")
      renames Publish_Real;

   procedure Publish
     (Name : String; Variable : not null access Integer; Mode : Direction; Unit : String := "")
      renames Publish_Integer;

   procedure Publish (Name : String; Variable : not null access Boolean; Mode : Direction) is
   begin
      Publish_Boolean (Name, Variable, Mode);
   end Publish;

   procedure Publish_Text (Name : String; Variable : in out String; Mode : Direction) is
   begin
      Publish_At (Name, C.Padded_Text, Variable'Address, Variable'Length, Mode, Unit => "");
   end Publish_Text;

   function Start_Real (Name : String; Default : Long_Float) return Long_Float is
   begin
      return Value : Long_Float := Default do
         Check (C.Get_Start_Real (Name & NUL, Value));
      end return;
   end Start_Real;

   function Start_Integer (Name : String; Default : Long_Long_Integer) return Long_Long_Integer is
   begin
      return Value : Long_Long_Integer := Default do
         Check (C.Get_Start_Integer (Name & NUL, Value));
      end return;
   end Start_Integer;

   function Start_Boolean (Name : String; Default : Boolean) return Boolean is
      Value : int := Boolean'Pos (Default);
   begin
      Check (C.Get_Start_Bool (Name & NUL, Value));
      return Value /= 0;
   end Start_Boolean;

   function Start_Time (Name : String; Default : Duration) return Duration is
   begin
      return Value : Duration := Default do
         Check (C.Get_Start_Time (Name & NUL, Value));
      end return;
   end Start_Time;

   function Start_Text (Name : String; Default : String) return String is
      use type Strings.chars_ptr;
      Value : Strings.chars_ptr := Strings.Null_Ptr;
   begin
      Check (C.Get_Start_Text (Name & NUL, Value));
      return (if Value = Strings.Null_Ptr then Default else Strings.Value (Value));
   end Start_Text;

   procedure On_Step (Run : Step_Handler) is
      function To_Context is new Ada.Unchecked_Conversion (Step_Handler, Address);
   begin
      Check (C.On_Step (Run_Step'Address, To_Context (Run)));
   end On_Step;

   --  Services and events

   function Publish (Name : String; Run : Handler) return Service is
     (Service (Checked (C.Publish_Service (Name & NUL, On_Service'Address, To_Context (Run)))));

   procedure Publish (Name : String; Run : Handler) is
      Ignored : constant Service := Publish (Name, Run);
   begin
      null;
   end Publish;

   function Find (Name : String) return Service is (Service (Checked (C.Find_Service (Name & NUL))));

   procedure Call (Target : Service) is
   begin
      Check (C.Call_Service (C.Id (Target)));
   end Call;

   procedure On_Teardown (Run : Handler) is
   begin
      Check (C.On_Teardown (On_Service'Address, To_Context (Run)));
   end On_Teardown;

   function Schedule
     (Target : Service; Cycle, After : Duration := 0.0; Repeats : Count := For_Ever) return Event
   is
      Times : constant int := (if Cycle = 0.0 and Repeats = For_Ever then 0 else int (Repeats));
   begin
      return Event (Checked (C.Schedule_Repeats (C.Id (Target), Cycle, After, Times)));
   end Schedule;

   procedure Schedule
     (Target : Service; Cycle, After : Duration := 0.0; Repeats : Count := For_Ever)
   is
      Ignored : constant Event := Schedule (Target, Cycle, After, Repeats);
   begin
      null;
   end Schedule;

   function Schedule_Immediate (Target : Service) return Event is
     (Event (Checked (C.Schedule_Immediate (C.Id (Target)))));

   procedure Schedule_Immediate (Target : Service) is
      Ignored : constant Event := Schedule_Immediate (Target);
   begin
      null;
   end Schedule_Immediate;

   procedure Set_Cycle (Pending : Event; Cycle : Duration) is
   begin
      Check (C.Set_Event_Cycle (C.Id (Pending), Cycle));
   end Set_Cycle;

   procedure Set_Repeats (Pending : Event; Repeats : Count) is
   begin
      Check (C.Set_Event_Repeats (C.Id (Pending), int (Repeats)));
   end Set_Repeats;

   procedure Set_Time (Pending : Event; Time : Duration) is
   begin
      Check (C.Set_Event_Time (C.Id (Pending), Time));
   end Set_Time;

   procedure Delete (Pending : Event) is
   begin
      Check (C.Delete_Event (C.Id (Pending)));
   end Delete;

   --  The run

   procedure Log (Text : String) is
   begin
      C.Log (Text & NUL);
   end Log;

   procedure Declare_State_Published is
   begin
      Check (C.Declare_State_Published);
   end Declare_State_Published;

   procedure Finish_Run is
   begin
      Check (C.Finish);
   end Finish_Run;

   procedure Fail (Reason : String) is
   begin
      C.Fail (Reason & NUL);
      raise SMI_Error with Reason;
   end Fail;

   function HAL_Wait (What : String; Poll : Condition; Timeout : Duration) return Boolean is
      Context : aliased constant Condition := Poll;
      Status  : constant int := C.HAL_Wait (What & NUL, On_Poll'Address, Context'Address, Timeout);
   begin
      if Status not in C.Error_Timeout | C.Error_Cancelled then
         Check (Status);
      end if;
      return Status = 0;
   end HAL_Wait;

   --  The emulated processor

   procedure Use_Emulator (Id : String) is
   begin
      Check (C.Use_Emulator (Id & NUL));
   end Use_Emulator;

   procedure Raise_Interrupt (Level : Interrupt_Level) is
   begin
      Check (C.Raise_Interrupt (int (Level)));
   end Raise_Interrupt;

   procedure Read_Memory (Address : Word; Data : out Bytes) is
   begin
      Check (C.Read_Memory (unsigned (Address), Data'Address, Data'Length));
   end Read_Memory;

   procedure Write_Memory (Address : Word; Data : Bytes) is
   begin
      Check (C.Write_Memory (unsigned (Address), Data'Address, Data'Length));
   end Write_Memory;

   procedure Serve_Registers (Address, Size : Word; Read : Register_Reader; Write : Register_Writer)
   is
      Served : constant Window_Access := new Window'(Read, Write);
   begin
      Check (C.On_Teardown (Free_Window'Address, Served.all'Address));
      Check (C.Serve_Registers (unsigned (Address), unsigned (Size), On_Read'Address,
                                On_Write'Address, Served.all'Address));
   end Serve_Registers;

end Orrery.SMI;
