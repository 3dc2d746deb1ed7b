--  For a model whose instances share one copy of the library. Its package is elaborated once, and
--  finalised after the last instance. So it keeps all that changes in a Model, and publishes in the
--  procedure that it gives to Declare_Reentrant. Instantiate this at library level.

generic
   type Model is limited private;
package Orrery.SMI.Reentrant is

   --  Self is aliased so that it is never a copy.
   type Handler is access procedure (Self : aliased in out Model);
   type Step_Handler is access procedure (Self : aliased in out Model; Time, Period : Duration);

   --  For the package's elaboration. Each instance then gets a new Model and a call of Initialize.
   --  The Model is freed after the instance's teardown hooks.
   procedure Declare_Reentrant (Initialize : not null Handler);

   --  For Initialize. As in Orrery.SMI, but Run gets this instance's Model.

   procedure On_Step (Run : not null Step_Handler);
   function Publish (Name : String; Run : not null Handler) return Service;
   procedure Publish (Name : String; Run : not null Handler);
   procedure On_Teardown (Run : not null Handler);

end Orrery.SMI.Reentrant;
