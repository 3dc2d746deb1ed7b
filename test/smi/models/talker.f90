! As talker.cpp.
module talker
  use, intrinsic :: iso_c_binding
  use orrery_smi
  use orrery_smi_1553
  implicit none

  type(smi_1553_bus) :: bus
  integer(c_int64_t) :: sent
  integer(c_int64_t), target :: seen(6, 2) = 0
  integer :: heard = 0

contains

  subroutine ask()
    call smi_1553_send(bus, smi_1553_transfer(smi_1553_line_b, smi_1553_command(19, .true., 1, 2)), &
                       sent)
  end subroutine

  subroutine hear()
    type(smi_1553_message) :: message
    type(smi_1553_transfer) :: reply
    call smi_1553_get_message(bus, message)
    heard = heard + 1
    seen(:, heard) = [integer(c_int64_t) :: message%end, modulo(int(message%command), 65536), &
                      message%status(1), message%line, &
                      modulo(int(message%data(message%count)), 65536), &
                      merge(1, 0, message%has_succeeded .and. message%transfer == sent)]
    if (message%count == 2) then
      reply%command = smi_1553_command(19, .false., 1, 1)
      reply%data(1) = message%data(2)
      call smi_1553_send(bus, reply, sent)
    end if
  end subroutine

end module

subroutine smi_model_init(instance)
  use talker
  implicit none
  character(*), intent(in) :: instance
  type(smi_service) :: service
  call smi_publish("seen", seen, smi_out)
  call smi_1553_open("platform", bus)
  call smi_1553_load(bus, 19, 1, [7_smi_word, int(z'8001', smi_word)])
  call smi_1553_set_status(bus, 19, 256_smi_word, 0_smi_word)
  call smi_publish_service("hear", hear, service)
  call smi_1553_listen(bus, smi_1553_every_message, service)
  call smi_publish_service("ask", ask, service)
  call smi_schedule_immediate(service)
end subroutine
