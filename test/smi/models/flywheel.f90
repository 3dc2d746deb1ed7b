! What flywheel.c does.
module flywheel
  use, intrinsic :: iso_fortran_env, only: real64
  use orrery_smi
  implicit none

  type, extends(smi_context) :: wheel
    character(:), allocatable :: name
    real(real64) :: torque = 0, speed = 0, time = 0, dt = 0
    integer :: place = 0
  end type

  integer :: loads = 0

contains

  subroutine step(context, time, dt)
    class(smi_context), pointer :: context
    integer(smi_time), intent(in) :: time, dt
    select type (self => context)
    type is (wheel)
      self%time = real(time, real64)/smi_second
      self%dt = real(dt, real64)/smi_second
      self%speed = self%speed + self%torque*self%dt
      if (self%speed > 1000) error stop "burst"
    end select
  end subroutine

  subroutine brake(context)
    class(smi_context), pointer :: context
    select type (self => context)
    type is (wheel)
      self%speed = self%speed/2
    end select
  end subroutine

  subroutine halt(context)
    class(smi_context), pointer :: context
    select type (self => context)
    type is (wheel)
      call smi_log(self%name//" stopped")
    end select
    deallocate (context)
  end subroutine

end module

subroutine smi_model_init(instance)
  use flywheel
  implicit none
  character(*), intent(in) :: instance
  type(wheel), pointer :: self
  type(smi_service) :: service

  allocate (self)
  loads = loads + 1
  self%name = instance
  self%place = loads
  call smi_on_teardown(halt, self)
  call smi_declare_reentrant()
  call smi_publish("torque", self%torque, smi_in)
  call smi_publish("speed", self%speed, smi_out)
  call smi_publish("time", self%time, smi_out)
  call smi_publish("dt", self%dt, smi_out)
  call smi_publish("place", self%place, smi_out)
  call smi_on_step(step, self)
  call smi_publish_service("brake", brake, self, service)
  call smi_schedule(service, delay=4500*smi_millisecond)
end subroutine
