#include "calls.hpp"

#include <cstddef>
#include <cstring>

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "failure.hpp"
#include "shortcuts.hpp"
#include "signals.hpp"

namespace orrery::hosted {
namespace {

/// They do not tell the time, wake no thread, and give the same in each run. A few can wait, as
/// flock does, and then the time-out names them.
constexpr auto harmless_calls = std::to_array<std::uint32_t>(
    {// Memory
     SYS_brk, SYS_mmap, SYS_mprotect, SYS_munmap, SYS_mremap, SYS_madvise, SYS_msync,
     SYS_memfd_create, SYS_shmget, SYS_shmat, SYS_shmdt,
     // Files
     SYS_lseek, SYS_pread64, SYS_pwrite64, SYS_preadv, SYS_pwritev, SYS_access, SYS_faccessat,
     SYS_faccessat2, SYS_getdents, SYS_getdents64, SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_rename,
     SYS_renameat, SYS_renameat2, SYS_mkdir, SYS_mkdirat, SYS_rmdir, SYS_link, SYS_linkat,
     SYS_unlink, SYS_unlinkat, SYS_symlink, SYS_symlinkat, SYS_readlink, SYS_readlinkat, SYS_chmod,
     SYS_fchmod, SYS_fchmodat, SYS_chown, SYS_fchown, SYS_fchownat, SYS_mknodat, SYS_umask,
     SYS_truncate, SYS_ftruncate, SYS_fallocate, SYS_fadvise64, SYS_fsync, SYS_fdatasync, SYS_flock,
     SYS_utimensat,
     // Descriptors that the kernel keeps
     SYS_pipe, SYS_pipe2, SYS_socketpair, SYS_eventfd, SYS_eventfd2, SYS_epoll_create,
     SYS_epoll_create1, SYS_msgget, SYS_semget,
     // The process
     SYS_rt_sigreturn, SYS_set_robust_list, SYS_arch_prctl, SYS_getuid, SYS_geteuid, SYS_getgid,
     SYS_getegid, SYS_getresuid, SYS_getresgid, SYS_sched_get_priority_max,
     SYS_sched_get_priority_min, SYS_rt_sigpending});

constexpr int trapped_by_filter = 1;  // SYS_SECCOMP, which glibc does not define.

std::array<Service, 512> services;

/// A shortcut's, while it returns through a trap.
struct {
  Call call;
  long result;
} unfinished;

/// These change the thread's registers or its signal mask, or never return.
bool needs_trap(long number) {
  return number == SYS_clone || number == SYS_rt_sigprocmask || number == SYS_exit ||
         number == SYS_exit_group || number >= call_after_clone;
}

long serve_call(Call& call) {
  auto& thread = *running;
  auto* const outer = std::exchange(thread.call, &call);
  thread.last_call = call.number < call_after_clone ? call.number : thread.last_call;
  if (call.number < 0 || call.number >= std::ssize(services) ||
      services[call.number].call == nullptr) {
    fail_as_uncovered("");
  }
  auto result = services[call.number].call(services[call.number].function, call.arguments);
  if (call.number != SYS_clone) {
    schedule();
  }
  if (result == restart) {
    result = is_restarted_after_signal() ? restart_always : -EINTR;
  }
  thread.call = outer;
  return result;
}

void finish_trap(ucontext_t& context, const Call& call, long result) {
  auto* registers = context.uc_mcontext.gregs;
  registers[REG_RAX] = result == restart_always ? call.number : result;
  registers[REG_RIP] -= result == restart_always ? syscall_size : 0;
  if (call.mask) {
    std::memcpy(&context.uc_sigmask, &*call.mask, sizeof *call.mask);
  }
}

void on_trap(int /*signal*/, siginfo_t* info, void* erased) {
  auto& context = *static_cast<ucontext_t*>(erased);
  auto call = call_in(context);
  if (info->si_code != trapped_by_filter) {
    explain_silence(context);
  } else if (call.number == call_of_new_thread) {
    begin_thread(context);
  } else if (call.number == call_after_shortcut) {
    finish_trap(context, unfinished.call, unfinished.result);
  } else {
    if (!needs_trap(call.number)) {
      add_shortcut(call.number, static_cast<const char*>(info->si_call_addr));
    }
    const auto result = serve_call(call);
    finish_trap(context, call, result);
  }
}

}  // namespace

/// For RAX, and how far back from the end of the SYSCALL the thread goes on.
struct ShortcutResult {
  long result;
  long back;
};

/// Signals are delivered as a trap returns, so a thread that has some ends its call by one.
extern "C" [[gnu::used]] ShortcutResult orrery_serve_shortcut(long number,
                                                              const Arguments* arguments) {
  Call call{number, *arguments};
  const auto result = serve_call(call);
  if (!call.holds_signals && result != restart_always) {
    return {result, 0};
  }
  unfinished = {call, result};
  return {call_after_shortcut, syscall_size};
}

void add_service(long number, Service service) {
  services[number] = service;
}

Call call_in(ucontext_t& context) {
  const auto* registers = context.uc_mcontext.gregs;
  Call call{.number = registers[REG_RAX],
            .arguments = {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                          registers[REG_R10], registers[REG_R8], registers[REG_R9]},
            .context = &context,
            .holds_signals = true};
  std::memcpy(&call.mask.emplace(), &context.uc_sigmask, sizeof *call.mask);
  return call;
}

long forward() {
  return orrery_gate(running->call->number, running->call->arguments.data());
}

void install_filter() {
  handle_itself(SIGSYS, on_trap);

  constexpr std::uint8_t size = harmless_calls.size() + 10;
  constexpr std::uint8_t allow = size - 2;
  constexpr std::uint8_t trap = size - 1;
  std::array<sock_filter, size> program{};
  std::uint8_t next = 0;
  const auto add = [&](std::uint16_t code, std::uint32_t value) {
    program[next++] = {code, 0, 0, value};
  };
  const auto load = [&](std::uint32_t offset) { add(BPF_LD | BPF_W | BPF_ABS, offset); };
  const auto jump_if = [&](std::uint32_t value, std::uint8_t to) {
    add(BPF_JMP | BPF_JEQ | BPF_K, value);
    program[next - 1].jt = to - next;
  };
  const auto trap_unless = [&](std::uint32_t value) {
    add(BPF_JMP | BPF_JEQ | BPF_K, value);
    program[next - 1].jf = trap - next;
  };
  load(offsetof(seccomp_data, arch));
  trap_unless(AUDIT_ARCH_X86_64);
  load(offsetof(seccomp_data, nr));
  for (const auto number : harmless_calls) {
    jump_if(number, allow);
  }
  const auto gate = reinterpret_cast<std::uintptr_t>(orrery_gate);
  load(offsetof(seccomp_data, instruction_pointer) + 4);
  trap_unless(static_cast<std::uint32_t>(gate >> 32U));
  load(offsetof(seccomp_data, instruction_pointer));
  add(BPF_ALU | BPF_AND | BPF_K, ~static_cast<std::uint32_t>(gate_size - 1));
  trap_unless(static_cast<std::uint32_t>(gate));
  add(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  add(BPF_RET | BPF_K, SECCOMP_RET_TRAP);

  const sock_fprog filter{size, program.data()};
  require(kernel(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1) == 0 &&
              kernel(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                     &filter) == 0,
          "this host does not allow a seccomp filter");
}

}  // namespace orrery::hosted
