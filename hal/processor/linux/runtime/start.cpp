// The dynamic linker runs this before the constructors of all other libraries, the C library's too.

#include <cstring>

#include <sys/prctl.h>

#include "calls.hpp"
#include "clocks.hpp"
#include "session.hpp"
#include "shortcuts.hpp"

namespace orrery::hosted {
namespace {

[[gnu::noinline]] void take_over() {
  open_session();
  begin_first_thread();
  divert_vdso();
  find_c_library();
  // Until the descriptors are taken, a refusal can be written to the standard error.
  for (auto* serve_part :
       {serve_clocks, serve_futexes, serve_host, serve_paths, serve_polls, serve_priorities,
        serve_queues, serve_signals, serve_sockets, serve_system_v, serve_threads, serve_timers,
        serve_transfers, install_filter, serve_descriptors}) {
    serve_part();
  }
  kernel(SYS_prctl, PR_SET_TSC, PR_TSC_SIGSEGV);
  kernel(SYS_prctl, PR_SET_PTRACER, PR_SET_PTRACER_ANY);  // For a debugger.
  serve(call_to_begin, report_ready);
}

/// What loading has left there differs from run to run.
[[gnu::noinline]] void wipe_stack() {
  std::array<char, std::size_t{64} << 10U> below;
  explicit_bzero(below.data(), below.size());
}

/// The program is never to see where Orrery stops it, even in a register that it has not set. So
/// Orrery is first asked in a trap, which restores them all.
[[gnu::constructor]] void start() {
  take_over();
  wipe_stack();
  long call = call_to_begin;
  asm volatile("syscall" : "+a"(call) : : "rcx", "r11", "memory");
}

}  // namespace
}  // namespace orrery::hosted
