! The Simulation Model Interface for Fortran 2018. Compile orrery_smi_c.f90 and this file with the
! model, which defines
!
!     subroutine smi_model_init(instance)
!       character(*), intent(in) :: instance
!
! Times are integer(smi_time) nanoseconds. As with Fortran's own statements, `stat` takes 0 or an
! error, and a call that is refused without it fails the run. Names lose their trailing blanks.
module orrery_smi
  use, intrinsic :: iso_c_binding
  use orrery_smi_c
  implicit none
  private

  integer, parameter, public :: smi_time = c_int64_t
  integer(smi_time), parameter, public :: smi_microsecond = 1000, smi_millisecond = 1000000, &
                                          smi_second = 1000000000
  integer, parameter, public :: smi_out = 0, smi_in = 1, smi_state = 2
  integer, parameter, public :: smi_for_ever = -1
  integer, parameter, public :: &
    smi_error_argument = -1, smi_error_name = -2, smi_error_time = -3, smi_error_id = -4, &
    smi_error_thread = -5, smi_error_too_late = -6, smi_error_full = -7, smi_error_timeout = -8, &
    smi_error_cancelled = -9, smi_error_not_now = -10, smi_error_depth = -11, &
    smi_error_absent = -12, smi_error_failed = -13, smi_error_device = -14

  type, public :: smi_service
    integer(c_int64_t) :: id = 0
  end type

  type, public :: smi_event
    integer(c_int64_t) :: id = 0
  end type

  ! The variables of one instance extend this. Such a context is a target that lasts as long as the
  ! instance, and a callback that was given with it gets a pointer to it.
  type, abstract, public :: smi_context
  end type

  ! Callbacks are module or external procedures. An internal one does not outlive its host.
  abstract interface
    subroutine handler()
    end subroutine
    subroutine handler_with(context)
      import
      class(smi_context), pointer :: context
    end subroutine
    subroutine stepper(time, dt)
      import
      integer(smi_time), intent(in) :: time, dt
    end subroutine
    subroutine stepper_with(context, time, dt)
      import
      class(smi_context), pointer :: context
      integer(smi_time), intent(in) :: time, dt
    end subroutine
    logical function condition()
    end function
    integer(c_int32_t) function register_reader(offset)
      import
      integer(c_int32_t), intent(in) :: offset
    end function
    subroutine register_writer(offset, value)
      import
      integer(c_int32_t), intent(in) :: offset, value
    end subroutine
  end interface

  type :: callbacks
    class(smi_context), pointer :: context => null()
    procedure(stepper_with), pointer, nopass :: step => null()
    procedure(handler_with), pointer, nopass :: run => null()
    procedure(condition), pointer, nopass :: poll => null()
    procedure(register_reader), pointer, nopass :: read => null()
    procedure(register_writer), pointer, nopass :: write => null()
  end type

  ! (name, variable, access [, unit] [, stat]). The variable, of any rank, is saved and a target.
  interface smi_publish
    module procedure publish_real64, publish_real32, publish_int64, publish_int32, publish_int16, &
      publish_int8, publish_logical, publish_text
  end interface

  ! (name, value [, found]). The value stays as it is unless the scenario gives one.
  interface smi_get_start
    module procedure start_real, start_integer, start_logical, start_text
  end interface

  ! (step [, context] [, stat])
  interface smi_on_step
    module procedure on_step, on_step_with
  end interface

  ! (name, run [, context] [, service] [, stat])
  interface smi_publish_service
    module procedure publish_service, publish_service_with
  end interface

  ! (run [, context] [, stat])
  interface smi_on_teardown
    module procedure on_teardown, on_teardown_with
  end interface

  public :: smi_publish, smi_get_start, smi_get_start_time, smi_publish_service, &
            smi_find_service, smi_call, smi_on_teardown, smi_schedule, smi_schedule_immediate, &
            smi_set_cycle, smi_set_repeats, smi_set_time, smi_delete, smi_simulation_time, &
            smi_epoch_time, smi_mission_time, smi_zulu_time, smi_log, smi_fail, smi_last_error, &
            smi_hal_wait, smi_raise_interrupt, smi_read_memory, smi_write_memory, &
            smi_serve_registers, smi_finish, smi_declare_state_published, smi_seed, &
            smi_on_step, smi_declare_reentrant, smi_use_emulator

