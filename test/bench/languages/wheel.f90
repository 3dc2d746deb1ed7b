! What models/wheel.c does.
module wheels
  use, intrinsic :: iso_fortran_env, only: real64
  use orrery_smi
  implicit none

  type, extends(smi_context) :: wheel
    real(real64) :: torque = 0, speed = 0
  end type

contains

  subroutine step(context, time, dt)
    class(smi_context), pointer :: context
    integer(smi_time), intent(in) :: time, dt
    select type (self => context)
    type is (wheel)
      self%speed = self%speed + self%torque*100*(real(dt, real64)/smi_second)
    end select
  end subroutine

  subroutine release(context)
    class(smi_context), pointer :: context
    deallocate (context)
  end subroutine

end module

subroutine smi_model_init(instance)
  use wheels
  implicit none
  character(*), intent(in) :: instance
  type(wheel), pointer :: self

  allocate (self)
  call smi_on_teardown(release, self)
  call smi_declare_reentrant()
  call smi_publish("torque_cmd", self%torque, smi_in)
  call smi_publish("speed", self%speed, smi_out)
  call smi_on_step(step, self)
end subroutine
