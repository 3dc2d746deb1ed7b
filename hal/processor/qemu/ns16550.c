/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "../child/uart.h"
#include "board.h"
#include "uarts.h"

enum {
  data_register,
  enable_register,
  cause_register, /* The FIFOs' control, when it is written. */
  line_control_register,
  modem_control_register,
  line_status_register,
  modem_status_register,
  scratch_register,
  registers_size,
};

enum { enable_received = 1, enable_emptied = 2, enable_errors = 4, enable_bits = 0xF };
enum { cause_none = 1, cause_emptied = 2, cause_received = 4, cause_error = 6, cause_timeout = 12 };
enum { cause_has_fifos = 0xC0 };
enum { fifos_on = 1, fifos_clear_received = 2, fifos_trigger_shift = 6 };
enum { divisor_is_shown = 0x80 };
enum { status_data_ready = 1, status_overrun = 2, status_hold_empty = 0x20, status_idle = 0x40 };
enum { modem_is_ready = 0xB0 /* DCD, DSR and CTS */ };

static struct Uart* const uart = &uarts[0];
static void (*set_interrupt_line)(bool is_high);

static struct State {
  unsigned char written[registers_size];
  unsigned char divisor[2];
  bool has_overrun;
  bool has_emptied;
} state;

/* Below the trigger level, the time-out comes at once and not four characters later. */
static unsigned cause(void) {
  static const unsigned triggers[] = {1, 4, 8, 14};
  const unsigned enabled = state.written[enable_register];
  if ((enabled & enable_errors) != 0 && state.has_overrun) {
    return cause_error;
  }
  if ((enabled & enable_received) != 0 && uart->unread > 0) {
    const unsigned trigger = triggers[state.written[cause_register] >> fifos_trigger_shift];
    return uart->depth > 1 && uart->unread < trigger ? cause_timeout : cause_received;
  }
  return (enabled & enable_emptied) != 0 && state.has_emptied ? cause_emptied : cause_none;
}

static void update_line(void) {
  set_interrupt_line(cause() != cause_none);
}

static void notify(struct Uart* same, enum UartEvent event) {
  (void)same;
  state.has_overrun = state.has_overrun || event == uart_overrun;
  state.has_emptied = state.has_emptied || event == uart_emptied;
  update_line();
}

static bool is_divisor(uint64_t offset) {
  return offset < sizeof state.divisor &&
         (state.written[line_control_register] & divisor_is_shown) != 0;
}

static unsigned take_cause(void) {
  const unsigned shown = cause();
  state.has_emptied = state.has_emptied && shown != cause_emptied;
  return shown | (uart->depth > 1 ? cause_has_fifos : 0);
}

static unsigned take_line_status(void) {
  const unsigned status =
      (uart->unread > 0 ? status_data_ready : 0) | (state.has_overrun ? status_overrun : 0) |
      (uart->unsent <= 1 ? status_hold_empty : 0) | (uart->unsent == 0 ? status_idle : 0);
  state.has_overrun = false;
  return status;
}

static uint64_t load(void* context, uint64_t offset, unsigned size) {
  (void)context, (void)size;
  const unsigned value = is_divisor(offset)                ? state.divisor[offset]
                         : offset == data_register         ? uart_take(uart)
                         : offset == cause_register        ? take_cause()
                         : offset == line_status_register  ? take_line_status()
                         : offset == modem_status_register ? modem_is_ready
                                                           : state.written[offset];
  update_line();
  return value;
}

static void control_fifos(unsigned bits) {
  const unsigned depth = (bits & fifos_on) != 0 ? uart_max_depth : 1;
  if (depth != uart->depth || (bits & fifos_clear_received) != 0) {
    uart->unread = 0;
  }
  uart->depth = depth;
  uart->overwrites = depth == 1;
}

static void store(void* context, uint64_t offset, uint64_t value, unsigned size) {
  (void)context, (void)size;
  if (is_divisor(offset)) {
    state.divisor[offset] = (unsigned char)value;
    return;
  }
  if (offset == data_register) {
    state.has_emptied = false;
    uart_transmit(uart, time_of_access(), (unsigned char)value);
  } else if (offset == enable_register) {
    value &= enable_bits;
    if ((value & ~state.written[offset] & enable_emptied) != 0) {
      state.has_emptied = uart->unsent <= 1;
    }
  } else if (offset == cause_register) {
    control_fifos((unsigned)value);
  }
  state.written[offset] = (unsigned char)value;
  update_line();
}

void make_ns16550(uint32_t address, void (*set_line)(bool is_high)) {
  static const struct MemoryRegionOps ops = {load, store};
  set_interrupt_line = set_line;
  uart->notify = notify;
  uart->is_receiving = true;
  overlay(address, registers_size, &ops, NULL);
}

void reset_ns16550(void) {
  state = (struct State){0};
  control_fifos(fifos_clear_received);
  update_line();
}
