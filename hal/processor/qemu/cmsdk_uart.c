/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "../child/uart.h"
#include "board.h"
#include "uarts.h"

enum {
  data_register = 0x0,
  state_register = 0x4,
  control_register = 0x8,
  interrupt_register = 0xC,
  registers_size = 0x10,
};

/* The state and the interrupts have these bits. So have the interrupts' enables, further up in the
 * control register. */
enum { bit_transmit = 1, bit_receive = 2, bit_transmit_overrun = 4, bit_receive_overrun = 8 };
enum { overrun_bits = bit_transmit_overrun | bit_receive_overrun };
enum { enables_shift = 2, control_bits = 0x7F };

/* The first three share a line for their overruns. */
enum { overrun_line = 12, uarts_with_overrun_line = 3 };

static const struct {
  uint32_t address;
  int receive_line; /* The next is for the transmitter. */
} places[max_uarts] = {
    {0x40004000, 0}, {0x40005000, 2}, {0x40006000, 4}, {0x40007000, 18}, {0x40009000, 20}};

static struct Registers {
  uint32_t control;
  uint32_t overruns;
  uint32_t interrupts; /* Those of the overruns follow from the state. */
} all_registers[max_uarts];

static void* inputs;

static uint32_t enabled(const struct Registers* registers, uint32_t bits) {
  return bits & registers->control >> enables_shift;
}

static void set_line(int line, uint32_t bits) {
  qemu.qemu_set_irq(qemu.qdev_get_gpio_in(inputs, line), bits != 0);
}

static void update_lines(ptrdiff_t number) {
  set_line(places[number].receive_line, all_registers[number].interrupts & bit_receive);
  set_line(places[number].receive_line + 1, all_registers[number].interrupts & bit_transmit);
  uint32_t overruns = 0;
  for (int index = 0; index < uarts_with_overrun_line; ++index) {
    overruns |= enabled(&all_registers[index], all_registers[index].overruns);
  }
  set_line(overrun_line, overruns);
}

static void notify(struct Uart* uart, enum UartEvent event) {
  struct Registers* const registers = &all_registers[uart - uarts];
  registers->overruns |= event == uart_overrun ? bit_receive_overrun : 0;
  registers->interrupts |= enabled(registers, event == uart_emptied ? bit_transmit : bit_receive);
  update_lines(uart - uarts);
}

static uint64_t load(void* context, uint64_t offset, unsigned size) {
  (void)size;
  struct Uart* const uart = context;
  const struct Registers* const registers = &all_registers[uart - uarts];
  switch (offset) {
    case data_register:
      return uart_take(uart);
    case state_register:
      return (uart_has_room(uart) ? 0 : bit_transmit) | (uart->unread > 0 ? bit_receive : 0) |
             registers->overruns;
    case control_register:
      return registers->control;
    case interrupt_register:
      return registers->interrupts | enabled(registers, registers->overruns);
    default:
      return 0;
  }
}

static void store(void* context, uint64_t offset, uint64_t value, unsigned size) {
  (void)size;
  struct Uart* const uart = context;
  struct Registers* const registers = &all_registers[uart - uarts];
  if (offset == data_register && (registers->control & bit_transmit) != 0) {
    if (!uart_transmit(uart, time_of_access(), (unsigned char)value)) {
      registers->overruns |= bit_transmit_overrun;
    }
  } else if (offset == control_register) {
    registers->control = value & control_bits;
    uart->is_receiving = (value & bit_receive) != 0;
  } else if (offset == state_register || offset == interrupt_register) {
    registers->overruns &= ~(value & overrun_bits);
    registers->interrupts &= offset == interrupt_register ? ~(uint32_t)value : UINT32_MAX;
  }
  update_lines(uart - uarts);
}

void make_cmsdk_uarts(void* core) {
  static const struct MemoryRegionOps ops = {load, store};
  inputs = core;
  for (int number = 0; number < max_uarts; ++number) {
    uarts[number].notify = notify;
    uarts[number].depth = 1;
    uarts[number].overwrites = true;
    overlay(places[number].address, registers_size, &ops, &uarts[number]);
  }
}

void reset_cmsdk_uarts(void) {
  for (int number = 0; number < max_uarts; ++number) {
    all_registers[number] = (struct Registers){0};
    uarts[number].is_receiving = false;
    uarts[number].unread = 0;
  }
  for (int number = 0; number < max_uarts; ++number) {
    update_lines(number);
  }
}
