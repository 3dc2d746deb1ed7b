/* It sends where nobody listens: to a spare UART, or to an address that has no device. */

#include "runtime.h"

int main(void) {
#if defined(__arm__)
  board_uart_open(2);
  board_uart_put(2, 'a');
  board_uart_put(2, 'b');
#else
  REGISTER(0x40030000) = 'a';
#endif
  return 0;
}
