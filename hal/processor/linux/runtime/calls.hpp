// The program's system calls. The harmless ones go to the kernel. The others raise SIGSYS, and the
// handler serves them; one that has no service ends the run, so nothing differs in silence.
#pragma once

#include <utility>

#include "threads.hpp"

namespace orrery::hosted {

/// Numbers that Linux does not have, for the runtime's own traps. kernel.cpp has the first two too.
enum : long { call_after_clone = 500, call_of_new_thread, call_after_shortcut, call_to_begin };

struct Service {
  long (*call)(void (*function)(), const Arguments& arguments);
  void (*function)();
};

void add_service(long number, Service service);

/// `function` has the call's own parameters, as many as it needs, and returns as the kernel does.
template <class... Parameters>
void serve(long number, long (*function)(Parameters...)) {
  const auto call = [](void (*erased)(), const Arguments& arguments) {
    return [&]<std::size_t... index>(std::index_sequence<index...>) {
      return reinterpret_cast<long (*)(Parameters...)>(erased)(
          from_register<Parameters>(arguments[index])...);
    }
    (std::index_sequence_for<Parameters...>());
  };
  add_service(number, {call, reinterpret_cast<void (*)()>(function)});
}

/// The call that a signal handler has been given.
Call call_in(ucontext_t& context);

/// Has the kernel carry out the call that is being served, as the program made it.
long forward();

/// From here on, calls trap.
void install_filter();

// Each adds the services of its file.
void serve_clocks();
void serve_descriptors();
void serve_futexes();
void serve_host();
void serve_paths();
void serve_polls();
void serve_priorities();
void serve_queues();
void serve_signals();
void serve_sockets();
void serve_system_v();
void serve_threads();
void serve_timers();
void serve_transfers();

}  // namespace orrery::hosted
