/* Asks the debugger, which Orrery stands in for, to print or to exit. Cortex-M3 and RISC-V only. */
#pragma once

#include <stdint.h>

enum { sys_write0 = 0x04, sys_exit_extended = 0x20, stopped_by_application_exit = 0x20026 };

static inline uintptr_t semihost(uintptr_t operation, const void* argument) {
#ifdef __arm__
  register uintptr_t result __asm__("r0") = operation;
  register const void* block __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xAB" : "+r"(result) : "r"(block) : "memory");
#else
  register uintptr_t result __asm__("a0") = operation;
  register const void* block __asm__("a1") = argument;
  __asm__ volatile(
      ".balign 16; .option push; .option norvc\n"
      "slli zero, zero, 31; ebreak; srai zero, zero, 7\n"
      ".option pop"
      : "+r"(result)
      : "r"(block)
      : "memory");
#endif
  return result;
}

static inline _Noreturn void semihosted_exit(int status) {
  const uint32_t block[] = {stopped_by_application_exit, (uint32_t)status};
  for (;;) {
    semihost(sys_exit_extended, block);
  }
}
