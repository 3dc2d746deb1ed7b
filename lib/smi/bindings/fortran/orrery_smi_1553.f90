! MIL-STD-1553 for SMI models in Fortran: smi_1553.h, which documents each name, in the manner of
! orrery_smi. A word is its 16 bits, as in int(z'8001', smi_word).
module orrery_smi_1553
  use, intrinsic :: iso_c_binding
  use orrery_smi, only: smi_service
  use orrery_smi_c, only: check, checked, to_c
  implicit none
  private

  integer, parameter, public :: smi_word = c_int16_t
  integer, parameter, public :: smi_1553_broadcast = 31, smi_1553_every_message = -1
  integer, parameter, public :: smi_1553_line_b = 1, smi_1553_rt_to_rt = 2, smi_1553_no_retry = 4, &
                                smi_1553_mapped = 8
  integer(smi_word), parameter, public :: &
    smi_1553_invalid_word = 2**3, smi_1553_sync_error = 2**4, smi_1553_word_count_error = 2**5, &
    smi_1553_timeout = 2**9, smi_1553_format_error = 2**10, smi_1553_message_error = 2**12

  type, public :: smi_1553_bus
    integer(c_int64_t) :: id = 0
  end type

  type, bind(c), public :: smi_1553_transfer
    integer(c_int32_t) :: flags = 0
    integer(smi_word) :: command = 0, transmit_command = 0, data(32) = 0
  end type

  type, bind(c), public :: smi_1553_message
    integer(c_int64_t) :: time, end, response_time(2), transfer
    integer(c_int32_t) :: status(2)
    integer(smi_word) :: command, transmit_command, errors
    integer(c_int8_t) :: line, attempt
    logical(c_bool) :: is_last_attempt, has_succeeded
    integer(smi_word) :: count, data(40)
  end type

  interface
    integer(c_int64_t) function SMI1553Open(bus) bind(c, name="SMI1553Open")
      import
      character(kind=c_char), intent(in) :: bus(*)
    end function
    integer(c_int) function SMI1553Listen(bus, address, service) bind(c, name="SMI1553Listen")
      import
      integer(c_int64_t), value :: bus, service
      integer(c_int), value :: address
    end function
    integer(c_int) function SMI1553GetMessage(bus, message) bind(c, name="SMI1553GetMessage")
      import
      integer(c_int64_t), value :: bus
      type(smi_1553_message), intent(out) :: message
    end function
    integer(c_int64_t) function SMI1553Send(bus, transfer) bind(c, name="SMI1553Send")
      import
      integer(c_int64_t), value :: bus
      type(smi_1553_transfer), intent(in) :: transfer
    end function
    integer(c_int) function SMI1553Load(bus, address, subaddress, words, count) &
      bind(c, name="SMI1553Load")
      import
      integer(c_int64_t), value :: bus
      integer(c_int), value :: address, subaddress
      integer(smi_word), intent(in) :: words(*)
      integer(c_size_t), value :: count
    end function
    integer(c_int) function SMI1553SetStatus(bus, address, flags, vector) &
      bind(c, name="SMI1553SetStatus")
      import
      integer(c_int64_t), value :: bus
      integer(c_int), value :: address
      integer(smi_word), value :: flags, vector
    end function
  end interface

  public :: smi_1553_command, smi_1553_open, smi_1553_listen, smi_1553_get_message, smi_1553_send, &
            smi_1553_load, smi_1553_set_status

contains

  pure integer(smi_word) function smi_1553_command(address, transmit, subaddress, count)
    integer, intent(in) :: address, subaddress, count
    logical, intent(in) :: transmit
    smi_1553_command = ior(shiftl(int(address, smi_word), 11), &
                           int(merge(1024, 0, transmit) + 32*subaddress + mod(count, 32), smi_word))
  end function

  subroutine smi_1553_open(id, bus, stat)
    character(*), intent(in) :: id
    type(smi_1553_bus), intent(out) :: bus
    integer, intent(out), optional :: stat
    bus%id = checked(SMI1553Open(to_c(id)), stat)
  end subroutine

  subroutine smi_1553_listen(bus, address, service, stat)
    type(smi_1553_bus), intent(in) :: bus
    integer, intent(in) :: address
    type(smi_service), intent(in) :: service
    integer, intent(out), optional :: stat
    call check(SMI1553Listen(bus%id, address, service%id), stat)
  end subroutine

  subroutine smi_1553_get_message(bus, message, stat)
    type(smi_1553_bus), intent(in) :: bus
    type(smi_1553_message), intent(out) :: message
    integer, intent(out), optional :: stat
    call check(SMI1553GetMessage(bus%id, message), stat)
  end subroutine

  subroutine smi_1553_send(bus, transfer, id, stat)
    type(smi_1553_bus), intent(in) :: bus
    type(smi_1553_transfer), intent(in) :: transfer
    integer(c_int64_t), intent(out), optional :: id
    integer, intent(out), optional :: stat
    integer(c_int64_t) :: given
    given = checked(SMI1553Send(bus%id, transfer), stat)
    if (present(id)) id = given
  end subroutine

  subroutine smi_1553_load(bus, address, subaddress, words, stat)
    type(smi_1553_bus), intent(in) :: bus
    integer, intent(in) :: address, subaddress
    integer(smi_word), intent(in) :: words(:)
    integer, intent(out), optional :: stat
    call check(SMI1553Load(bus%id, address, subaddress, words, size(words, kind=c_size_t)), stat)
  end subroutine

  subroutine smi_1553_set_status(bus, address, flags, vector, stat)
    type(smi_1553_bus), intent(in) :: bus
    integer, intent(in) :: address
    integer(smi_word), intent(in) :: flags, vector
    integer, intent(out), optional :: stat
    call check(SMI1553SetStatus(bus%id, address, flags, vector), stat)
  end subroutine

end module
