/* A 32-bit RISC-V in machine mode on QEMU's virt board: its start, trap handler and devices. */

#include "board.h"
#include "byte_queue.h"
#include "semihosting.h"

#define TIME_COMPARE(half) REGISTER(0x02004000 + 4 * (half))
#define TIME(half) REGISTER(0x0200BFF8 + 4 * (half))
#define INTERRUPT_PRIORITY(level) REGISTER(0x0C000000 + 4 * (level))
#define INTERRUPT_ENABLE REGISTER(0x0C002000)
#define INTERRUPT_CLAIM REGISTER(0x0C200004) /* Writing completes the interrupt. */
#define UART(offset) (*(volatile uint8_t*)(0x10000000 + (offset)))

enum { uart_data, uart_interrupts, uart_fifos, uart_format, uart_status = 5 };
enum { uart_has_data = 1, uart_has_room = 0x20, uart_eight_bits = 3, uart_level = 10 };
enum { timer_interrupt = 7, external_interrupt = 11, interrupts_enabled = 8 };
enum { counts_per_microsecond = 10 };

static struct ByteQueue received;
static uint64_t start_time;
static uint64_t tick_time;
static uint32_t tick_period;

const char board_name[] = "RISC-V";

/* The timer has no number in the PLIC, and that has no source 0. */
const unsigned board_tick_level = 0;

int main(void);

__attribute__((used)) static void run(void) {
  board_start();
  semihosted_exit(main());
}

__attribute__((naked, section(".start"))) void reset(void) {
  __asm__("la sp, stack_top; li ra, 0; j run");
}

static uint64_t read_time(void) {
  for (;;) {
    const uint32_t high = TIME(1);
    const uint32_t low = TIME(0);
    if (TIME(1) == high) {
      return (uint64_t)high << 32 | low;
    }
  }
}

static void await_next_tick(void) {
  tick_time += tick_period;
  TIME_COMPARE(0) = UINT32_MAX;
  TIME_COMPARE(1) = (uint32_t)(tick_time >> 32);
  TIME_COMPARE(0) = (uint32_t)tick_time;
}

__attribute__((interrupt, aligned(4))) void on_trap(void) {
  uint32_t cause = 0;
  __asm__ volatile("csrr %0, mcause" : "=r"(cause));
  if (cause == (1U << 31 | timer_interrupt)) {
    await_next_tick();
    ++interrupt_counts[board_tick_level];
  } else if (cause == (1U << 31 | external_interrupt)) {
    const uint32_t level = INTERRUPT_CLAIM;
    while (level == uart_level && (UART(uart_status) & uart_has_data) != 0) {
      byte_queue_add(&received, UART(uart_data));
    }
    ++interrupt_counts[level];
    INTERRUPT_CLAIM = level;
  } else {
    /* The instruction traps again and finds no handler, so Orrery says where and why. */
    __asm__ volatile("csrw mtvec, zero");
  }
}

void board_start(void) {
  start_time = read_time();
  UART(uart_format) = uart_eight_bits;
  __asm__ volatile("csrw mtvec, %0; csrw mie, %1" : : "r"(on_trap), "r"(1 << external_interrupt));
  board_hold_interrupts(false);
}

uint32_t board_microseconds(void) {
  return (uint32_t)((read_time() - start_time) / counts_per_microsecond);
}

void board_start_ticking(uint32_t period_microseconds) {
  tick_period = period_microseconds * counts_per_microsecond;
  tick_time = read_time();
  await_next_tick();
  __asm__ volatile("csrs mie, %0" : : "r"(1 << timer_interrupt) : "memory");
}

void board_unmask(unsigned level) {
  INTERRUPT_PRIORITY(level) = 1;
  INTERRUPT_ENABLE |= 1U << level;
}

void board_hold_interrupts(bool are_held) {
  if (are_held) {
    __asm__ volatile("csrci mstatus, %0" : : "i"(interrupts_enabled) : "memory");
  } else {
    __asm__ volatile("csrsi mstatus, %0" : : "i"(interrupts_enabled) : "memory");
  }
}

void board_power_down(void) {
  __asm__ volatile("wfi");
}

unsigned board_uart_open(unsigned uart) {
  (void)uart;
  UART(uart_fifos) = 1;
  UART(uart_interrupts) = uart_has_data;
  board_unmask(uart_level);
  return uart_level;
}

void board_uart_put(unsigned uart, uint8_t character) {
  (void)uart;
  while ((UART(uart_status) & uart_has_room) == 0) {
  }
  UART(uart_data) = character;
}

int board_uart_get(unsigned uart) {
  (void)uart;
  return byte_queue_take(&received);
}
