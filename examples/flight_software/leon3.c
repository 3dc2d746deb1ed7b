/* A LEON3 with GRLIB's APBUART, IRQMP and GPTIMER. Its boot code has enabled the UART, and set the
 * timers to count microseconds. */

#include "board.h"

#define UART_DATA REGISTER(0x80000100)
#define UART_STATUS REGISTER(0x80000104)
#define UART_CONTROL REGISTER(0x80000108)
#define INTERRUPT_MASK REGISTER(0x80000240)
#define CLOCK_COUNTER REGISTER(0x80000310)
#define CLOCK_RELOAD REGISTER(0x80000314)
#define CLOCK_CONTROL REGISTER(0x80000318)
#define TICK_RELOAD REGISTER(0x80000324)
#define TICK_CONTROL REGISTER(0x80000328)

enum { uart_has_data = 1, uart_has_room = 1 << 2, uart_receive_interrupt = 1 << 2, uart_level = 3 };
enum { timer_enable = 1, timer_restart = 2, timer_load = 4, timer_interrupt = 8 };

const char board_name[] = "LEON3";
const unsigned board_tick_level = 7;

void board_start(void) {
  CLOCK_RELOAD = UINT32_MAX;
  CLOCK_CONTROL = timer_enable | timer_restart | timer_load;
}

uint32_t board_microseconds(void) {
  return UINT32_MAX - CLOCK_COUNTER;
}

void board_start_ticking(uint32_t period_microseconds) {
  TICK_RELOAD = period_microseconds - 1;
  TICK_CONTROL = timer_enable | timer_restart | timer_load | timer_interrupt;
  board_unmask(board_tick_level);
}

void board_unmask(unsigned level) {
  INTERRUPT_MASK |= 1U << level;
}

void board_power_down(void) {
  __asm__ volatile("wr %g0, %asr19");
}

unsigned board_uart_open(unsigned uart) {
  (void)uart;
  UART_CONTROL |= uart_receive_interrupt;
  board_unmask(uart_level);
  return uart_level;
}

void board_uart_put(unsigned uart, uint8_t character) {
  (void)uart;
  while ((UART_STATUS & uart_has_room) == 0) {
  }
  UART_DATA = character;
}

int board_uart_get(unsigned uart) {
  (void)uart;
  return (UART_STATUS & uart_has_data) != 0 ? (int)(UART_DATA & 0xFF) : -1;
}
