/* A flight program for the examples' SPARC run time, with a frame controller at 0x90000000.
 *
 * It sends FIRST_SIZE bytes of "abcd" to the address 0x30. Then it sleeps until the interrupt 11,
 * or with LATE until 2.5 s have passed. It sends each frame back, to the next address, and prints
 * its counts.
 */

#include "runtime.h"

#define CONTROLLER(offset) REGISTER(0x90000000 + (offset))

enum { receive, receive_address = 4, receive_data = 8, overruns = 12 };
enum { send = 16, send_address = 20, send_data = 24, unsent = 28 };
enum { level = 11 };

static uint32_t echo_all(void) {
  uint32_t count = 0;
  for (int32_t size = 0; (size = (int32_t)CONTROLLER(receive)) >= 0; ++count) {
    CONTROLLER(send_address) = CONTROLLER(receive_address) + 1;
    for (int32_t done = 0; done < size; done += 4) {
      CONTROLLER(send_data) = CONTROLLER(receive_data);
    }
    CONTROLLER(send) = (uint32_t)size;
  }
  return count;
}

int main(void) {
  CONTROLLER(send_address) = 0x30;
  CONTROLLER(send_data) = 0x64636261;
  CONTROLLER(send) = FIRST_SIZE;
  if (LATE) {
    board_start_ticking(2500000);
  } else {
    board_unmask(level);
  }
  for (;;) {
    await_interrupt(1U << (LATE ? board_tick_level : level));
    print("read ");
    print_number(echo_all(), 0);
    print(", lost ");
    print_number(CONTROLLER(overruns), 0);
    print(", unsent ");
    print_number(CONTROLLER(unsent), 0);
    print("\n");
  }
}
