/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "semihosting.h"

#include <endian.h>
#include <string.h>

#include "board.h"

enum {
  sys_open = 0x01,
  sys_close = 0x02,
  sys_writec = 0x03,
  sys_write0 = 0x04,
  sys_write = 0x05,
  sys_read = 0x06,
  sys_iserror = 0x08,
  sys_istty = 0x09,
  sys_seek = 0x0A,
  sys_flen = 0x0C,
  sys_clock = 0x10,
  sys_time = 0x11,
  sys_errno = 0x13,
  sys_get_cmdline = 0x15,
  sys_heapinfo = 0x16,
  sys_exit = 0x18,
  sys_exit_extended = 0x20,
  sys_elapsed = 0x30,
  sys_tickfreq = 0x31,
};

enum { handle_output = 1, handle_errors, handle_input, handle_features };
enum { mode_write = 4, mode_append = 8 };
enum { application_exit = 0x20026, permission_denied = 13 };

/* No time passes in a call, so each is kept short. */
enum { max_write = 65536 };

static const uint32_t failed = UINT32_MAX;
static const int64_t second = 1000000000;
static const uint32_t year_2000 = 946684800;

/* A C library passes on the status of exit() only if it finds the first of these two bits. */
static const char features[] = {'S', 'H', 'F', 'B', 0x03};
static uint32_t features_position;

static void copy_to_program(uint32_t address, const void* bytes, uint32_t size) {
  qemu.cpu_memory_rw_debug(qemu.qemu_get_cpu(0), address, (void*)bytes, size, true);
}

static char character_at(uint32_t address) {
  char character = 0;
  qemu.cpu_memory_rw_debug(qemu.qemu_get_cpu(0), address, &character, 1, false);
  return character;
}

static uint32_t field(uint32_t block, uint32_t index) {
  return read_program_word(block + 4 * index);
}

static bool opens(uint32_t block, const char* name) {
  bool is_same = field(block, 2) == strlen(name);
  for (uint32_t index = 0; is_same && name[index] != '\0'; ++index) {
    is_same = character_at(field(block, 0) + index) == name[index];
  }
  return is_same;
}

static uint32_t open_file(uint32_t block) {
  const uint32_t mode = field(block, 1);
  if (opens(block, ":tt")) {
    return mode >= mode_append ? handle_errors : mode >= mode_write ? handle_output : handle_input;
  }
  if (opens(block, ":semihosting-features") && mode < mode_write) {
    features_position = 0;
    return handle_features;
  }
  return failed;
}

/* This and the next return how many bytes were left over. */
static uint32_t write_file(uint32_t handle, uint32_t address, uint32_t size) {
  const bool is_console = handle == handle_output || handle == handle_errors;
  uint32_t count = 0;
  for (; is_console && count < size && count < max_write; ++count) {
    session_print(time_of_access(), character_at(address + count));
  }
  return size - count;
}

static uint32_t read_file(uint32_t handle, uint32_t address, uint32_t size) {
  for (; handle == handle_features && size > 0 && features_position < sizeof features; --size) {
    copy_to_program(address++, &features[features_position++], 1);
  }
  return size;
}

static uint32_t length_of(uint32_t text) {
  uint32_t length = 0;
  while (length < max_write && character_at(text + length) != '\0') {
    ++length;
  }
  return length;
}

static _Noreturn void exit_with(uint32_t reason, uint32_t status) {
  session_exited(time_of_access(), reason == application_exit ? status : 1);
}

uint32_t semihost(uint32_t operation, uint32_t argument) {
  static const uint32_t zeros[4];
  const uint64_t nanoseconds = htole64(time_of_access());
  switch (operation) {
    case sys_open:
      return open_file(argument);
    case sys_close:
      return 0;
    case sys_writec:
      return write_file(handle_output, argument, 1);
    case sys_write0:
      return write_file(handle_output, argument, length_of(argument));
    case sys_write:
      return write_file(field(argument, 0), field(argument, 1), field(argument, 2));
    case sys_read:
      return read_file(field(argument, 0), field(argument, 1), field(argument, 2));
    case sys_iserror:
      return (int32_t)field(argument, 0) < 0;
    case sys_istty:
      return field(argument, 0) != handle_features;
    case sys_seek:
      features_position = field(argument, 1);
      return field(argument, 0) == handle_features ? 0 : failed;
    case sys_flen:
      return field(argument, 0) == handle_features ? sizeof features : 0;
    case sys_clock:
      return (uint32_t)(time_of_access() / (second / 100));
    case sys_time:
      return year_2000 + (uint32_t)(time_of_access() / second);
    case sys_elapsed:
      copy_to_program(argument, &nanoseconds, sizeof nanoseconds);
      return 0;
    case sys_tickfreq:
      return (uint32_t)second;
    case sys_errno:
      return permission_denied;
    case sys_get_cmdline:
      copy_to_program(field(argument, 0), zeros, 1);
      copy_to_program(argument + 4, zeros, 4);
      return 0;
    case sys_heapinfo: /* Zeros leave the heap and the stack where the linker has put them. */
      copy_to_program(field(argument, 0), zeros, sizeof zeros);
      return 0;
    case sys_exit:
      exit_with(argument, 0);
    case sys_exit_extended:
      exit_with(field(argument, 0), field(argument, 1));
    default:
      return failed;
  }
}
