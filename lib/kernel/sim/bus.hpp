#pragma once

#include <vector>

#include "orrery/sim/fault_table.hpp"
#include "orrery/sim/model_adapter.hpp"

namespace orrery {

/// How much of one frame's time its messages take.
struct FrameLoad {
  std::string name;
  Duration length;
  std::size_t messages;
  Duration busy;   ///< When every terminal answers.
  Duration worst;  ///< When every message fails, and is retried.
};

/// A model that carries other models' values as traffic, and takes faults. It steps after the
/// equipment, and its frames are events.
class Bus : public ModelAdapter, public FaultSite {
 public:
  using ModelAdapter::ModelAdapter;

  /// The tick at `t` is about to run: delivers the traffic that has ended by then.
  virtual void before_tick(SimTime t) = 0;

  /// Fixed once loading ends.
  [[nodiscard]] virtual std::vector<FrameLoad> frame_loads() const = 0;
};

}  // namespace orrery
