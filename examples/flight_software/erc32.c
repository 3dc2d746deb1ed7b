/* An ERC32 with its MEC. Its boot code has allowed power-down, and set the real-time clock's scaler
 * for microseconds. */

#include "board.h"

#define POWER_DOWN REGISTER(0x01F80008)
#define INTERRUPT_MASK REGISTER(0x01F8004C)
#define CLOCK_COUNTER REGISTER(0x01F80080) /* Writing sets the reload value. */
#define CLOCK_SCALER REGISTER(0x01F80084)
#define TICK_COUNTER REGISTER(0x01F80088)
#define TICK_SCALER REGISTER(0x01F8008C)
#define TIMER_CONTROL REGISTER(0x01F80098)
#define UART_DATA(uart) REGISTER(0x01F800E0 + 4 * (uart))
#define UART_STATUS(uart) (REGISTER(0x01F800E8) >> 16 * (uart))

enum { uart_has_data = 1, uart_has_room = 1 << 2, first_uart_level = 4 };

/* TIMER_CONTROL has these bits for the general-purpose timer, and again for the clock. */
enum { timer_restart = 1, timer_load = 2, timer_enable = 4, clock_shift = 8 };
enum { timer_runs = timer_restart | timer_enable };

const char board_name[] = "ERC32";
const unsigned board_tick_level = 12;

void board_start(void) {
  TICK_SCALER = CLOCK_SCALER;
  CLOCK_COUNTER = UINT32_MAX;
  TIMER_CONTROL = (timer_runs | timer_load) << clock_shift;
}

uint32_t board_microseconds(void) {
  return UINT32_MAX - CLOCK_COUNTER;
}

void board_start_ticking(uint32_t period_microseconds) {
  TICK_COUNTER = period_microseconds - 1;
  TIMER_CONTROL = timer_runs << clock_shift | timer_runs | timer_load;
  board_unmask(board_tick_level);
}

void board_unmask(unsigned level) {
  INTERRUPT_MASK &= ~(1U << level);
}

void board_power_down(void) {
  POWER_DOWN = 0;
}

/* The interrupt also comes when the transmitter has room again. */
unsigned board_uart_open(unsigned uart) {
  board_unmask(first_uart_level + uart);
  return first_uart_level + uart;
}

void board_uart_put(unsigned uart, uint8_t character) {
  while ((UART_STATUS(uart) & uart_has_room) == 0) {
  }
  UART_DATA(uart) = character;
}

int board_uart_get(unsigned uart) {
  return (UART_STATUS(uart) & uart_has_data) != 0 ? (int)(UART_DATA(uart) & 0xFF) : -1;
}
