#include "failure.hpp"

#include <algorithm>

#include <sys/prctl.h>
#include <sys/uio.h>
#include <unwind.h>

#include "calls.hpp"
#include "session.hpp"
#include "signals.hpp"

// The linker defines these: the runtime's own code lies between them.
extern "C" const char __ehdr_start, etext;  // NOLINT(readability-identifier-naming)

namespace orrery::hosted {
namespace {

Failure failure;
bool is_unwinding = false;
bool has_left_handler = false;

const char* next_instruction(const ucontext_t& context) {
  return from_register<const char*>(context.uc_mcontext.gregs[REG_RIP]);
}

bool is_runtime(const char* code) {
  return &__ehdr_start <= code && code < &etext;
}

/// The runtime's own frames are left out, and so are the returns from its handlers.
_Unwind_Reason_Code note_frame(_Unwind_Context* frame, void* /*context*/) {
  int is_interrupted = 0;
  const auto address = _Unwind_GetIPInfo(frame, &is_interrupted);
  const bool is_own = is_runtime(from_register<const char*>(static_cast<long>(address)));
  has_left_handler = is_interrupted != 0 || (has_left_handler && !is_own);
  if (has_left_handler && !is_own && address != 0) {
    failure.frames[failure.frame_count++] = is_interrupted != 0 ? address : address - 1;
  }
  return failure.frame_count < failure.frames.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/// A stack that has been overwritten makes the unwinder crash, and then this is called again.
[[noreturn]] void fail(Failure::Cause cause, long number, const void* address = nullptr) {
  if (!std::exchange(is_unwinding, true)) {
    failure.cause = cause;
    failure.number = static_cast<std::int32_t>(number);
    failure.address = to_register(address);
    failure.thread_number = running->id - process_id + 1;
    kernel(SYS_prctl, PR_GET_NAME, failure.thread_name.data());
    _Unwind_Backtrace(note_frame, nullptr);
    // The kernel has not seen these, so a debugger has not stopped yet. Without one, SIGTRAP comes.
    if (cause == Failure::Cause::uncovered ||
        (cause == Failure::Cause::signal && number == SIGABRT)) {
      asm volatile("int3");
    }
  }
  report_end({.kind = message_failed}, bytes_of(failure));
}

/// RDTSC and RDTSCP raise SIGSEGV, as start.cpp has asked. The counter runs at 1 GHz.
bool emulate_time_stamp(const siginfo_t& info, ucontext_t& context) {
  if (info.si_signo != SIGSEGV || info.si_code != SI_KERNEL) {
    return false;
  }
  std::array<char, 3> bytes{};
  const iovec own{bytes.data(), bytes.size()};
  const iovec code{const_cast<char*>(next_instruction(context)), bytes.size()};
  kernel(SYS_process_vm_readv, running->host_id, &own, 1, &code, 1, 0);
  const std::string_view instruction(bytes.data(), bytes.size());
  const bool gives_processor = instruction == "\x0F\x01\xF9";
  if (!gives_processor && !instruction.starts_with("\x0F\x31")) {
    return false;
  }
  auto* registers = context.uc_mcontext.gregs;
  registers[REG_RAX] = now & UINT32_MAX;
  registers[REG_RDX] = now >> 32U;
  registers[REG_RCX] = gives_processor ? 0 : registers[REG_RCX];
  registers[REG_RIP] += gives_processor ? 3 : 2;
  auto call = call_in(context);
  auto* const outer = std::exchange(running->call, &call);
  spend();
  running->call = outer;
  return true;
}

}  // namespace

void fail_as_uncovered(std::string_view detail) {
  std::copy_n(detail.data(), std::min(detail.size(), failure.detail.size() - 1),
              failure.detail.data());
  fail(Failure::Cause::uncovered, running->last_call);
}

void fail_by_signal(const siginfo_t& info) {
  const bool is_about_memory = info.si_signo == SIGSEGV || info.si_signo == SIGBUS;
  failure.has_address = is_about_memory && info.si_code > 0 && info.si_code != SI_KERNEL;
  fail(Failure::Cause::signal, info.si_signo, info.si_addr);
}

void on_fatal_signal(int signal, siginfo_t* info, void* context) {
  if (is_unwinding || !(emulate_time_stamp(*info, *static_cast<ucontext_t*>(context)) ||
                        pass_to_program(signal, info, context))) {
    fail_by_signal(*info);
  }
}

/// With SA_RESTART, the kernel has set a thread that waited back to its system call, whose
/// instruction has left the address after it in RCX.
void explain_silence(const ucontext_t& context) {
  if (kernel(SYS_gettid) != running->host_id) {
    kernel(SYS_tkill, running->host_id, SIGSYS);
  } else if (const auto* registers = context.uc_mcontext.gregs;
             registers[REG_RCX] == registers[REG_RIP] + syscall_size) {
    fail(Failure::Cause::waits, registers[REG_RAX]);
  } else {
    fail(Failure::Cause::spins, running->last_call);
  }
}

}  // namespace orrery::hosted
