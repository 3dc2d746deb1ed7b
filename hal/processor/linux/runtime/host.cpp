// What a program can learn of its host, made the same in each run.

#include <cstring>

#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "calls.hpp"
#include "failure.hpp"
#include "files.hpp"
#include "orrery/core/random.hpp"
#include "session.hpp"

namespace orrery::hosted {
namespace {

constinit RandomStream random_numbers;

long get_random(char* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size; done += sizeof(std::uint64_t)) {
    const auto number = random_numbers.next();
    std::memcpy(bytes + done, &number, std::min(sizeof number, size - done));
  }
  return static_cast<long>(size);
}

class RandomDevice final : public File {
 public:
  RandomDevice() : File(Kind::random) {}

  [[nodiscard]] bool is_readable() const override { return true; }
  long write(Transfer& transfer) override { return static_cast<long>(transfer.size()); }

  long read(Transfer& transfer) override {
    for (const auto& piece : transfer.pieces()) {
      get_random(static_cast<char*>(piece.iov_base), piece.iov_len);
    }
    return static_cast<long>(transfer.size());
  }
};

/// The C library has made its stack canary and its pointer guard from the kernel's random bytes.
/// They are left on the stack, where a variable that is never set would show them. Nothing has
/// used them yet.
void replace_first_random_bytes() {
  std::array<std::uint64_t, 2> words{random_numbers.next() << 8U, random_numbers.next()};
  std::memcpy(from_register<void*>(static_cast<long>(getauxval(AT_RANDOM))), &words, sizeof words);
  asm volatile("mov %0, %%fs:0x28; mov %1, %%fs:0x30" : : "r"(words[0]), "r"(words[1]));
}

long get_names(utsname* names) {
  const auto error = forward();
  if (error == 0) {
    std::ranges::copy(setup.host_name, names->nodename);
  }
  return error;
}

long get_load(struct sysinfo* load) {
  constexpr unsigned long memory = 4UL << 30U;
  *load = {
      .uptime = now / second, .totalram = memory, .freeram = memory / 2, .procs = 1, .mem_unit = 1};
  return 0;
}

/// Priorities and locked memory are only pretended, so they have no limit.
long change_limit(int /*process*/, int resource, const rlimit* wanted, rlimit* former) {
  if (resource != RLIMIT_RTPRIO && resource != RLIMIT_MEMLOCK && resource != RLIMIT_MSGQUEUE) {
    return kernel(SYS_prlimit64, 0, resource, wanted, former);
  }
  if (former != nullptr) {
    *former = {RLIM_INFINITY, RLIM_INFINITY};
  }
  return 0;
}

/// These would undo what makes it end with Orrery, keep time, or let it be debugged.
long control_process(int option) {
  const bool is_pretended = option == PR_SET_PDEATHSIG || option == PR_SET_TSC ||
                            option == PR_SET_DUMPABLE || option == PR_SET_PTRACER;
  if (option == PR_SET_SECCOMP) {
    fail_as_uncovered("to install a seccomp filter");
  }
  return is_pretended ? 0 : forward();
}

}  // namespace

File* random_device() {
  return create<RandomDevice>();
}

void serve_host() {
  random_numbers = RandomStream(setup.seed, "");
  replace_first_random_bytes();
  serve(SYS_getrandom, get_random);
  serve(SYS_prctl, control_process);
  serve(SYS_uname, get_names);
  serve(SYS_sysinfo, get_load);
  serve(SYS_prlimit64, change_limit);
  serve(
      SYS_gettid, +[]() -> long { return running->id; });
  serve(
      SYS_getppid, +[] { return 1L; });
  serve(
      SYS_getpriority, +[] { return 20L; });  // A niceness of 0.
  serve(
      SYS_wait4, +[]() -> long { return -ECHILD; });
  for (const long call : {SYS_getpid, SYS_getpgrp, SYS_getpgid, SYS_getsid, SYS_setsid}) {
    serve(
        call, +[]() -> long { return process_id; });
  }
  // These are granted, and do nothing.
  for (const long call :
       {SYS_mlock, SYS_mlock2, SYS_munlock, SYS_mlockall, SYS_munlockall, SYS_sched_setaffinity,
        SYS_setpriority, SYS_setpgid, SYS_getgroups, SYS_sync, SYS_syncfs}) {
    serve(
        call, +[] { return 0L; });
  }
  // Libraries take these for an older kernel, and use calls that are covered.
  for (const long call :
       {SYS_clone3, SYS_rseq, SYS_statx, SYS_openat2, SYS_membarrier, SYS_io_uring_setup,
        SYS_sendfile, SYS_copy_file_range, SYS_splice, SYS_capget, SYS_getxattr, SYS_lgetxattr,
        SYS_fgetxattr, SYS_listxattr, SYS_llistxattr, SYS_flistxattr}) {
    serve(
        call, +[]() -> long { return -ENOSYS; });
  }
}

}  // namespace orrery::hosted

/// In place of std::random_device::_M_getval(), which would ask the processor.
extern "C" [[gnu::visibility("default")]] unsigned next_random_number() asm(
    "_ZNSt13random_device9_M_getvalEv");

unsigned next_random_number() {
  return static_cast<unsigned>(orrery::hosted::random_numbers.next());
}
