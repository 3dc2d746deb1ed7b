! See tour.cpp.
module tour
  use, intrinsic :: iso_c_binding
  use orrery_smi
  implicit none

  character(64) :: act
  integer(c_int64_t), target :: out(0:7) = 0, seed = 0
  character(16), target :: label = ""
  integer(c_int32_t) :: latch = 0, polls = 0
  integer(c_int64_t) :: steps = 0, gap = smi_second
  type(smi_service) :: marker, found

contains

  subroutine mark()
    out(0) = 10*out(0) + smi_simulation_time()/smi_second
  end subroutine

  logical function has_answered()
    polls = polls + 1
    has_answered = polls == 2
  end function

  subroutine run()
    type(smi_event) :: event
    integer(c_int8_t) :: bytes(2)
    integer :: stat
    select case (act)
    case ("throws")
      error stop "seized"
    case ("exits")
      stop 3
    case ("overruns")
      print *, out(8 + steps)
    case ("opens")
      open (newunit=stat, file="/absent/table.dat", status="old")
    case ("misreads")
      read (act, *) stat
    case ("fails")
      call smi_fail("worn out")
    case ("refused")
      call smi_schedule(marker, delay=-smi_second)
    case ("device")
      call smi_read_memory(int(z'40000000', c_int32_t), bytes)
      call smi_write_memory(int(z'40000002', c_int32_t), bytes)
      call smi_use_emulator("emulator")
      call smi_raise_interrupt(5)
      call smi_finish()
    case default
      call smi_schedule(marker, smi_second, smi_second, repeats=9, event=event)
      call smi_set_cycle(event, gap)
      call smi_set_repeats(event, int(steps))
      call smi_set_time(event, 3*smi_second)
      call smi_schedule(marker, delay=smi_second, event=event)
      call smi_delete(event)
      call smi_schedule_immediate(marker)
      call smi_call(found)
      out(1:3) = [smi_epoch_time(), smi_mission_time(), smi_zulu_time()]/smi_second
      call smi_hal_wait("relay", has_answered, 3600*smi_second, stat)
      out(4) = merge(1, 0, stat == 0)
      read (act, *, iostat=stat) polls
      read (act, *, err=10) polls
      stat = 0
10    if (stat /= 0) call smi_log("toured")
    end select
  end subroutine

  subroutine finish()
    out(7) = 1
    if (act == "overruns") print *, "the unit is free again"
  end subroutine

  integer(c_int32_t) function read_register(offset)
    integer(c_int32_t), intent(in) :: offset
    read_register = latch + offset
  end function

  subroutine write_register(offset, value)
    integer(c_int32_t), intent(in) :: offset, value
    if (value == 0) error stop "seized"
    latch = value + offset
  end subroutine

end module

subroutine smi_model_init(instance)
  use tour
  implicit none
  character(*), intent(in) :: instance
  character(:), allocatable :: name
  real(c_double) :: gain = 0
  logical :: loud = .false., is_named
  type(smi_service) :: runner

  act = instance
  if (act == "stillborn") stop "seized"
  call smi_publish("out", out, smi_out, "m")
  seed = shiftr(smi_seed(), 32)
  call smi_publish("seed", seed, smi_state)
  call smi_publish("label", label, smi_state)
  call smi_get_start("name", name, is_named)
  if (is_named) label = name
  call smi_get_start("gain", gain)
  call smi_get_start("loud", loud)
  call smi_get_start("steps", steps)
  call smi_get_start_time("gap", gap)
  out(5:6) = [nint(2*gain), merge(1, 0, loud)]
  call smi_find_service(instance//".mark", found)
  call smi_publish_service("mark", mark, marker)
  call smi_publish_service("run", run, runner)
  call smi_schedule(runner, delay=smi_second)
  call smi_on_teardown(finish)
  if (act == "device") then
    call smi_serve_registers(int(z'80000500', c_int32_t), 8, read_register, write_register)
  end if
end subroutine
