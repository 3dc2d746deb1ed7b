/* Spins a reaction wheel up, as the controller of a MIL-STD-1553 bus. Ten times a second it reads
 * the wheel's speed, and commands a torque in proportion to what is still missing. */

#include <stdbool.h>

#include "runtime.h"

/* The bus controller's register window. The RISC-V has its RAM at the usual place. */
#ifdef __riscv
#define BUS_WINDOW 0x40000500
#else
#define BUS_WINDOW 0x80000500
#endif
#define BUS_COMMAND REGISTER(BUS_WINDOW + 0x04)
#define BUS_CONTROL REGISTER(BUS_WINDOW + 0x0C)
#define BUS_STATE REGISTER(BUS_WINDOW + 0x10)
#define BUS_DATA REGISTER(BUS_WINDOW + 0x80)

enum { bus_start = 1, bus_level_shift = 8, bus_failed = 1 << 2, bus_level = 11 };

/* Command words: terminal 5, the direction, a subaddress, and one data word. */
enum { set_torque = 5 << 11 | 1 << 5 | 1, get_speed = 5 << 11 | 1 << 10 | 2 << 5 | 1 };

/* As on the bus: hundredths of an rpm, and thousandths of a newton metre. */
enum { wanted_speed = 10000, max_torque = 200, gain_shift = 2 };

enum { cycle_microseconds = 100000, cycles_per_report = 10 };

/* Sleeps while the message is on the bus. */
static bool transfer(uint32_t command) {
  BUS_COMMAND = command;
  BUS_CONTROL = bus_start | bus_level << bus_level_shift;
  await_interrupt(1U << bus_level);
  return (BUS_STATE & bus_failed) == 0;
}

static int32_t torque_for(int32_t speed) {
  const int32_t torque = (wanted_speed - speed) >> gain_shift;
  return torque > max_torque ? max_torque : torque < -max_torque ? -max_torque : torque;
}

static bool control_wheel(int32_t* speed) {
  if (!transfer(get_speed)) {
    return false;
  }
  *speed = (int16_t)BUS_DATA;
  BUS_DATA = (uint16_t)torque_for(*speed);
  return transfer(set_torque);
}

static void report(bool has_answered, int32_t speed) {
  print("clock ");
  print_clock();
  if (has_answered) {
    print(speed < 0 ? ": wheel at -" : ": wheel at ");
    print_number((uint32_t)(speed < 0 ? -speed : speed), 2);
    print(" rpm\n");
  } else {
    print(": the wheel does not answer\n");
  }
}

int main(void) {
  board_unmask(bus_level);
  board_start_ticking(cycle_microseconds);
  for (;;) {
    int32_t speed = 0;
    bool has_answered = false;
    for (int cycle = 0; cycle < cycles_per_report; ++cycle) {
      await_interrupt(1U << board_tick_level);
      has_answered = control_wheel(&speed);
    }
    report(has_answered, speed);
  }
}
