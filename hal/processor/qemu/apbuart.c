/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "../child/uart.h"
#include "board.h"
#include "uarts.h"

enum { status_register = 4, control_register = 8, registers_size = 12 };

enum {
  status_data_ready = 1 << 0,
  status_shift_empty = 1 << 1,
  status_hold_empty = 1 << 2,
  status_overrun = 1 << 4,
  status_hold_full = 1 << 9,
};

enum {
  control_receive = 1 << 0,
  control_transmit = 1 << 1,
  control_receive_interrupt = 1 << 2,
  control_transmit_interrupt = 1 << 3,
};

static int interrupt_level;
static uint32_t control;
static bool has_overrun;

static void notify(struct Uart* uart, enum UartEvent event) {
  (void)uart;
  has_overrun = has_overrun || event == uart_overrun;
  if (control & (event == uart_emptied ? control_transmit_interrupt : control_receive_interrupt)) {
    machine_interrupt(interrupt_level);
  }
}

static uint64_t load(void* context, uint64_t offset, unsigned size) {
  (void)size;
  struct Uart* const uart = context;
  if (offset < status_register) {
    return uart_take(uart);
  }
  if (offset == status_register) {
    return (uart->unread > 0 ? status_data_ready : 0) |
           (uart->unsent == 0 ? status_shift_empty : 0) |
           (uart_has_room(uart) ? status_hold_empty : status_hold_full) |
           (has_overrun ? status_overrun : 0);
  }
  return offset == control_register ? control : 0;
}

static void store(void* context, uint64_t offset, uint64_t value, unsigned size) {
  (void)size;
  struct Uart* const uart = context;
  if (offset < status_register && (control & control_transmit) != 0) {
    uart_transmit(uart, time_of_access(), (unsigned char)value);
  } else if (offset == status_register) {
    has_overrun = has_overrun && (value & status_overrun) != 0;
  } else if (offset == control_register) {
    control = (uint32_t)value;
    uart->is_receiving = (control & control_receive) != 0;
  }
}

void make_apbuart(uint32_t address, int level) {
  static const struct MemoryRegionOps ops = {load, store};
  interrupt_level = level;
  uarts[0].notify = notify;
  uarts[0].depth = 1;
  overlay(address, registers_size, &ops, &uarts[0]);
}
