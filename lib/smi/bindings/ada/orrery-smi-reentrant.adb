with Ada.Unchecked_Deallocation;
with Orrery.SMI_C;

package body Orrery.SMI.Reentrant is

   package C renames Orrery.SMI_C;

   NUL : constant Character := Character'Val (0);

   type Model_Access is access Model;

   Initializer : Handler;
   Loading     : Model_Access;

   type Callback is record
      Self : Model_Access;
      Name : Interfaces.C.Strings.chars_ptr;
      Step : Step_Handler;
      Run  : Handler;
   end record;
   type Callback_Access is access Callback;

   procedure Free_Callback (Kept : Callback_Access) with Convention => C;
   procedure Free_Callback (Kept : Callback_Access) is
      procedure Free is new Ada.Unchecked_Deallocation (Callback, Callback_Access);
      Freed : Callback_Access := Kept;
   begin
      Free (Freed);
   end Free_Callback;

   --  A context that is freed after the teardown hooks that are given from now on.
   function Keep (Run : Handler := null; Step : Step_Handler := null) return System.Address is
      use type Interfaces.C.int;
      Kept   : constant Callback_Access := new Callback'(Loading, Instance_Name, Step, Run);
      Status : constant Interfaces.C.int := C.On_Teardown (Free_Callback'Address, Kept.all'Address);
   begin
      if Status < 0 then
         Free_Callback (Kept);
      end if;
      Check (Status);
      return Kept.all'Address;
   end Keep;

   procedure Run_Step (Kept : Callback_Access; Time, Period : Duration) with Convention => C;
   procedure Run_Step (Kept : Callback_Access; Time, Period : Duration) is
      pragma Suppress (Access_Check);
   begin
      Instance_Name := Kept.Name;
      Kept.Step (Kept.Self.all, Time, Period);
   exception
      when Error : others => Report (Error);
   end Run_Step;

   procedure Run_Handler (Kept : Callback_Access) with Convention => C;
   procedure Run_Handler (Kept : Callback_Access) is
      --  Another instance in this copy may be the caller.
      Caller : constant Interfaces.C.Strings.chars_ptr := Instance_Name;
   begin
      Instance_Name := Kept.Name;
      Kept.Run (Kept.Self.all);
      Instance_Name := Caller;
   exception
      when Error : others =>
         Instance_Name := Caller;
         Report (Error);
   end Run_Handler;

   procedure Free_Model (Kept : Callback_Access) with Convention => C;
   procedure Free_Model (Kept : Callback_Access) is
      procedure Free is new Ada.Unchecked_Deallocation (Model, Model_Access);
   begin
      Instance_Name := Kept.Name;
      Free (Kept.Self);
   exception
      when Error : others => Report (Error);
   end Free_Model;

   procedure Make is
   begin
      Check (C.Declare_Reentrant);
      Loading := new Model;
      Check (C.On_Teardown (Free_Model'Address, Keep));
      Initializer (Loading.all);
   end Make;

   procedure Declare_Reentrant (Initialize : not null Handler) is
   begin
      Check (C.Declare_Reentrant);
      Initializer := Initialize;
      Make_Instance := Make'Unrestricted_Access;
   end Declare_Reentrant;

   procedure On_Step (Run : not null Step_Handler) is
   begin
      Check (C.On_Step (Run_Step'Address, Keep (Step => Run)));
   end On_Step;

   function Publish (Name : String; Run : not null Handler) return Service is
     (Service (Checked (C.Publish_Service (Name & NUL, Run_Handler'Address, Keep (Run)))));

   procedure Publish (Name : String; Run : not null Handler) is
      Ignored : constant Service := Publish (Name, Run);
   begin
      null;
   end Publish;

   procedure On_Teardown (Run : not null Handler) is
   begin
      Check (C.On_Teardown (Run_Handler'Address, Keep (Run)));
   end On_Teardown;

end Orrery.SMI.Reentrant;
