// The ways in which a program fails. Each tells Orrery the thread, and where it stands.
#pragma once

#include <csignal>
#include <string_view>

namespace orrery::hosted {

/// The call that is being served cannot be. `detail` may be empty, or follows its name.
[[noreturn]] void fail_as_uncovered(std::string_view detail);

[[noreturn]] void fail_by_signal(const siginfo_t& info);

void on_fatal_signal(int signal, siginfo_t* info, void* context);

/// Orrery has waited in vain, and asks by a SIGSYS of its own. That may come to any thread.
void explain_silence(const ucontext_t& context);

}  // namespace orrery::hosted
