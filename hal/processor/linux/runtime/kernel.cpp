#include "kernel.hpp"

#include <cstdarg>
#include <cstring>
#include <ctime>

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

// A thread cannot be cloned inside a signal handler, so the handler returns to orrery_clone with
// the program's registers. Both threads then trap again, by a number that Linux does not have, and
// the new one has its signal stack by then. See thread_calls.cpp.
asm(R"(
  .text
  .balign 128
  .globl orrery_gate, orrery_clone
  .hidden orrery_gate, orrery_clone
  .type orrery_gate, @function
orrery_gate:
  .cfi_startproc
  mov %rdi, %rax
  mov 0(%rsi), %rdi
  mov 16(%rsi), %rdx
  mov 24(%rsi), %r10
  mov 32(%rsi), %r8
  mov 40(%rsi), %r9
  mov 8(%rsi), %rsi
  syscall
  ret
  .cfi_endproc
  .size orrery_gate, . - orrery_gate

orrery_clone:
  syscall
  test %rax, %rax
  jnz 1f
  lea orrery_new_stack(%rip), %rdi
  xor %esi, %esi
  mov $131, %eax # sigaltstack
  syscall
  mov $501, %eax
  jmp 2f
1:
  mov %rax, orrery_clone_result(%rip)
  mov $500, %eax
  jmp 2f
  .balign 128
2:
  syscall
)");

namespace orrery::hosted {

void* allocate(std::size_t size) {
  const auto address =
      kernel(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return address < 0 ? nullptr : from_register<void*>(address);
}

void release(void* memory, std::size_t size) {
  kernel(SYS_munmap, memory, size);
}

void require(bool holds, const char* otherwise) {
  if (!holds) {
    kernel(SYS_write, STDERR_FILENO, otherwise, std::strlen(otherwise));
    kernel(SYS_exit_group, 1);
  }
}

}  // namespace orrery::hosted

/// The table of an abstract class names this, which the C++ library would have.
extern "C" void __cxa_pure_virtual() {  // NOLINT(readability-identifier-naming)
  __builtin_trap();
}

// protocol.h calls these three, and means the host's. They are not exported.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

long syscall(long number, ...) noexcept {
  orrery::hosted::Arguments arguments{};
  va_list list;
  va_start(list, number);
  for (auto& argument : arguments) {
    argument = va_arg(list, long);
  }
  va_end(list);
  return orrery_gate(number, arguments.data());
}

int clock_gettime(clockid_t clock, timespec* time) noexcept {
  return static_cast<int>(orrery::hosted::kernel(SYS_clock_gettime, clock, time));
}

int sched_getcpu() noexcept {
  int cpu = 0;
  orrery::hosted::kernel(SYS_getcpu, &cpu);
  return cpu;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
