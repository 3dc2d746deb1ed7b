/* The three reaction wheels, on a CAN bus: wheels.dbc. */

#include "bytes.h"
#include "flight.h"
#include "platform.h"

enum { id_command = 0x100, id_first_status = 0x201 };

static const float torque_step = 1e-5F; /* Nm */
static const float speed_step = 0.25F;  /* rpm */

void command_wheels(const struct Flight* flight) {
  struct Frame frame = {.address = id_command};
  for (int axis = 0; axis < axes; ++axis, frame.size += 2) {
    const int16_t steps = (int16_t)(flight->wheel_torque[axis] / torque_step);
    put_u16(frame.bytes + frame.size, (uint16_t)steps);
  }
  platform_send(bus_wheels, &frame);
}

bool read_wheels(struct Flight* flight) {
  bool has_heard_a_command = false;
  for (struct Frame frame; platform_receive(bus_wheels, &frame);) {
    const uint32_t axis = frame.address - id_first_status;
    if (frame.address == id_command) {
      has_heard_a_command = true;
    } else if (axis < axes && frame.size == 2) {
      flight->wheel_speed[axis] = speed_step * (float)(int16_t)get_u16(frame.bytes);
    }
  }
  return has_heard_a_command;
}
