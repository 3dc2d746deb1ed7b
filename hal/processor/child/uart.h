/* SPDX-License-Identifier: GPL-2.0-or-later */

/* What lies behind the registers of any UART: a transmitter and a receiver on a timed line.
 *
 * A UART that the scenario does not join to a bus takes no time and receives nothing. What it sends
 * goes to the console if it is the first, and otherwise nowhere. */
#pragma once

#include "../protocol.h"

enum { max_uarts = 5, uart_max_depth = 16, uart_line_size = 4096 };

enum UartEvent {
  uart_received,
  uart_overrun, /* A character came, and there was no room. */
  uart_emptied, /* The last character that waited has moved on to the shift register. */
};

struct Uart {
  /* The board sets these. */
  void (*notify)(struct Uart* uart, enum UartEvent event);
  unsigned depth;  /* Of each FIFO; 1 for a plain holding register. */
  bool overwrites; /* An overrun loses the character before, and not the new one. */
  bool is_receiving;

  /* It reads these. */
  unsigned unread;
  unsigned unsent; /* With the one in the shift register. */

  unsigned char fifo[uart_max_depth];
  uint32_t port;
  int64_t character_ns; /* 0 unless it is joined. */
  bool has_lost_unjoined;
  int64_t sent_time; /* When the shift register will be empty. */

  /* The bus hands over whole pieces, which wait here to come in one character at a time. */
  unsigned char line[uart_line_size];
  unsigned line_first;
  unsigned line_count;
  int64_t arrival_time; /* The earliest for the next. */
};

extern struct Uart uarts[max_uarts];

/* For the board. */

/* False if there was no room, and the character is lost. */
bool uart_transmit(struct Uart* uart, int64_t time, unsigned char character);
/* The oldest character, or the last one again if none is unread. */
unsigned char uart_take(struct Uart* uart);

static inline bool uart_has_room(const struct Uart* uart) {
  return uart->unsent <= uart->depth;
}

/* For the session. */

/* False if the bytes did not all fit. */
bool uart_hear(struct Uart* uart, int64_t time, const char* bytes, uint32_t size);
/* When any UART next changes by itself, or INT64_MAX. */
int64_t uarts_next_time(void);
/* Makes the changes that are due. */
void uarts_advance(int64_t time);
