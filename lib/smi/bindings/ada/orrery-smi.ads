--  The Simulation Model Interface for Ada 2012.
--
--  A model is a library package. It is elaborated once for each instance, and that is when it
--  publishes; it is finalised when the run ends. orrery-build-ada makes the shared library.
--  A refused call raises SMI_Error. An exception out of a callback fails the run.
--  Orrery.SMI.Reentrant is for a model whose instances share one copy of the package.

private with Ada.Exceptions;
with Interfaces.C.Strings;
with System.Storage_Elements;

package Orrery.SMI is

   SMI_Error : exception;

   function Instance return String;

   --  Data. A variable is declared at library level.

   type Direction is (Output, Input, State);

   procedure Publish
     (Name : String; Variable : not null access Long_Float; Mode : Direction; Unit : String := "");
   procedure Publish
     (Name : String; Variable : not null access Integer; Mode : Direction; Unit : String := "");
   procedure Publish (Name : String; Variable : not null access Boolean; Mode : Direction);

   --  Filled up with spaces.
   procedure Publish_Text (Name : String; Variable : in out String; Mode : Direction);

   type Element_Type is
     (Float_64, Int_64, Int_32, Bool, Float_32, Int_16, Int_8, Uint_32, Uint_16, Uint_8);

   --  For a type of the model's own that is one Element, or an array of them. Orrery writes to an
   --  input without regard to the range of its subtype.
   generic
      type Item is limited private;
      Element : Element_Type;
   procedure Generic_Publish
     (Name : String; Variable : not null access Item; Mode : Direction; Unit : String := "");

   --  What the scenario gives under `start`, or else Default.

   function Start_Real (Name : String; Default : Long_Float) return Long_Float;
   function Start_Integer (Name : String; Default : Long_Long_Integer) return Long_Long_Integer;
   function Start_Boolean (Name : String; Default : Boolean) return Boolean;
   function Start_Time (Name : String; Default : Duration) return Duration;
   function Start_Text (Name : String; Default : String) return String;

   --  Run is called at the model's step: after its inputs are written, before its outputs are read.
   --  Time is the tick's, and Period the model's.

   type Step_Handler is not null access procedure (Time, Period : Duration);
   pragma Favor_Top_Level (Step_Handler);

   procedure On_Step (Run : Step_Handler);

   --  Services and events

   type Service is private;
   type Event is private;

   type Handler is not null access procedure;
   pragma Favor_Top_Level (Handler);

   function Publish (Name : String; Run : Handler) return Service;
   procedure Publish (Name : String; Run : Handler);

   --  INSTANCE.service, to be called.
   function Find (Name : String) return Service;
   procedure Call (Target : Service);

   procedure On_Teardown (Run : Handler);

   type Count is range -1 .. 2**31 - 1;
   For_Ever : constant Count := -1;

   --  First After from now; then, unless Cycle is zero, Repeats more times.
   function Schedule
     (Target : Service; Cycle, After : Duration := 0.0; Repeats : Count := For_Ever) return Event;
   procedure Schedule
     (Target : Service; Cycle, After : Duration := 0.0; Repeats : Count := For_Ever);

   function Schedule_Immediate (Target : Service) return Event;
   procedure Schedule_Immediate (Target : Service);

   procedure Set_Cycle (Pending : Event; Cycle : Duration);
   procedure Set_Repeats (Pending : Event; Repeats : Count);
   procedure Set_Time (Pending : Event; Time : Duration);
   procedure Delete (Pending : Event);

   --  The run. GNAT's Duration is Orrery's time: a 64-bit count of nanoseconds.

   function Simulation_Time return Duration
     with Import, Convention => C, External_Name => "SMIGetSimulationTime";
   function Epoch_Time return Duration
     with Import, Convention => C, External_Name => "SMIGetEpochTime";
   function Mission_Time return Duration
     with Import, Convention => C, External_Name => "SMIGetMissionTime";
   function Zulu_Time return Duration
     with Import, Convention => C, External_Name => "SMIGetZuluTime";

   --  This instance's own seed for its random numbers.
   function Seed return Interfaces.Unsigned_64
     with Import, Convention => C, External_Name => "SMIGetSeed";

   --  Promises that all that changes is published, so that a checkpoint can save this model.
   procedure Declare_State_Published;

   procedure Log (Text : String);
   procedure Finish_Run;
   procedure Fail (Reason : String) with No_Return;

   type Condition is not null access function return Boolean;

   --  Waits for hardware until Poll is true. False after the time-out, or if the run is stopped.
   function HAL_Wait (What : String; Poll : Condition; Timeout : Duration) return Boolean;

   --  The emulated processor

   subtype Word is Interfaces.Unsigned_32;
   subtype Bytes is System.Storage_Elements.Storage_Array;

   --  If the scenario has several: chooses the one for the calls below.
   procedure Use_Emulator (Id : String);

   type Interrupt_Level is range 0 .. 63;
   procedure Raise_Interrupt (Level : Interrupt_Level);

   procedure Read_Memory (Address : Word; Data : out Bytes);
   procedure Write_Memory (Address : Word; Data : Bytes);

   type Register_Reader is not null access function (Offset : Word) return Word;
   type Register_Writer is not null access procedure (Offset, Value : Word);

   procedure Serve_Registers (Address, Size : Word; Read : Register_Reader; Write : Register_Writer);

private

   pragma Compile_Time_Error
     (Duration'Size /= 64 or Duration'Small /= 1.0E-9, "Duration is not in nanoseconds");

   type Service is new Interfaces.Integer_64 with Default_Value => 0;
   type Event is new Interfaces.Integer_64 with Default_Value => 0;

   --  These raise SMI_Error for a negative result.
   function Checked (Result : Interfaces.Integer_64) return Interfaces.Integer_64;
   procedure Check (Result : Interfaces.C.int);

   --  Fails the run with what came out of a callback.
   procedure Report (Error : Ada.Exceptions.Exception_Occurrence) with No_Inline;

   --  Of the instance that is running. Set before elaboration, which must therefore leave it alone.
   Instance_Name : Interfaces.C.Strings.chars_ptr;
   pragma Suppress_Initialization (Instance_Name);

   --  Null unless the model is re-entrant.
   Make_Instance : access procedure;

end Orrery.SMI;
