/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "session.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

static struct Channel* channel;
static struct Spinner spinner;
static uint32_t line_length;

static struct Message exchange(struct Message message) {
  channel->message = message;
  channel_pass_and_spin(channel, side_child, &spinner);
  /* No time-out: the kernel ends this process with Orrery's. */
  while (!channel_await(channel, side_child, NULL)) {
  }
  return channel->message;
}

/* Serves Orrery until it lets the processor run again, and returns that message. */
static struct Message report(struct Message message) {
  for (message = exchange(message); message.kind != message_run;
       message = exchange((struct Message){.kind = message_done})) {
    switch (message.kind) {
      case message_map:
        machine_map((uint32_t)message.address, message.size);
        break;
      case message_read:
        machine_read((uint32_t)message.address, (unsigned char*)channel->data, message.size);
        break;
      case message_write:
        machine_write((uint32_t)message.address, (unsigned char*)channel->data, message.size);
        break;
      default:
        session_fail("message %u is unknown", message.kind);
    }
  }
  for (uint64_t levels = message.interrupts; levels != 0; levels &= levels - 1) {
    machine_interrupt(__builtin_ctzll(levels));
  }
  machine_set_limit(message.time);
  return message;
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
  report((struct Message){.kind = message_ready, .value = (uint32_t)gettid()});
}

void session_stopped(int64_t time) {
  report((struct Message){.kind = message_stopped, .time = time});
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

void session_trapped(int64_t time, struct FatalTrap trap) {
  channel->trap = trap;
  for (;;) {
    report((struct Message){.kind = message_trapped, .time = time});
  }
}

void session_fail(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  _exit(1);
}
