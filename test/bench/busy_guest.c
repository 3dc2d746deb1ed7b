/* A flight program that computes until its own clock says SECONDS, prints how far it got, and exits
 * 100 ms later. */

#include "runtime.h"

/* Calls, register windows, memory and arithmetic, as in compiled flight code. */
__attribute__((noinline)) static uint32_t work(uint32_t depth, uint32_t state) {
  static uint32_t table[256];
  for (int round = 0; round < 64; ++round) {
    state += (table[state & 0xFF] ^ state >> 5) + 0x9E3779B9;
    table[state >> 8 & 0xFF] = state + depth;
  }
  return depth == 0 ? state : work(depth - 1, state) ^ depth;
}

static uint32_t work_until(uint32_t microseconds) {
  uint32_t state = 1;
  while (board_microseconds() < microseconds) {
    state = work(12, state);
  }
  return state;
}

int main(void) {
  print_number(work_until(SECONDS * 1000000U), 0);
  print("\n");
  work_until(SECONDS * 1000000U + 100000);
  return 0;
}
