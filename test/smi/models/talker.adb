with Interfaces.C;
with Orrery.SMI.MIL_1553;

package body Talker is

   use Interfaces;
   use Orrery.SMI;
   use Orrery.SMI.MIL_1553;

   type Numbers is array (Positive range <>) of Integer;
   subtype Sightings is Numbers (1 .. 12);
   procedure Publish is new Generic_Publish (Sightings, Int_32);

   Platform : constant Bus := Open ("platform");
   Sent     : Transfer_Id;
   Seen     : aliased Sightings := (others => 0);
   Filled   : Natural := 0;

   procedure Ask is
   begin
      Sent := Send (Platform, (Line_B, Command (19, Transmit, 1, 2), others => <>));
   end Ask;

   procedure Hear is
      Heard : constant Message := Get_Message (Platform);
   begin
      Seen (Filled + 1 .. Filled + 6) :=
        (Integer (Heard.End_Time / Duration'(1.0E-9)), Integer (Heard.Command), Heard.Status (1),
         Integer (Heard.Line), Integer (Heard.Data (Integer (Heard.Count))),
         Boolean'Pos (Boolean (Heard.Has_Succeeded) and Heard.Transfer = Sent));
      Filled := Filled + 6;
      if Heard.Count = 2 then
         Sent := Send (Platform, (0, Command (19, Receive, 1, 1), 0, (Heard.Data (2), others => 0)));
      end if;
   end Hear;

begin
   Publish ("seen", Seen'Access, Output);
   Load (Platform, 19, 1, (7, 16#8001#));
   Set_Status (Platform, 19, 16#100#);
   Listen (Platform, Every_Message, Publish ("hear", Hear'Access));
   Schedule_Immediate (Publish ("ask", Ask'Access));
end Talker;
