#pragma once

#include "orrery/sim/participant.hpp"

namespace orrery {

/// Has some of the models run in other processes, each of which is a Lane. It is opened when they
/// have started, and closed when they have been torn down. It throws Interruption when it has lost
/// touch with them.
class Delegate : public Participant {
 public:
  /// Before the stores are saved: brings what the models have written since their last step.
  virtual void fetch_ports() = 0;

  /// After the stores have been restored.
  virtual void send_ports() = 0;
};

}  // namespace orrery
