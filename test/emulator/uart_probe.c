/* The flight program of the UARTs' tests. The first character that it receives says what to do. */

#include "runtime.h"

#if defined(__arm__)
#define UART 1
#define DATA REGISTER(0x40005000)
#define HAS_OVERRUN (REGISTER(0x40005004) & 8)
#elif defined(__riscv)
#define UART 0
#define DATA (*(volatile uint8_t*)0x10000000)
#define HAS_OVERRUN (*(volatile uint8_t*)0x10000005 & 2)
#elif defined(__leon__)
#define UART 0
#define DATA REGISTER(0x80000100)
#define HAS_OVERRUN (REGISTER(0x80000104) & 0x10)
#else
#define UART 1
#define DATA REGISTER(0x01F800E4)
#define HAS_OVERRUN (REGISTER(0x01F800E8) & 0x400000)
#endif

static unsigned level;

static uint8_t receive(void) {
  int character = board_uart_get(UART);
  for (; character < 0; character = board_uart_get(UART)) {
    await_interrupt(1U << level);
  }
  return (uint8_t)character;
}

static void send_number(uint32_t number) {
  board_uart_put(UART, (uint8_t)(number >> 8));
  board_uart_put(UART, (uint8_t)number);
}

static void wait_microseconds(uint32_t count) {
  for (const uint32_t start = board_microseconds(); board_microseconds() - start < count;) {
  }
}

static void time_sending(void) {
  const uint32_t start = board_microseconds();
  for (int count = 0; count < 12; ++count) {
    board_uart_put(UART, 'x');
  }
  send_number(board_microseconds() - start);
}

static void time_receiving(void) {
  const uint32_t start = board_microseconds();
  for (int count = 0; count < 10; ++count) {
    receive();
  }
  const uint32_t time = board_microseconds() - start;
  wait_microseconds(1000);
  const uint32_t interrupts = interrupt_counts[level];
  send_number(time);
  send_number(interrupts);
}

static void overrun(void) {
  board_hold_interrupts(true);
  const bool was_overrun = HAS_OVERRUN;
  wait_microseconds(30000);
  const bool is_overrun = HAS_OVERRUN;
  const uint8_t kept = (uint8_t)DATA;
  send_number(was_overrun << 8 | is_overrun);
  board_uart_put(UART, kept);
}

static void send_blindly(void) {
  for (int count = 0; count < 20; ++count) {
    DATA = 'a' + count;
  }
}

/* Sends each character only once the transmitter's interrupt has asked for it. */
static void send_by_interrupt(void) {
  board_hold_interrupts(true);
  for (char character = 'a'; character < 'f'; ++character) {
    DATA = character;
#if defined(__arm__)
    REGISTER(0x40005008) |= 4;
    board_unmask(3);
    if (character > 'a') {
      board_power_down();
    }
    REGISTER(0x4000500C) = 1;
    REGISTER(0xE000E280) = 1 << 3;
#elif defined(__riscv)
    *(volatile uint8_t*)0x10000001 = 2;
    board_power_down();
    const uint32_t source = REGISTER(0x0C200004);
    (void)*(volatile uint8_t*)0x10000002;
    REGISTER(0x0C200004) = source;
#elif defined(__leon__)
    REGISTER(0x80000108) |= 8;
    if (character > 'a') {
      board_power_down();
    }
    REGISTER(0x8000020C) = 1U << level;
#else
    board_power_down();
    REGISTER(0x01F80050) = 1U << level;
#endif
  }
  board_hold_interrupts(false);
}

int main(void) {
  level = board_uart_open(UART);
  switch (receive()) {
    case 'e':
      for (;;) {
        board_uart_put(UART, receive());
      }
    case 's':
      time_sending();
      break;
    case 'r':
      time_receiving();
      break;
    case 'o':
      overrun();
      break;
    case 'b':
      send_blindly();
      break;
    case 'i':
      send_by_interrupt();
      break;
  }
  return (int)await_interrupt(0);
}
