#include "calls.hpp"

#include <cstddef>

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "failure.hpp"
#include "signals.hpp"

namespace orrery::hosted {
namespace {

/// They do not tell the time, wake no thread, and give the same in each run. A few can wait, as
/// flock does, and then the time-out names them.
constexpr std::array<std::uint32_t, 78> harmless_calls{
    // Memory
    SYS_brk, SYS_mmap, SYS_mprotect, SYS_munmap, SYS_mremap, SYS_madvise, SYS_msync,
    SYS_memfd_create, SYS_shmget, SYS_shmat, SYS_shmdt, SYS_shmctl,
    // Files
    SYS_lseek, SYS_pread64, SYS_pwrite64, SYS_preadv, SYS_pwritev, SYS_access, SYS_faccessat,
    SYS_faccessat2, SYS_getdents, SYS_getdents64, SYS_getcwd, SYS_chdir, SYS_fchdir, SYS_rename,
    SYS_renameat, SYS_renameat2, SYS_mkdir, SYS_mkdirat, SYS_rmdir, SYS_link, SYS_linkat,
    SYS_unlink, SYS_unlinkat, SYS_symlink, SYS_symlinkat, SYS_readlink, SYS_readlinkat, SYS_chmod,
    SYS_fchmod, SYS_fchmodat, SYS_chown, SYS_fchown, SYS_fchownat, SYS_mknodat, SYS_umask,
    SYS_truncate, SYS_ftruncate, SYS_fallocate, SYS_fadvise64, SYS_fsync, SYS_fdatasync,
    SYS_flock, SYS_utimensat,
    // Descriptors that the kernel keeps
    SYS_pipe, SYS_pipe2, SYS_socketpair, SYS_eventfd, SYS_eventfd2, SYS_signalfd4, SYS_epoll_create,
    SYS_epoll_create1, SYS_msgget, SYS_semget,
    // The process
    SYS_rt_sigreturn, SYS_set_robust_list, SYS_arch_prctl, SYS_prctl, SYS_getuid, SYS_geteuid,
    SYS_getgid, SYS_getegid, SYS_getresuid, SYS_getresgid, SYS_sched_get_priority_max,
    SYS_sched_get_priority_min, SYS_rt_sigpending};

constexpr int trapped_by_filter = 1;  // SYS_SECCOMP, which glibc does not define.
constexpr long syscall_instruction_size = 2;

std::array<Service, 512> services;

Arguments arguments_of(const ucontext_t& context) {
  const auto* registers = context.uc_mcontext.gregs;
  return {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
          registers[REG_R10], registers[REG_R8],  registers[REG_R9]};
}

long call_service(long number, const ucontext_t& context) {
  if (number < 0 || number >= std::ssize(services) || services[number].call == nullptr) {
    fail_as_uncovered("");
  }
  return services[number].call(services[number].function, arguments_of(context));
}

void on_trap(int /*signal*/, siginfo_t* info, void* erased) {
  auto& context = *static_cast<ucontext_t*>(erased);
  if (info->si_code != trapped_by_filter) {
    return explain_silence(context);
  }
  const long number = info->si_syscall;
  if (number == call_of_new_thread) {
    return begin_thread(context);
  }
  auto& thread = *running;
  auto* const outer = std::exchange(thread.context, &context);
  thread.call = number;
  auto result = call_service(number, context);
  auto* registers = context.uc_mcontext.gregs;
  if (result == restart_always || (result == restart && is_restarted_after_signal())) {
    result = number;
    registers[REG_RIP] -= syscall_instruction_size;
  }
  registers[REG_RAX] = result == restart ? -EINTR : result;
  if (number != SYS_clone) {
    schedule();
  }
  thread.context = outer;
}

}  // namespace

void add_service(long number, Service service) {
  services[number] = service;
}

long forward() {
  return orrery_gate(running->call, arguments_of(*running->context).data());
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
