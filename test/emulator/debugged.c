/* A flight program to look into, for each board and for Linux. The tests find its lines by the
 * words in their comments. */

#include <stdbool.h>
#include <stdint.h>

#ifdef HOSTED
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#else
#include "runtime.h"
#endif

#define OWN_FRAME __attribute__((noipa))

enum Mode { safe = 1, pointing = 7 };

struct State {
  enum Mode mode;
  struct {
    int16_t rate;
    bool is_on;
  } axes[2];
  unsigned low : 3;
  signed high : 9;
  char name[8];
};

volatile struct State state = {pointing, {{-300, true}, {5, false}}, 5, -200, "sat"};
volatile uint64_t big = 0xFEDCBA9876543210U;
volatile double gain = -0.15625;
volatile float table[2][2] = {{1.5F, 2.5F}, {__builtin_inff(), 4.5F}};
volatile uint32_t ticks;
volatile uint32_t fatal_tick = 50;
static volatile uint32_t sum;

/* No board has memory there, and a SPARC refuses an address that is not aligned. */
uint32_t* volatile nowhere = (uint32_t*)0xF0000001;

static inline __attribute__((always_inline)) void store(uint32_t value) {
  *nowhere = value;                       /* store */
  __asm__ volatile("nop" : : : "memory"); /* Or the store may go into the next line's delay slot. */
}

OWN_FRAME static void give_up(uint32_t value) {
#ifdef ABORTS
  abort();
#endif
  store(value); /* give_up */
}

/* It goes deeper than a SPARC has windows. */
/* NOLINTNEXTLINE(misc-no-recursion) */
OWN_FRAME static void descend(uint32_t depth) {
  if (depth > 0) {
    descend(depth - 1); /* recurse */
  } else if (ticks == fatal_tick) {
    give_up(depth); /* descend */
  }
  sum += depth;
}

OWN_FRAME static void control(uint32_t tick) {
  ticks = tick; /* first */
  descend(9);   /* control */
  sum += tick;  /* third */
}

int main(void) {
#ifndef HOSTED
  board_start_ticking(10000);
  board_unmask(board_tick_level);
#endif
  for (uint32_t tick = 1;; ++tick) {
#ifdef HOSTED
    usleep(10000);
    printf("%u\n", sum);
    fflush(stdout);
#else
    await_interrupt(1U << board_tick_level);
    print_number(sum, 0);
    print("\n");
#endif
    control(tick); /* main */
  }
}
