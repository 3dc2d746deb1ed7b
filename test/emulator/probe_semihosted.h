/* The probe's tasks that the Cortex-M3 and the RISC-V share. */
#pragma once

#include <stddef.h>

#include "semihosting.h"

void* memcpy(void* to, const void* from, size_t size);

#ifdef __arm__
#include "probe_cortex_m3.h"
#else
#include "probe_riscv32.h"
#endif

static uint32_t* waiting_stack;

/* The tick's handler calls this with the stack of the task that it has interrupted. */
__attribute__((used)) static uint32_t* other_stack(uint32_t* stack) {
  uint32_t* const other = waiting_stack;
  waiting_stack = stack;
  return other;
}

/* Never yields. It gives its number whenever it has got the processor, if its registers are whole.
 */
static void spin(uint32_t number) {
  static volatile uint32_t last;
  for (uint32_t count = 0, sum = 0;; ++count, sum += number) {
    __asm__ volatile("" : "+r"(count), "+r"(sum));
    if (last != number) {
      last = number;
      WINDOW(0) = sum == count * number ? number : 0;
    }
  }
}

static void first_task(void) {
  spin(1);
}

static void second_task(void) {
  spin(2);
}

static void switch_tasks(void) {
  static uint32_t stacks[2][256] __attribute__((aligned(16)));
  waiting_stack = first_frame(stacks[1] + 256, second_task);
  start_switching(stacks[0] + 256, first_task);
}

#define CALL(operation, ...) semihost(operation, (const uintptr_t[]){__VA_ARGS__})
#define TEXT(text) (uintptr_t)(text), sizeof(text) - 1
#define OPEN(name, mode) CALL(0x01, (uintptr_t)(name), mode, sizeof(name) - 1)

/* The numbers are those of Arm's specification. */
static void use_semihosting(void) {
  semihost(0x03, "a");
  semihost(0x04, "bc\n");
  WINDOW(0) = CALL(0x05, OPEN(":tt", 4), TEXT("def\n"));

  uint32_t features[2] = {0};
  const uintptr_t file = OPEN(":semihosting-features", 0);
  WINDOW(0) = CALL(0x0C, file);
  WINDOW(0) = CALL(0x06, file, (uintptr_t)features, sizeof features);
  WINDOW(0) = features[0];
  WINDOW(0) = features[1] & 1;

  WINDOW(0) = OPEN("semihosted.txt", 4);
  WINDOW(0) = CALL(0x12, TEXT("true"));
  WINDOW(0) = CALL(0x0E, TEXT("semihosted.txt"));

  await_interrupt(1U << probe_level);
  WINDOW(0) = semihost(0x10, 0);
  WINDOW(0) = semihost(0x11, 0);
}

static void do_own_task(enum Task task) {
  switch (task) {
    case task_switch_tasks:
      switch_tasks();
      break;
    case task_semihost:
      use_semihosting();
      break;
    case task_exit_as_told:
      semihost(MAILBOX(1), MAILBOX(1) == sys_exit_extended ? (const void*)&MAILBOX(2)
                                                           : (const void*)MAILBOX(2));
      break;
    case task_store_to_nothing:
      REGISTER(NOTHING) = 0;
      break;
    case task_reset: {
      static volatile uint32_t from_image = 7;
      WINDOW(0) = from_image++ << 8 | ++MAILBOX(1);
      if (MAILBOX(2) == 0) {
        await_interrupt(1U << probe_level);
      }
      request_reset();
      break;
    }
    default:
      do_board_task(task);
  }
}
