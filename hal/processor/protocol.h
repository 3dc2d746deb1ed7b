/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-or-later */
/* What Orrery and an emulator's process say to each other. It is C, since most back ends are.
 *
 * The child gets the image on standard input, and a Channel to map on descriptor 3. The two sides
 * take turns, so one of them always stands still. Times are nanoseconds since the computer's
 * reset.
 *
 * Ordering: the whole channel belongs to the side whose turn it is. That side hands it over by
 * exchanging `turn` with release, and the other loads `turn` with acquire. A waiter says that it
 * sleeps in that same word, so either its flag is seen, or it sees its turn and stays awake. */
#pragma once

#include <linux/futex.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
  channel_version = 3,
  channel_descriptor = 3,
  channel_max_windows = 16,
  channel_max_ports = 32,
  channel_data_size = 8192,
  channel_line_size = 255,
};

enum MessageKind {
  /* From Orrery. */
  message_run = 1, /* Execute each instruction that begins before `time`. `value` is an answer. */
  message_map,     /* Report the accesses to `size` bytes at `address`. */
  message_read,    /* Copy `size` bytes at `address` to `data`. */
  message_write,   /* And the other way. */
  message_receive, /* At `time`, `size` bytes of `data` with that bus `address` reach `port`. */
  /* For a board's debugger. `port` is GDB's number for a register, and `address` is its value. */
  message_read_register,
  message_write_register,
  message_debug, /* `data` has a DebugPlan, in place of the last. */
  message_go_on, /* After a hit: go on with the last message_run. */

  /* From the child. */
  message_ready, /* It comes first. `value` is the id of the thread that runs the processor. */
  /* The answer to map, read, write and receive; `value` is 0, or an errno. After a receive, `time`
   * is when a Linux program is due now. */
  message_done,
  /* It has done all that begins before the limit, and does nothing until `time`: the end of an
   * instruction, or a program's next deadline. */
  message_stopped,
  /* It has come to where the DebugPlan says, between two instructions. If a watchpoint is the
   * cause, that is in `address` and `size`. */
  message_hit,
  /* These have the time at which their instruction began. */
  message_load,       /* From the register at `address`. The answer is its value. */
  message_store,      /* Of `value`, to the register at `address`. */
  message_line,       /* The console has ended a line, or filled one. */
  message_send,       /* As a receive, but of `sent`. The answer is a SendResult. */
  message_exited,     /* The program has ended, with the status `value`. */
  message_trapped,    /* The processor cannot go on: see `trap`. */
  message_finished,   /* A board's program has exited, with the status `value`. */
  message_reset,      /* The board has reset itself, for the ResetCause `value`. */
  message_lost,       /* The UART at `port` has lost a character, by the Loss `value`. */
  message_of_back_end /* From here on, each back end has its own. */
};

enum ResetCause { reset_by_program, reset_by_watchdog };

/* With loss_unjoined, which is told once, `port` is the number of the UART. */
enum Loss { loss_overrun, loss_receiver_off, loss_unsent, loss_unjoined };

enum SendResult { send_queued, send_no_room, send_refused };

struct Message {
  uint32_t kind;
  uint32_t size;
  uint32_t value;
  uint32_t port; /* Its place in `ports`. */
  uint64_t address;
  int64_t time;
  uint64_t interrupts; /* With message_run: a bit for each to make pending first. */
};

enum PortKind { port_uart, port_device, port_udp, port_tcp, port_can };

/* Something of the computer's that the scenario joins to a bus. */
struct ChannelPort {
  uint32_t kind;
  uint32_t number;      /* Of a UART, or of a UDP or TCP port. */
  int64_t character_ns; /* On a serial line; otherwise 0. */
  char name[64];        /* A device's path, or a CAN interface. */
};

/* No trap, but the board has halted the processor. */
enum { trap_halted_by_board = 257 };

/* A SPARC's trap that came while traps were disabled, a Cortex-M's lock-up, or a RISC-V's trap in
 * the first instruction of its handler. */
