#pragma once

#include "orrery/core/result.hpp"
#include "orrery/sim/tick.hpp"

namespace orrery {

class CostMeter;

/// Has some of the models stepped elsewhere, while the master steps the rest. It throws
/// Interruption when it has lost touch with them.
class Delegate {
 public:
  virtual ~Delegate() = default;

  /// All models have started, and the first tick is next.
  virtual void prepare() = 0;

  /// Sends the inputs of the models that are due.
  virtual void publish_tick(const Tick& tick) = 0;

  /// Brings their outputs. `meter` may be null.
  virtual void wait_for_ready(CostMeter* meter) = 0;

  /// Called now and then while standing by.
  virtual Result<> check_health() = 0;

  /// The models have been torn down: lets go of their hosts. The first error is returned.
  virtual Result<> teardown() = 0;

  /// Before the stores are saved: brings what the models have written since their last step.
  virtual void fetch_ports() = 0;

  /// After the stores have been restored.
  virtual void send_ports() = 0;
};

}  // namespace orrery
