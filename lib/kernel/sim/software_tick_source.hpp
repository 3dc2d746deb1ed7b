#pragma once

#include "orrery/sim/tick_source.hpp"

namespace orrery {

/// Runs flat out: every instant is due at once.
class SoftwareTickSource final : public TickSource {
 public:
  std::optional<Release> await(SimTime /*instant*/) noexcept override { return Release{}; }

  Attempt<> set_speed(double /*factor*/, SimTime /*now*/) noexcept override {
    return refusal("this run goes flat out and has no speed; set bench.tick to realtime");
  }
};

}  // namespace orrery
