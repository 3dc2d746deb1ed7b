/* Attitude control for a small satellite: ten times a second, it reads a gyroscope and a star
 * tracker, and commands three reaction wheels. It knows nothing of Orrery.
 *
 * Two computers can run it as a redundant pair, if one is switched on a second after the other.
 * Both hear the sensors and the ground. Each stays silent while the other commands the wheels. */

#include "flight.h"
#include "platform.h"

enum { cycles_before_takeover = 5 };

struct Flight flight = {.mode = mode_idle, .target = {.w = 1}};

static bool is_in_control(bool has_heard_another) {
  static int cycles_alone;
  if (has_heard_another) {
    cycles_alone = 0;
  } else if (cycles_alone < cycles_before_takeover && ++cycles_alone == cycles_before_takeover) {
    platform_log("in control");
  }
  return cycles_alone == cycles_before_takeover;
}

int main(void) {
  platform_open();
  platform_log("attitude control is up");
  for (uint32_t cycle = 0;; ++cycle) {
    platform_await_cycle();
    obey_telecommands(&flight);
    read_sensors(&flight);
    const bool has_heard_another = read_wheels(&flight);
    control_attitude(&flight);

    if (is_in_control(has_heard_another)) {
      command_wheels(&flight);
      request_sensors();
      if (cycle % cycles_per_second == 0) {
        send_housekeeping(&flight);
      }
    }
  }
}
