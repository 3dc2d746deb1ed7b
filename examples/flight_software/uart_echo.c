/* Answers each character on UART 0 with its capital letter. */

#include "runtime.h"

int main(void) {
  const unsigned level = board_uart_open(0);
  for (;;) {
    const int character = board_uart_get(0);
    if (character < 0) {
      await_interrupt(1U << level);
    } else {
      const bool is_small = character >= 'a' && character <= 'z';
      board_uart_put(0, (uint8_t)(is_small ? character - 'a' + 'A' : character));
    }
  }
}
