/* A Cortex-M3 on Arm's MPS2 board with the AN385 image: its vector table, start and devices. */

#include "board.h"
#include "byte_queue.h"
#include "semihosting.h"

#define TICK_CONTROL REGISTER(0xE000E010)
#define TICK_RELOAD REGISTER(0xE000E014)
#define TICK_COUNTER REGISTER(0xE000E018)
#define INTERRUPT_ENABLE REGISTER(0xE000E100)
#define CLOCK_COUNTER REGISTER(0x40028018)
#define CLOCK_PRESCALER REGISTER(0x4002801C)
#define UART_DATA(uart) REGISTER(uarts[uart].address)
#define UART_STATE(uart) REGISTER(uarts[uart].address + 0x4)
#define UART_CONTROL(uart) REGISTER(uarts[uart].address + 0x8)
#define UART_INTERRUPTS(uart) REGISTER(uarts[uart].address + 0xC)
#define UART_DIVIDER(uart) REGISTER(uarts[uart].address + 0x10)

enum { clock_megahertz = 25, baud = 115200, first_interrupt = 16, uart_count = 5 };
enum { tick_enable = 1, tick_interrupt = 2 }; /* It counts the 1 MHz reference clock. */
enum { uart_transmit = 1, uart_receive = 2, uart_receive_interrupt = 8 };

static const struct {
  uint32_t address;
  unsigned level;
} uarts[uart_count] = {
    {0x40004000, 0}, {0x40005000, 2}, {0x40006000, 4}, {0x40007000, 18}, {0x40009000, 20}};

static struct ByteQueue received[uart_count];

const char board_name[] = "Cortex-M3";

/* SysTick has no number among the interrupts, so it is counted with the last of them. */
const unsigned board_tick_level = 31;

/* cortex-m3.ld gives these. */
extern uint32_t data_image[], data_start[], data_end[], bss_end[], stack_top[];

int main(void);

void reset(void) {
  board_start();
  for (volatile uint32_t* word = data_start; word < bss_end; ++word) {
    *word = word < data_end ? data_image[word - data_start] : 0;
  }
  semihosted_exit(main());
}

static void on_tick(void) {
  ++interrupt_counts[board_tick_level];
}

static void on_interrupt(void) {
  unsigned level = 0;
  __asm__ volatile("mrs %0, ipsr" : "=r"(level));
  level -= first_interrupt;
  for (unsigned uart = 0; uart < uart_count; ++uart) {
    if (uarts[uart].level == level) {
      UART_INTERRUPTS(uart) = uart_receive;
      while ((UART_STATE(uart) & uart_receive) != 0) {
        byte_queue_add(&received[uart], (uint8_t)UART_DATA(uart));
      }
    }
  }
  ++interrupt_counts[level];
}

/* A fault has no handler, so the processor locks up, and Orrery says where and why. */
__attribute__((section(".vectors"))) const void* const vectors[] = {
    stack_top, reset, [15] = on_tick, [first_interrupt... first_interrupt + 31] = on_interrupt};

void board_start(void) {
  CLOCK_PRESCALER = clock_megahertz - 1;
  CLOCK_COUNTER = 0;
  UART_DIVIDER(0) = clock_megahertz * 1000000 / baud;
  UART_CONTROL(0) = uart_transmit;
}

uint32_t board_microseconds(void) {
  return CLOCK_COUNTER;
}

void board_start_ticking(uint32_t period_microseconds) {
  TICK_RELOAD = period_microseconds - 1;
  TICK_COUNTER = 0;
  TICK_CONTROL = tick_enable | tick_interrupt;
}

void board_unmask(unsigned level) {
  INTERRUPT_ENABLE = 1U << level;
}

void board_hold_interrupts(bool are_held) {
  __asm__ volatile("msr primask, %0; isb" : : "r"(are_held) : "memory");
}

void board_power_down(void) {
  __asm__ volatile("wfi");
}

unsigned board_uart_open(unsigned uart) {
  UART_DIVIDER(uart) = clock_megahertz * 1000000 / baud;
  UART_CONTROL(uart) = uart_transmit | uart_receive | uart_receive_interrupt;
  board_unmask(uarts[uart].level);
  return uarts[uart].level;
}

void board_uart_put(unsigned uart, uint8_t character) {
  while ((UART_STATE(uart) & uart_transmit) != 0) {
  }
  UART_DATA(uart) = character;
}

int board_uart_get(unsigned uart) {
  return byte_queue_take(&received[uart]);
}
