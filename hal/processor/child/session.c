/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "session.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

#include "debug.h"
#include "uart.h"

static struct Channel* channel;
static struct Spinner spinner;
static uint32_t line_length;
static int64_t limit;     /* Orrery's. The machine also stops for the UARTs. */
static int64_t last_time; /* Of the last report. */

static struct Message exchange(struct Message message) {
  channel->message = message;
  channel_pass_and_spin(channel, side_child, &spinner);
  /* No time-out: the kernel ends this process with Orrery's. */
  while (!channel_await(channel, side_child, NULL)) {
  }
  return channel->message;
}

static void set_machine_limit(void) {
  const int64_t uart_time = uarts_next_time();
  machine_set_limit(uart_time < limit ? uart_time : limit);
}

/* Returns the answer. */
static struct Message serve(struct Message request) {
  struct Message done = {.kind = message_done};
  uint32_t word = 0;
  switch (request.kind) {
    case message_map:
      machine_map((uint32_t)request.address, request.size);
      break;
    case message_read:
      machine_read((uint32_t)request.address, (unsigned char*)channel->data, request.size);
      break;
    case message_write:
      machine_write((uint32_t)request.address, (unsigned char*)channel->data, request.size);
      break;
    case message_receive:
      if (!uart_hear(&uarts[channel->ports[request.port].number], request.time, channel->data,
                     request.size)) {
        done.value = ENOBUFS;
      }
      break;
    case message_read_register:
      done.value = machine_read_register(request.port, &word) ? 0 : EINVAL;
      done.address = word;
      break;
    case message_write_register:
      done.value = machine_write_register(request.port, (uint32_t)request.address) ? 0 : EINVAL;
      break;
    case message_debug:
      debug_adopt(channel->data);
      break;
    default:
      session_fail("message %u is unknown", request.kind);
  }
  return done;
}

/* Serves Orrery until it lets the processor run again, and returns that message. */
static struct Message report(struct Message message) {
  last_time = message.time;
  message = exchange(message);
  while (message.kind != message_run) {
    message = exchange(serve(message));
  }
  for (uint64_t levels = message.interrupts; levels != 0; levels &= levels - 1) {
    machine_interrupt(__builtin_ctzll(levels));
  }
  limit = message.time;
  set_machine_limit();
  return message;
}

/* Between two instructions: lets Orrery serve all that comes up to `time`. */
static void reach(int64_t time) {
  while (time >= limit) {
    report((struct Message){.kind = message_stopped, .time = time});
  }
}

/* A trap may come at the end of an instruction, or before QEMU has counted it. */
static _Noreturn void report_end(struct Message message) {
  message.time = message.time > last_time ? message.time : last_time;
  reach(message.time);
  for (;;) {
    report(message);
  }
}

void session_begin(void) {
  channel = mmap(NULL, sizeof *channel, PROT_READ | PROT_WRITE, MAP_SHARED, channel_descriptor, 0);
  if (channel == MAP_FAILED) {
    session_fail("only Orrery can start this");
  }
  if (channel->version != channel_version) {
    session_fail("it speaks version %d of the protocol, and Orrery version %u; install both anew",
                 channel_version, channel->version);
  }
  for (uint32_t index = 0; index < channel->port_count; ++index) {
    struct Uart* const uart = &uarts[channel->ports[index].number];
    uart->port = index;
    uart->character_ns = channel->ports[index].character_ns;
  }
  report((struct Message){.kind = message_ready, .value = (uint32_t)gettid()});
}

void session_stopped(int64_t time) {
  reach(time);
  if (uarts_next_time() <= time) {
    uarts_advance(time);
    set_machine_limit();
  }
}

void session_hit(int64_t time, struct Watchpoint cause) {
  struct Message message = exchange((struct Message){
      .kind = message_hit, .size = cause.size, .address = cause.address, .time = time});
  while (message.kind != message_go_on) {
    message = exchange(serve(message));
  }
}

uint32_t session_load(int64_t time, uint32_t address) {
  return report((struct Message){.kind = message_load, .address = address & ~3U, .time = time})
      .value;
}

void session_store(int64_t time, uint32_t address, uint32_t size, uint32_t value) {
  /* A narrow store drives every byte lane, and a register takes them all. */
  if (size == 1) {
    value = (value & 0xFFU) * 0x01010101U;
  } else if (size == 2) {
    value = (value & 0xFFFFU) * 0x00010001U;
  }
  report((struct Message){
      .kind = message_store, .address = address & ~3U, .value = value, .time = time});
}

void session_print(int64_t time, char character) {
  channel->console[channel->console_size++] = character;
  if (character == '\n' || ++line_length == channel_line_size) {
    line_length = 0;
    report((struct Message){.kind = message_line, .time = time});
  }
}

void session_send(int64_t time, uint32_t port, unsigned char character) {
  channel->sent[0] = (char)character;
  report((struct Message){.kind = message_send, .size = 1, .port = port, .time = time});
}

void session_lost(int64_t time, uint32_t port, enum Loss loss) {
  report((struct Message){.kind = message_lost, .value = loss, .port = port, .time = time});
}

void session_reset(int64_t time, enum ResetCause cause) {
  reach(time);
  report((struct Message){.kind = message_reset, .value = cause, .time = time});
}

void session_exited(int64_t time, uint32_t status) {
  report_end((struct Message){.kind = message_finished, .value = status, .time = time});
}

void session_trapped(int64_t time, struct FatalTrap trap) {
  channel->trap = trap;
  report_end((struct Message){.kind = message_trapped, .time = time});
}

void session_fail(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  _exit(1);
}
