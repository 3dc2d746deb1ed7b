#pragma once

#include <optional>
#include <span>

#include "orrery/core/fixed_text.hpp"

struct seccomp_notif;

// Which system calls would reach a device or the network.
namespace orrery {

/// By libseccomp's numbers.
std::span<const int> calls_that_may_reach_outside();

/// What such a call of another thread or process would reach; nothing if it stays inside. It does
/// not allocate.
std::optional<FixedText> outside_target_of(const seccomp_notif& call);

}  // namespace orrery
