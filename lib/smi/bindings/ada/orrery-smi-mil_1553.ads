--  MIL-STD-1553 for SMI models in Ada: smi_1553.h, which documents each name.

with Interfaces.C;

package Orrery.SMI.MIL_1553 is

   subtype Bus_Word is Interfaces.Unsigned_16;
   type Bus_Words is array (Positive range <>) of Bus_Word with Convention => C;

   subtype Terminal is Integer range 0 .. 31;
   subtype Subaddress is Integer range 0 .. 31;
   Broadcast     : constant := 31;
   Every_Message : constant := -1;

   type Way is (Receive, Transmit);

   --  Words is 1 to 32, or the mode code if the subaddress is 0 or 31.
   function Command
     (Address : Terminal; Does : Way; Place : Subaddress; Words : Natural) return Bus_Word;

   type Transfer_Flags is mod 2**32;
   Line_B   : constant Transfer_Flags := 1;
   RT_To_RT : constant Transfer_Flags := 2;
   No_Retry : constant Transfer_Flags := 4;
   Mapped   : constant Transfer_Flags := 8;

   type Error_Flags is mod 2**16;
   Invalid_Word     : constant Error_Flags := 2**3;
   Sync_Error       : constant Error_Flags := 2**4;
   Word_Count_Error : constant Error_Flags := 2**5;
   Timeout          : constant Error_Flags := 2**9;
   Format_Error     : constant Error_Flags := 2**10;
   Message_Error    : constant Error_Flags := 2**12;

   type Transfer is record
      Flags                     : Transfer_Flags := 0;
      Command, Transmit_Command : Bus_Word := 0;
      Data                      : Bus_Words (1 .. 32) := (others => 0);
   end record with Convention => C;

   type Transfer_Id is new Interfaces.Integer_64;
   type Response_Times is array (1 .. 2) of Duration with Convention => C;
   type Status_Words is array (1 .. 2) of Integer with Convention => C;

   type Message is record
      Time, End_Time                 : Duration;
      Response_Time                  : Response_Times;
      Transfer                       : Transfer_Id;
      Status                         : Status_Words;
      Command, Transmit_Command      : Bus_Word;
      Errors                         : Error_Flags;
      Line, Attempt                  : Interfaces.Unsigned_8;
      Is_Last_Attempt, Has_Succeeded : Interfaces.C.C_bool;
      Count                          : Bus_Word;
      Data                           : Bus_Words (1 .. 40);
   end record with Convention => C;

   type Bus is private;

   function Open (Id : String) return Bus;

   --  Address is a terminal's, or Every_Message.
   procedure Listen (On : Bus; Address : Integer; Listener : Service);
   function Get_Message (On : Bus) return Message;

   function Send (On : Bus; Item : Transfer) return Transfer_Id;
   procedure Send (On : Bus; Item : Transfer);

   procedure Load (On : Bus; Address : Terminal; Place : Subaddress; Words : Bus_Words);
   procedure Set_Status (On : Bus; Address : Terminal; Flags : Bus_Word; Vector : Bus_Word := 0);

private

   type Bus is new Interfaces.Integer_64 with Default_Value => 0;

end Orrery.SMI.MIL_1553;
