package body Orrery.SMI.MIL_1553 is

   use Interfaces;
   use Interfaces.C;

   function Command
     (Address : Terminal; Does : Way; Place : Subaddress; Words : Natural) return Bus_Word is
     (Bus_Word (Address * 2**11 + Way'Pos (Does) * 2**10 + Place * 2**5 + Words mod 32));

   function Open (Id : String) return Bus is
      function In_C (Id : char_array) return Integer_64
        with Import, Convention => C, External_Name => "SMI1553Open";
   begin
      return Bus (Checked (In_C (To_C (Id))));
   end Open;

   procedure Listen (On : Bus; Address : Integer; Listener : Service) is
      function In_C (On : Bus; Address : int; Listener : Service) return int
        with Import, Convention => C, External_Name => "SMI1553Listen";
   begin
      Check (In_C (On, int (Address), Listener));
   end Listen;

   function Get_Message (On : Bus) return Message is
      function In_C (On : Bus; Item : out Message) return int
        with Import, Convention => C, External_Name => "SMI1553GetMessage";
   begin
      return Item : Message do
         Check (In_C (On, Item));
      end return;
   end Get_Message;

   function Send (On : Bus; Item : Transfer) return Transfer_Id is
      function In_C (On : Bus; Item : Transfer) return Integer_64
        with Import, Convention => C, External_Name => "SMI1553Send";
   begin
      return Transfer_Id (Checked (In_C (On, Item)));
   end Send;

   procedure Send (On : Bus; Item : Transfer) is
      Ignored : constant Transfer_Id := Send (On, Item);
   begin
      null;
   end Send;

   procedure Load (On : Bus; Address : Terminal; Place : Subaddress; Words : Bus_Words) is
      function In_C (On : Bus; Address, Place : int; Words : Bus_Words; Count : size_t) return int
        with Import, Convention => C, External_Name => "SMI1553Load";
   begin
      Check (In_C (On, int (Address), int (Place), Words, Words'Length));
   end Load;

   procedure Set_Status (On : Bus; Address : Terminal; Flags : Bus_Word; Vector : Bus_Word := 0) is
      function In_C (On : Bus; Address : int; Flags, Vector : Bus_Word) return int
        with Import, Convention => C, External_Name => "SMI1553SetStatus";
   begin
      Check (In_C (On, int (Address), Flags, Vector));
   end Set_Status;

end Orrery.SMI.MIL_1553;
