--  smi.h as Ada sees it. A String is passed as the address of its first character, and ends in NUL.

with Interfaces.C.Strings;
with System;

private package Orrery.SMI_C is

   use Interfaces.C;

   subtype Address is System.Address;
   subtype Id is Interfaces.Integer_64;

   Padded_Text     : constant := 11;
   Error_Timeout   : constant := -8;
   Error_Cancelled : constant := -9;

   function On_Step (Step, Context : Address) return int
     with Import, Convention => C, External_Name => "SMIOnStep";
   function Declare_Reentrant return int
     with Import, Convention => C, External_Name => "SMIDeclareReentrant";
   function Publish_Service (Name : String; Run, Context : Address) return Id
     with Import, Convention => C, External_Name => "SMIPublishService";
   function Publish_Data
     (Name : String; Element : int; Variable : Address; Count : size_t; Mode : int) return Id
     with Import, Convention => C, External_Name => "SMIPublishData";
   function Set_Unit (Data : Id; Unit : String) return int
     with Import, Convention => C, External_Name => "SMISetUnit";
   function Get_Start_Real (Name : String; Value : in out Long_Float) return int
     with Import, Convention => C, External_Name => "SMIGetStartReal";
   function Get_Start_Integer (Name : String; Value : in out Long_Long_Integer) return int
     with Import, Convention => C, External_Name => "SMIGetStartInteger";
   function Get_Start_Bool (Name : String; Value : in out int) return int
     with Import, Convention => C, External_Name => "SMIGetStartBool";
   function Get_Start_Time (Name : String; Value : in out Duration) return int
     with Import, Convention => C, External_Name => "SMIGetStartTime";
   function Get_Start_Text (Name : String; Value : in out Strings.chars_ptr) return int
     with Import, Convention => C, External_Name => "SMIGetStartText";
   function Find_Service (Name : String) return Id
     with Import, Convention => C, External_Name => "SMIFindService";
   function On_Teardown (Hook, Context : Address) return int
     with Import, Convention => C, External_Name => "SMIOnTeardown";
   function Serve_Registers (First, Size : unsigned; Read, Write, Context : Address) return int
     with Import, Convention => C, External_Name => "SMIServeRegisters";
   function Schedule_Repeats (Service : Id; Cycle, After : Duration; Repeats : int) return Id
     with Import, Convention => C, External_Name => "SMIScheduleRepeats";
   function Schedule_Immediate (Service : Id) return Id
     with Import, Convention => C, External_Name => "SMIScheduleImmediate";
   function Set_Event_Cycle (Event : Id; Cycle : Duration) return int
     with Import, Convention => C, External_Name => "SMISetEventCycle";
   function Set_Event_Repeats (Event : Id; Repeats : int) return int
     with Import, Convention => C, External_Name => "SMISetEventRepeats";
   function Set_Event_Time (Event : Id; Time : Duration) return int
     with Import, Convention => C, External_Name => "SMISetEventTime";
   function Delete_Event (Event : Id) return int
     with Import, Convention => C, External_Name => "SMIExtDeleteEvent";
   function Call_Service (Service : Id) return int
     with Import, Convention => C, External_Name => "SMICallService";
   function Declare_State_Published return int
     with Import, Convention => C, External_Name => "SMIDeclareStatePublished";
   function Finish return int
     with Import, Convention => C, External_Name => "SMIFinish";
   procedure Fail (Reason : String)
     with Import, Convention => C, External_Name => "SMIFail";
   function Get_Last_Error (Text : out String; Size : size_t) return size_t
     with Import, Convention => C, External_Name => "SMIGetLastError";
   procedure Log (Text : String)
     with Import, Convention => C, External_Name => "SMILog";
   function HAL_Wait (What : String; Poll, Context : Address; Timeout : Duration) return int
     with Import, Convention => C, External_Name => "SMIHalWait";
   function Use_Emulator (Name : String) return int
     with Import, Convention => C, External_Name => "SMIUseEmulator";
   function Raise_Interrupt (Level : int) return int
     with Import, Convention => C, External_Name => "SMIRaiseInterrupt";
   function Read_Memory (First : unsigned; Data : Address; Size : size_t) return int
     with Import, Convention => C, External_Name => "SMIReadMemory";
   function Write_Memory (First : unsigned; Data : Address; Size : size_t) return int
     with Import, Convention => C, External_Name => "SMIWriteMemory";

end Orrery.SMI_C;