struct FatalTrap {
  uint32_t type; /* Cortex-M: the CFSR. RISC-V: the cause of the trap before. */
  uint32_t pc;
  uint32_t tbr;        /* The handler of the trap before. A SPARC's holds that one's type. */
  uint32_t saved_pc;   /* Where that one was taken. */
  uint32_t g1, g2, g3; /* SPARC: a system call's number and arguments. */
  uint32_t address;    /* Of an access that failed. */
  uint32_t exception;  /* Cortex-M: whose handler `saved_pc` is in, or 0. */
};

enum { debug_max_breakpoints = 256, debug_max_watchpoints = 8, debug_max_watched_size = 256 };

struct Watchpoint {
  uint32_t address;
  uint32_t size;
};

/* Where a processor is to report a hit. */
struct DebugPlan {
  bool is_stepping;
  uint32_t breakpoint_count;
  uint32_t breakpoints[debug_max_breakpoints];
  uint32_t watchpoint_count;
  struct Watchpoint watchpoints[debug_max_watchpoints];
};

enum ChannelSide { side_child, side_parent };

struct Channel {
  /* Orrery's, for the child to check. It stays first in every version. */
  uint32_t version;
  uint32_t turn;   /* The futex: a Side, and turn_asleep. */
  int32_t cpu;     /* Of the side that passed the turn last. */
  int32_t spin_ns; /* How long either side may spin before it sleeps. */
  struct Message message;
  uint32_t console_size; /* The child appends, and Orrery empties it. */
  char console[channel_line_size];
  struct FatalTrap trap;
  uint32_t port_count; /* The ports are there before the child starts. */
  struct ChannelPort ports[channel_max_ports];
  char sent[channel_data_size]; /* Apart from `data`, as a report may wait to be served. */
  char data[channel_data_size];
};

enum { turn_asleep = 2 };

/* One side's memory of spinning in vain, as it does on a host with no core to spare. */
struct Spinner {
  int rest;
  int last_rest;
};

static inline void channel_pass(struct Channel* channel, enum ChannelSide to) {
  __atomic_store_n(&channel->cpu, sched_getcpu(), __ATOMIC_RELAXED);
  if ((__atomic_exchange_n(&channel->turn, to, __ATOMIC_RELEASE) & turn_asleep) != 0) {
    syscall(SYS_futex, &channel->turn, FUTEX_WAKE, 1);
  }
}

static inline bool channel_is_with(const struct Channel* channel, enum ChannelSide side) {
  return (__atomic_load_n(&channel->turn, __ATOMIC_ACQUIRE) & ~turn_asleep) == side;
}

static inline int64_t channel_clock(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* Passes the turn, and spins for it to come back if that is allowed and has been paying. */
static inline void channel_pass_and_spin(struct Channel* channel, enum ChannelSide self,
                                         struct Spinner* spinner) {
  /* On the other side's own CPU, spinning only keeps it from running. */
  const int32_t budget = channel->cpu == sched_getcpu() ? 0 : channel->spin_ns;
  channel_pass(channel, self == side_child ? side_parent : side_child);
  if (budget == 0 || spinner->rest-- > 0) {
    return;
  }
  spinner->rest = 0;
  const int64_t deadline = channel_clock() + budget;
  while (!channel_is_with(channel, self)) {
    if (channel_clock() > deadline) {
      spinner->last_rest = spinner->last_rest < 128 ? 2 * spinner->last_rest + 1 : 255;
      spinner->rest = spinner->last_rest;
      return;
    }
#if defined(__x86_64__)
    __builtin_ia32_pause(); /* The other side may be on this core's other thread. */
#endif
  }
  spinner->last_rest = 0;
}

/* Sleeps for the turn, at most for `timeout` unless that is null. False if it has not come. */
static inline bool channel_await(struct Channel* channel, enum ChannelSide self,
                                 const struct timespec* timeout) {
  if (!channel_is_with(channel, self)) {
    const uint32_t other = self == side_child ? side_parent : side_child;
    uint32_t expected = other;
    __atomic_compare_exchange_n(&channel->turn, &expected, other | turn_asleep, false,
                                __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    syscall(SYS_futex, &channel->turn, FUTEX_WAIT, other | turn_asleep, timeout);
  }
  return channel_is_with(channel, self);
}
