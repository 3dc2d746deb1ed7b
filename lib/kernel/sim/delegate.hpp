#pragma once

#include "orrery/sim/participant.hpp"
#include "orrery/sim/tick.hpp"

namespace orrery {

class CostMeter;

/// Has some of the models stepped elsewhere, while the master steps the rest. It is opened when
/// they have started, and closed when they have been torn down. It throws Interruption when it has
/// lost touch with them.
class Delegate : public Participant {
 public:
  /// Sends the inputs of the models that are due.
  virtual void publish_tick(const Tick& tick) = 0;

  /// Brings their outputs. `meter` may be null.
  virtual void wait_for_ready(CostMeter* meter) = 0;

  /// Before the stores are saved: brings what the models have written since their last step.
  virtual void fetch_ports() = 0;

  /// After the stores have been restored.
  virtual void send_ports() = 0;
};

}  // namespace orrery
