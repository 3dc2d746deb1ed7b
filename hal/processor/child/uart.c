/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "uart.h"

#include <string.h>

#include "session.h"

struct Uart uarts[max_uarts];

bool uart_transmit(struct Uart* uart, int64_t time, unsigned char character) {
  if (uart->character_ns == 0) {
    if (uart == uarts) {
      session_print(time, (char)character);
    } else if (!uart->has_lost_unjoined) {
      uart->has_lost_unjoined = true;
      session_lost(time, (uint32_t)(uart - uarts), loss_unjoined);
    }
  } else if (!uart_has_room(uart)) {
    session_lost(time, uart->port, loss_unsent);
    return false;
  } else {
    if (uart->unsent++ == 0) {
      uart->sent_time = time + uart->character_ns;
    }
    /* The bus has its own queue, in which the character waits for just as long. */
    session_send(time, uart->port, character);
  }
  if (uart->unsent <= 1) {
    uart->notify(uart, uart_emptied);
  }
  return true;
}

unsigned char uart_take(struct Uart* uart) {
  const unsigned char character = uart->fifo[0];
  if (uart->unread > 0) {
    memmove(uart->fifo, uart->fifo + 1, --uart->unread);
  }
  return character;
}

bool uart_hear(struct Uart* uart, int64_t time, const char* bytes, uint32_t size) {
  if (uart->line_count == 0 && uart->arrival_time < time) {
    uart->arrival_time = time;
  }
  for (; size > 0 && uart->line_count < uart_line_size; --size) {
    uart->line[(uart->line_first + uart->line_count++) % uart_line_size] = (unsigned char)*bytes++;
  }
  return size == 0;
}

static void finish_sending(struct Uart* uart) {
  uart->sent_time += uart->character_ns;
  if (--uart->unsent == 1) {
    uart->notify(uart, uart_emptied);
  }
}

static void receive_next(struct Uart* uart, int64_t time) {
  const unsigned char character = uart->line[uart->line_first++ % uart_line_size];
  /* A character's time is rounded up, so on a line that never rests the backlog would grow. */
  const bool is_behind = --uart->line_count > uart_line_size / 8;
  uart->arrival_time += uart->character_ns - is_behind;
  if (uart->is_receiving && uart->unread < uart->depth) {
    uart->fifo[uart->unread++] = character;
    uart->notify(uart, uart_received);
    return;
  }
  if (uart->is_receiving) {
    if (uart->overwrites) {
      uart->fifo[uart->unread - 1] = character;
    }
    uart->notify(uart, uart_overrun);
  }
  session_lost(time, uart->port, uart->is_receiving ? loss_overrun : loss_receiver_off);
}

int64_t uarts_next_time(void) {
  int64_t next = INT64_MAX;
  for (const struct Uart* uart = uarts; uart != uarts + max_uarts; ++uart) {
    if (uart->unsent > 0 && uart->sent_time < next) {
      next = uart->sent_time;
    }
    if (uart->line_count > 0 && uart->arrival_time < next) {
      next = uart->arrival_time;
    }
  }
  return next;
}

void uarts_advance(int64_t time) {
  for (struct Uart* uart = uarts; uart != uarts + max_uarts; ++uart) {
    while (uart->unsent > 0 && uart->sent_time <= time) {
      finish_sending(uart);
    }
    while (uart->line_count > 0 && uart->arrival_time <= time) {
      receive_next(uart, time);
    }
  }
}