contains

  integer(c_int) function model_init(instance) bind(c, name="SMIModelInit")
    type(c_ptr), value :: instance
    interface
      subroutine smi_model_init(instance)
        character(*), intent(in) :: instance
      end subroutine
    end interface
    character(strlen(instance)), pointer :: name
    call c_f_pointer(instance, name)
    call smi_model_init(name)
    model_init = 0
  end function

  ! Data

  subroutine publish(name, element, variable, count, access, unit, stat)
    character(*), intent(in) :: name
    integer, intent(in) :: element, count, access
    type(*), target :: variable(..)
    character(*), intent(in), optional :: unit
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: id
    if (.not. is_contiguous(variable)) then
      if (present(stat)) stat = smi_error_argument
      if (.not. present(stat)) call smi_fail(trim(name)//" is not contiguous")
      return
    end if
    id = checked(SMIPublishData(to_c(name), element, c_loc(variable), int(count, c_size_t), &
                                access), stat)
    if (id > 0 .and. present(unit)) call check(SMISetUnit(id, to_c(unit)), stat)
  end subroutine

  subroutine publish_real64(name, variable, access, unit, stat)
    character(*), intent(in) :: name
    real(c_double), target :: variable(..)
    integer, intent(in) :: access
    character(*), intent(in), optional :: unit
    integer, intent(out), optional :: stat
    call publish(name, smi_float64, variable, size(variable), access, unit, stat)
  end subroutine

  subroutine publish_real32(name, variable, access, unit, stat)
    character(*), intent(in) :: name
    real(c_float), target :: variable(..)
    integer, intent(in) :: access
    character(*), intent(in), optional :: unit
    integer, intent(out), optional :: stat
    call publish(name, smi_float32, variable, size(variable), access, unit, stat)
  end subroutine

  subroutine publish_int64(name, variable, access, unit, stat)
    character(*), intent(in) :: name
    integer(c_int64_t), target :: variable(..)
    integer, intent(in) :: access
    character(*), intent(in), optional :: unit
    integer, intent(out), optional :: stat
    call publish(name, smi_int64, variable, size(variable), access, unit, stat)
  end subroutine

  subroutine publish_int32(name, variable, access, unit, stat)
    character(*), intent(in) :: name
    integer(c_int32_t), target :: variable(..)
    integer, intent(in) :: access
    character(*), intent(in), optional :: unit
    integer, intent(out), optional :: stat
    call publish(name, smi_int32, variable, size(variable), access, unit, stat)
  end subroutine

  subroutine publish_int16(name, variable, access, unit, stat)
    character(*), intent(in) :: name
    integer(c_int16_t), target :: variable(..)
    integer, intent(in) :: access
    character(*), intent(in), optional :: unit
    integer, intent(out), optional :: stat
    call publish(name, smi_int16, variable, size(variable), access, unit, stat)
  end subroutine

  subroutine publish_int8(name, variable, access, unit, stat)
    character(*), intent(in) :: name
    integer(c_int8_t), target :: variable(..)
    integer, intent(in) :: access
    character(*), intent(in), optional :: unit
    integer, intent(out), optional :: stat
    call publish(name, smi_int8, variable, size(variable), access, unit, stat)
  end subroutine

  subroutine publish_logical(name, variable, access, unit, stat)
    character(*), intent(in) :: name
    logical(c_bool), target :: variable(..)
    integer, intent(in) :: access
    character(*), intent(in), optional :: unit
    integer, intent(out), optional :: stat
    call publish(name, smi_bool, variable, size(variable), access, unit, stat)
  end subroutine

  subroutine publish_text(name, variable, access, unit, stat)
    character(*), intent(in) :: name
    character(*), target :: variable
    integer, intent(in) :: access
    character(*), intent(in), optional :: unit
    integer, intent(out), optional :: stat
    call publish(name, smi_padded_text, variable, len(variable), access, unit, stat)
  end subroutine

  logical function is_given(result, found)
    integer(c_int), intent(in) :: result
    logical, intent(out), optional :: found
    call check(result)
    is_given = result > 0
    if (present(found)) found = is_given
  end function

  subroutine start_real(name, value, found)
    character(*), intent(in) :: name
    real(c_double), intent(inout) :: value
    logical, intent(out), optional :: found
    real(c_double) :: given
    if (is_given(SMIGetStartReal(to_c(name), given), found)) value = given
  end subroutine

  subroutine start_integer(name, value, found)
    character(*), intent(in) :: name
    integer(c_int64_t), intent(inout) :: value
    logical, intent(out), optional :: found
    integer(c_int64_t) :: given
    if (is_given(SMIGetStartInteger(to_c(name), given), found)) value = given
  end subroutine

  subroutine start_logical(name, value, found)
    character(*), intent(in) :: name
    logical, intent(inout) :: value
    logical, intent(out), optional :: found
    integer(c_int) :: given
    if (is_given(SMIGetStartBool(to_c(name), given), found)) value = given /= 0
  end subroutine

  subroutine start_text(name, value, found)
    character(*), intent(in) :: name
    character(:), allocatable, intent(inout) :: value
    logical, intent(out), optional :: found
    type(c_ptr) :: given
    if (is_given(SMIGetStartText(to_c(name), given), found)) value = from_c(given)
  end subroutine

  subroutine smi_get_start_time(name, value, found)
    character(*), intent(in) :: name
    integer(smi_time), intent(inout) :: value
    logical, intent(out), optional :: found
    integer(smi_time) :: given
    if (is_given(SMIGetStartTime(to_c(name), given), found)) value = given
  end subroutine

  ! Callbacks

  ! A copy that is freed after the teardown hooks that are given from now on. Null if too late.
  type(c_ptr) function kept(given, stat)
    type(callbacks), intent(in) :: given
    integer, intent(out), optional :: stat
    type(callbacks), pointer :: copy
    integer(c_int) :: result
    allocate (copy, source=given)
    kept = c_loc(copy)
    result = SMIOnTeardown(c_funloc(free_kept), kept)
    call check(result, stat)
    if (result < 0) then
      deallocate (copy)
      kept = c_null_ptr
    end if
  end function

  subroutine free_kept(address) bind(c, name="")
    type(c_ptr), value :: address
    type(callbacks), pointer :: copy
    call c_f_pointer(address, copy)
    deallocate (copy)
  end subroutine

  type(c_ptr) function kept_handler(context, run, stat)
    class(smi_context), target :: context
    procedure(handler_with) :: run
    integer, intent(out), optional :: stat
    type(callbacks) :: given
    given%context => context
    given%run => run
    kept_handler = kept(given, stat)
  end function

  recursive subroutine run_handler(address) bind(c, name="")
    type(c_ptr), value :: address
    type(callbacks), pointer :: given
    call c_f_pointer(address, given)
    call given%run(given%context)
  end subroutine

  ! The step

  subroutine on_step(step, stat)
    procedure(stepper) :: step
    integer, intent(out), optional :: stat
    call check(SMIOnStep(c_funloc(run_step), transfer(c_funloc(step), c_null_ptr)), stat)
  end subroutine

  subroutine run_step(address, time, dt) bind(c, name="")
    type(c_funptr), value :: address
    integer(c_int64_t), value :: time, dt
    procedure(stepper), pointer :: step
    call c_f_procpointer(address, step)
    call step(time, dt)
  end subroutine

  subroutine on_step_with(step, context, stat)
    class(smi_context), target :: context
    procedure(stepper_with) :: step
    integer, intent(out), optional :: stat
    type(callbacks) :: given
    type(c_ptr) :: address
    given%context => context
    given%step => step
    address = kept(given, stat)
    if (c_associated(address)) call check(SMIOnStep(c_funloc(run_step_with), address), stat)
  end subroutine

  subroutine run_step_with(address, time, dt) bind(c, name="")
    type(c_ptr), value :: address
    integer(c_int64_t), value :: time, dt
    type(callbacks), pointer :: given
    call c_f_pointer(address, given)
    call given%step(given%context, time, dt)
  end subroutine

  ! Promises that no saved variable changes, so that instances may share one copy of the library.
  subroutine smi_declare_reentrant(stat)
    integer, intent(out), optional :: stat
    call check(SMIDeclareReentrant(), stat)
  end subroutine

  ! Services and events

  subroutine publish_service(name, run, service, stat)
    character(*), intent(in) :: name
    procedure(handler) :: run
    type(smi_service), intent(out), optional :: service
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: id
    ! Orrery calls the subroutine itself, which takes no notice of the context that comes with it.
    id = checked(SMIPublishService(to_c(name), c_funloc(run), c_null_ptr), stat)
    if (present(service)) service%id = id
  end subroutine

  subroutine publish_service_with(name, run, context, service, stat)
    character(*), intent(in) :: name
    class(smi_context), target :: context
    procedure(handler_with) :: run
    type(smi_service), intent(out), optional :: service
    integer, intent(out), optional :: stat
    type(c_ptr) :: address
    integer(c_int64_t) :: id
    address = kept_handler(context, run, stat)
    if (.not. c_associated(address)) return
    id = checked(SMIPublishService(to_c(name), c_funloc(run_handler), address), stat)
    if (present(service)) service%id = id
  end subroutine

  subroutine smi_find_service(name, service, stat)
    character(*), intent(in) :: name
    type(smi_service), intent(out) :: service
    integer, intent(out), optional :: stat
    service%id = checked(SMIFindService(to_c(name)), stat)
  end subroutine

  recursive subroutine smi_call(service, stat)
    type(smi_service), intent(in) :: service
    integer, intent(out), optional :: stat
    call check(SMICallService(service%id), stat)
  end subroutine

  subroutine on_teardown(run, stat)
    procedure(handler) :: run
    integer, intent(out), optional :: stat
    call check(SMIOnTeardown(c_funloc(run), c_null_ptr), stat)
  end subroutine

  subroutine on_teardown_with(run, context, stat)
    class(smi_context), target :: context
    procedure(handler_with) :: run
    integer, intent(out), optional :: stat
    type(c_ptr) :: address
    address = kept_handler(context, run, stat)
    if (c_associated(address)) call check(SMIOnTeardown(c_funloc(run_handler), address), stat)
  end subroutine

  ! First after `delay`, then every `cycle` if that is given: for ever, or `repeats` more times.
  subroutine smi_schedule(service, cycle, delay, repeats, event, stat)
    type(smi_service), intent(in) :: service
    integer(smi_time), intent(in), optional :: cycle, delay
    integer, intent(in), optional :: repeats
    type(smi_event), intent(out), optional :: event
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: id, cycle_time, delta_time
    cycle_time = 0
    delta_time = 0
    if (present(cycle)) cycle_time = cycle
    if (present(delay)) delta_time = delay
    if (present(repeats)) then
      id = checked(SMIScheduleRepeats(service%id, cycle_time, delta_time, repeats), stat)
    else
      id = checked(SMIExtScheduleEvent(service%id, cycle_time, delta_time), stat)
    end if
    if (present(event)) event%id = id
  end subroutine

  subroutine smi_schedule_immediate(service, event, stat)
    type(smi_service), intent(in) :: service
    type(smi_event), intent(out), optional :: event
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: id
    id = checked(SMIScheduleImmediate(service%id), stat)
    if (present(event)) event%id = id
  end subroutine

  subroutine smi_set_cycle(event, cycle, stat)
    type(smi_event), intent(in) :: event
    integer(smi_time), intent(in) :: cycle
    integer, intent(out), optional :: stat
    call check(SMISetEventCycle(event%id, cycle), stat)
  end subroutine

  subroutine smi_set_repeats(event, repeats, stat)
    type(smi_event), intent(in) :: event
    integer, intent(in) :: repeats
    integer, intent(out), optional :: stat
    call check(SMISetEventRepeats(event%id, repeats), stat)
  end subroutine

  subroutine smi_set_time(event, time, stat)
    type(smi_event), intent(in) :: event
    integer(smi_time), intent(in) :: time
    integer, intent(out), optional :: stat
    call check(SMISetEventTime(event%id, time), stat)
  end subroutine

  subroutine smi_delete(event, stat)
    type(smi_event), intent(in) :: event
    integer, intent(out), optional :: stat
    call check(SMIExtDeleteEvent(event%id), stat)
  end subroutine

  ! The run

  subroutine smi_log(text)
    character(*), intent(in) :: text
    call SMILog(to_c(text))
  end subroutine

  ! Promises that all that changes is published, so that a checkpoint can save this model.
  subroutine smi_declare_state_published(stat)
    integer, intent(out), optional :: stat
    call check(SMIDeclareStatePublished(), stat)
  end subroutine

  subroutine smi_finish(stat)
    integer, intent(out), optional :: stat
    call check(SMIFinish(), stat)
  end subroutine

  ! The run fails as soon as the model returns. ERROR STOP does so at once.
  subroutine smi_fail(reason)
    character(*), intent(in) :: reason
    call SMIFail(to_c(reason))
  end subroutine

  function smi_last_error() result(sentence)
    character(:), allocatable :: sentence
    character(256) :: buffer
    integer(c_size_t) :: length
    length = SMIGetLastError(buffer, len(buffer, c_size_t))
    sentence = buffer(:length)
  end function

  subroutine smi_hal_wait(what, poll, timeout, stat)
    character(*), intent(in) :: what
    procedure(condition) :: poll
    integer(smi_time), intent(in) :: timeout
    integer, intent(out), optional :: stat
    type(callbacks), target :: waiting
    integer(c_int) :: result
    waiting%poll => poll
    result = SMIHalWait(to_c(what), c_funloc(on_poll), c_loc(waiting), timeout)
    if (result /= smi_error_cancelled .or. present(stat)) call check(result, stat)
  end subroutine

  integer(c_int) function on_poll(context) bind(c, name="")
    type(c_ptr), value :: context
    type(callbacks), pointer :: waiting
    call c_f_pointer(context, waiting)
    on_poll = merge(1, 0, waiting%poll())
  end function

  ! The emulated processor. An address is its 32 bits, as in int(z'80000500', c_int32_t).

  subroutine smi_use_emulator(id, stat)
    character(*), intent(in) :: id
    integer, intent(out), optional :: stat
    call check(SMIUseEmulator(to_c(id)), stat)
  end subroutine

  subroutine smi_raise_interrupt(level, stat)
    integer, intent(in) :: level
    integer, intent(out), optional :: stat
    call check(SMIRaiseInterrupt(level), stat)
  end subroutine

  subroutine smi_read_memory(address, bytes, stat)
    integer(c_int32_t), intent(in) :: address
    integer(c_int8_t), intent(out) :: bytes(:)
    integer, intent(out), optional :: stat
    call check(SMIReadMemory(address, bytes, size(bytes, kind=c_size_t)), stat)
  end subroutine

  subroutine smi_write_memory(address, bytes, stat)
    integer(c_int32_t), intent(in) :: address
    integer(c_int8_t), intent(in) :: bytes(:)
    integer, intent(out), optional :: stat
    call check(SMIWriteMemory(address, bytes, size(bytes, kind=c_size_t)), stat)
  end subroutine

  subroutine smi_serve_registers(address, size, read, write, stat)
    integer(c_int32_t), intent(in) :: address, size
    procedure(register_reader) :: read
    procedure(register_writer) :: write
    integer, intent(out), optional :: stat
    type(callbacks) :: window
    type(c_ptr) :: context
    window%read => read
    window%write => write
    context = kept(window, stat)
    if (.not. c_associated(context)) return
    call check(SMIServeRegisters(address, size, c_funloc(on_read), c_funloc(on_write), context), &
               stat)
  end subroutine

  integer(c_int32_t) function on_read(context, offset) bind(c, name="")
    type(c_ptr), value :: context
    integer(c_int32_t), value :: offset
    type(callbacks), pointer :: window
    call c_f_pointer(context, window)
    on_read = window%read(offset)
  end function

  subroutine on_write(context, offset, value) bind(c, name="")
    type(c_ptr), value :: context
    integer(c_int32_t), value :: offset, value
    type(callbacks), pointer :: window
    call c_f_pointer(context, window)
    call window%write(offset, value)
  end subroutine

end module
