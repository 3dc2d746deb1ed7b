#include "runtime.h"

#include <stddef.h>

enum { microseconds_per_second = 1000000 };

volatile uint32_t interrupt_counts[board_level_count];

/* The compiler calls these two for large structures. They are weak, so a program may have its own.
 */

__attribute__((weak)) void* memcpy(void* to, const void* from, size_t size) {
  for (size_t index = 0; index < size; ++index) {
    ((volatile char*)to)[index] = ((const char*)from)[index];
  }
  return to;
}

__attribute__((weak)) void* memset(void* to, int byte, size_t size) {
  for (size_t index = 0; index < size; ++index) {
    ((volatile char*)to)[index] = (char)byte;
  }
  return to;
}

unsigned await_interrupt(uint32_t levels) {
  static uint32_t returned[board_level_count];
  for (;;) {
    /* Held back, an interrupt cannot slip in between the look and the sleep. */
    board_hold_interrupts(true);
    for (unsigned level = board_level_count; level-- > 0;) {
      if ((levels >> level & 1) != 0 && returned[level] != interrupt_counts[level]) {
        ++returned[level];
        board_hold_interrupts(false);
        return level;
      }
    }
    board_power_down();
    board_hold_interrupts(false);
  }
}

void print(const char* text) {
  while (*text != '\0') {
    board_put(*text++);
  }
}

static void print_digits(uint32_t number, unsigned least_digits, unsigned decimals) {
  static const uint32_t powers[] = {1,      10,      100,      1000,      10000,
                                    100000, 1000000, 10000000, 100000000, 1000000000};
  for (unsigned place = 10; place-- > 0;) {
    char digit = '0';
    for (; number >= powers[place]; number -= powers[place]) {
      ++digit;
    }
    if (digit != '0' || place < least_digits) {
      least_digits = place;
      board_put(digit);
    }
    if (place == decimals && place > 0) {
      board_put('.');
    }
  }
}

void print_number(uint32_t number, unsigned decimals) {
  print_digits(number, decimals + 1, decimals);
}

void print_clock(void) {
  static uint32_t seconds;
  static uint32_t second_began;
  const uint32_t now = board_microseconds();
  for (; now - second_began >= microseconds_per_second; second_began += microseconds_per_second) {
    ++seconds;
  }
  print_number(seconds, 0);
  board_put('.');
  print_digits(now - second_began, 6, 0);
}
