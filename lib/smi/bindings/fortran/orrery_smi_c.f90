! smi.h as Fortran sees it. Models use orrery_smi, which is built on this.
module orrery_smi_c
  use, intrinsic :: iso_c_binding
  implicit none

  enum, bind(c)
    enumerator :: smi_float64, smi_int64, smi_int32, smi_bool, smi_float32, smi_int16, smi_int8, &
      smi_uint32, smi_uint16, smi_uint8, smi_text, smi_padded_text
  end enum

  interface
    integer(c_int) function SMIOnStep(step, context) bind(c, name="SMIOnStep")
      import
      type(c_funptr), value :: step
      type(c_ptr), value :: context
    end function
    integer(c_int) function SMIDeclareReentrant() bind(c, name="SMIDeclareReentrant")
      import
    end function
    integer(c_int64_t) function SMIPublishService(name, service, context) &
      bind(c, name="SMIPublishService")
      import
      character(kind=c_char), intent(in) :: name(*)
      type(c_funptr), value :: service
      type(c_ptr), value :: context
    end function
    integer(c_int64_t) function SMIPublishData(name, element, address, count, access) &
      bind(c, name="SMIPublishData")
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int), value :: element, access
      type(c_ptr), value :: address
      integer(c_size_t), value :: count
    end function
    integer(c_int) function SMISetUnit(data, unit) bind(c, name="SMISetUnit")
      import
      integer(c_int64_t), value :: data
      character(kind=c_char), intent(in) :: unit(*)
    end function
    integer(c_int) function SMIGetStartReal(name, value) bind(c, name="SMIGetStartReal")
      import
      character(kind=c_char), intent(in) :: name(*)
      real(c_double) :: value
    end function
    integer(c_int) function SMIGetStartInteger(name, value) bind(c, name="SMIGetStartInteger")
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t) :: value
    end function
    integer(c_int) function SMIGetStartBool(name, value) bind(c, name="SMIGetStartBool")
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int) :: value
    end function
    integer(c_int) function SMIGetStartTime(name, value) bind(c, name="SMIGetStartTime")
      import
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t) :: value
    end function
    integer(c_int) function SMIGetStartText(name, value) bind(c, name="SMIGetStartText")
      import
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr) :: value
    end function
    integer(c_int64_t) function SMIFindService(name) bind(c, name="SMIFindService")
      import
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function SMIOnTeardown(hook, context) bind(c, name="SMIOnTeardown")
      import
      type(c_funptr), value :: hook
      type(c_ptr), value :: context
    end function
    integer(c_int) function SMIServeRegisters(address, size, read, write, context) &
      bind(c, name="SMIServeRegisters")
      import
      integer(c_int32_t), value :: address, size
      type(c_funptr), value :: read, write
      type(c_ptr), value :: context
    end function
    integer(c_int64_t) function SMIExtScheduleEvent(service, cycle_time, delta_time) &
      bind(c, name="SMIExtScheduleEvent")
      import
      integer(c_int64_t), value :: service, cycle_time, delta_time
    end function
    integer(c_int64_t) function SMIScheduleRepeats(service, cycle_time, delta_time, repeats) &
      bind(c, name="SMIScheduleRepeats")
      import
      integer(c_int64_t), value :: service, cycle_time, delta_time
      integer(c_int32_t), value :: repeats
    end function
    integer(c_int64_t) function SMIScheduleImmediate(service) bind(c, name="SMIScheduleImmediate")
      import
      integer(c_int64_t), value :: service
    end function
    integer(c_int) function SMISetEventCycle(event, cycle_time) bind(c, name="SMISetEventCycle")
      import
      integer(c_int64_t), value :: event, cycle_time
    end function
    integer(c_int) function SMISetEventRepeats(event, repeats) bind(c, name="SMISetEventRepeats")
      import
      integer(c_int64_t), value :: event
      integer(c_int32_t), value :: repeats
    end function
    integer(c_int) function SMISetEventTime(event, time) bind(c, name="SMISetEventTime")
      import
      integer(c_int64_t), value :: event, time
    end function
    integer(c_int) function SMIExtDeleteEvent(event) bind(c, name="SMIExtDeleteEvent")
      import
      integer(c_int64_t), value :: event
    end function
    integer(c_int64_t) function smi_simulation_time() bind(c, name="SMIGetSimulationTime")
      import
    end function
    integer(c_int64_t) function smi_epoch_time() bind(c, name="SMIGetEpochTime")
      import
    end function
    integer(c_int64_t) function smi_mission_time() bind(c, name="SMIGetMissionTime")
      import
    end function
    integer(c_int64_t) function smi_zulu_time() bind(c, name="SMIGetZuluTime")
      import
    end function
    ! All 64 bits count, so it may be negative.
    integer(c_int64_t) function smi_seed() bind(c, name="SMIGetSeed")
      import
    end function
    integer(c_int) function SMICallService(service) bind(c, name="SMICallService")
      import
      integer(c_int64_t), value :: service
    end function
    integer(c_int) function SMIDeclareStatePublished() bind(c, name="SMIDeclareStatePublished")
      import
    end function
    integer(c_int) function SMIFinish() bind(c, name="SMIFinish")
      import
    end function
    subroutine SMIFail(reason) bind(c, name="SMIFail")
      import
      character(kind=c_char), intent(in) :: reason(*)
    end subroutine
    integer(c_size_t) function SMIGetLastError(text, size) bind(c, name="SMIGetLastError")
      import
      character(kind=c_char), intent(out) :: text(*)
      integer(c_size_t), value :: size
    end function
    subroutine SMILog(text) bind(c, name="SMILog")
      import
      character(kind=c_char), intent(in) :: text(*)
    end subroutine
    integer(c_int) function SMIHalWait(what, poll, context, timeout) bind(c, name="SMIHalWait")
      import
      character(kind=c_char), intent(in) :: what(*)
      type(c_funptr), value :: poll
      type(c_ptr), value :: context
      integer(c_int64_t), value :: timeout
    end function
    integer(c_int) function SMIUseEmulator(id) bind(c, name="SMIUseEmulator")
      import
      character(kind=c_char), intent(in) :: id(*)
    end function
    integer(c_int) function SMIRaiseInterrupt(level) bind(c, name="SMIRaiseInterrupt")
      import
      integer(c_int), value :: level
    end function
    integer(c_int) function SMIReadMemory(address, bytes, size) bind(c, name="SMIReadMemory")
      import
      integer(c_int32_t), value :: address
      integer(c_int8_t), intent(out) :: bytes(*)
      integer(c_size_t), value :: size
    end function
    integer(c_int) function SMIWriteMemory(address, bytes, size) bind(c, name="SMIWriteMemory")
      import
      integer(c_int32_t), value :: address
      integer(c_int8_t), intent(in) :: bytes(*)
      integer(c_size_t), value :: size
    end function
    pure integer(c_size_t) function strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  subroutine check(result, stat)
    integer(c_int), intent(in) :: result
    integer, intent(out), optional :: stat
    character(256) :: sentence
    if (present(stat)) then
      stat = min(result, 0)
    else if (result < 0) then
      if (SMIGetLastError(sentence, len(sentence, c_size_t)) == 0) sentence = c_null_char
      call SMIFail(sentence)
    end if
  end subroutine

  integer(c_int64_t) function checked(id, stat)
    integer(c_int64_t), intent(in) :: id
    integer, intent(out), optional :: stat
    call check(int(min(id, 0_c_int64_t), c_int), stat)
    checked = id
  end function

  pure function to_c(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1) :: to_c
    to_c = trim(text)//c_null_char
  end function

  function from_c(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [strlen(address)])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end function

end module
