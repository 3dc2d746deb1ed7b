/* The flight program of the conformance tests. */

#include "probe.h"

#include "runtime.h"

#define MAILBOX(index) REGISTER(RAM + mailbox_offset + 4 * (index))
#define WINDOW(index) REGISTER(probe_window + 4 * (index))

#ifdef __sparc__
#include "probe_sparc.h"
#else
#include "probe_semihosted.h"
#endif

static void stamp_pulses(void) {
  for (;;) {
    await_interrupt(1U << probe_level);
    WINDOW(0) = board_microseconds();
  }
}

/* Deep enough to overflow the register windows. */
__attribute__((noinline)) static uint32_t descend(uint32_t depth, uint32_t state) {
  return depth == 0 ? state : descend(depth - 1, state ^ state << 7) ^ state >> 3 ^ depth;
}

/* Everything whose timing could depend on where the processor is stopped. */
static void churn(void) {
  allow_system_calls();
  board_start_ticking(130);
  for (uint32_t state = 1;;) {
    state = descend(state & 15, state + board_microseconds() + interrupt_counts[probe_level]);
    call_system_if_odd(state);
    if ((state & 0x30) == 0) {
      board_hold_interrupts(true);
      board_power_down();
      /* With an interrupt pending, these return at once. */
      for (int count = 0; count < 20; ++count) {
        board_power_down();
      }
      board_hold_interrupts(false);
      WINDOW(0) = state ^ interrupt_counts[board_tick_level];
    }
  }
}

/* Asleep, unless the mailbox says to spin. A pulse asks for the count. */
static void count_ticks(void) {
  board_start_ticking(probe_tick_microseconds);
  while (MAILBOX(1) != 0 && interrupt_counts[probe_level] == 0) {
  }
  await_interrupt(1U << probe_level);
  WINDOW(0) = interrupt_counts[board_tick_level];
}

/* Gives the number of each that comes. */
static void count_interrupts(void) {
  for (unsigned level = 1; level < board_level_count - 1; ++level) {
    board_unmask(level);
  }
  for (;;) {
    WINDOW(0) = await_interrupt(UINT32_MAX);
  }
}

static void use_registers(void) {
  WINDOW(1) = WINDOW(2) + 1;
  WINDOW(1) = *(volatile uint8_t*)(probe_window + 9);
  WINDOW(1) = *(volatile uint16_t*)(probe_window + 10);
  *(volatile uint8_t*)(probe_window + 13) = 0x5A;
  *(volatile uint16_t*)(probe_window + 14) = 0x1234;
  copy_double_word(probe_window + 8);
}

static void echo_memory(void) {
  for (;;) {
    await_interrupt(1U << probe_level);
    MAILBOX(2) = MAILBOX(1) + 1;
  }
}

static void print_awkwardly(void) {
  print("one\r\n\n");
  for (int count = 0; count < 300; ++count) {
    board_put('x');
  }
  print("\n\xFF");
  board_put('\0');
  print("\nunfinished");
}

int main(void) {
  board_unmask(probe_level);
  switch (MAILBOX(0)) {
    case task_stamp_pulses:
      stamp_pulses();
      break;
    case task_churn:
      churn();
      break;
    case task_count_ticks:
      count_ticks();
      break;
    case task_count_interrupts:
      count_interrupts();
      break;
    case task_use_registers:
      use_registers();
      break;
    case task_echo_memory:
      echo_memory();
      break;
    case task_print:
      print_awkwardly();
      break;
    case task_poll:
      for (;;) {
        (void)WINDOW(0);
      }
    case task_go_astray:
      print("last words");
      go_astray((uintptr_t)&MAILBOX(4));
      break;
    case task_exit:
      return 0;
    default:
      do_own_task(MAILBOX(0));
  }
  return (int)await_interrupt(0);
}
