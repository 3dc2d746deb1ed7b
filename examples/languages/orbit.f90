! A circular orbit in Fortran, with an eclipse from 40% to 60% of the way round.
module orbit
  use, intrinsic :: iso_c_binding, only: c_bool, c_double
  use orrery_smi
  implicit none

  real(c_double), parameter :: pi = acos(-1.0_c_double), radius = 7000
  integer(smi_time) :: period = 5800*smi_second
  real(c_double), target :: position(3) = [radius, 0.0_c_double, 0.0_c_double]
  logical(c_bool), target :: sunlit = .true.

contains

  subroutine propagate(time, dt)
    integer(smi_time), intent(in) :: time, dt
    real(c_double) :: turn
    turn = real(modulo(time, period), c_double)/real(period, c_double)
    position(1:2) = radius*[cos(2*pi*turn), sin(2*pi*turn)]
    sunlit = turn < 0.4_c_double .or. turn >= 0.6_c_double
  end subroutine

end module

subroutine smi_model_init(instance)
  use orbit
  implicit none
  character(*), intent(in) :: instance

  call smi_get_start_time("period", period)
  if (period <= 0) error stop "the period of "//instance//" is not positive"
  call smi_publish("position", position, smi_out, unit="km")
  call smi_publish("sunlit", sunlit, smi_out)
  call smi_declare_state_published()
  call smi_on_step(propagate)
end subroutine
