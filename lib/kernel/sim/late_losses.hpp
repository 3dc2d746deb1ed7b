#pragma once

#include <memory>

#include "orrery/core/ring.hpp"
#include "orrery/sim/simulation.hpp"

namespace orrery {

/// The telecommands that are lost after their Uplink has been admitted, so that the Admission
/// could not tell. The scheduler thread writes it, and the one that serves clients reads `found`.
struct LateLosses {
  struct Loss {
    std::uint32_t number = 0;
    SimTime time{};
    std::string_view cause{};  ///< A literal.
  };

  /// For loading only.
  static LateLosses& add_to(Simulation& simulation) { return simulation.shared_by<LateLosses>({}); }

  /// Null if nothing in the run can lose one so.
  static std::shared_ptr<LateLosses> of(const Simulation& simulation) {
    const auto kept = simulation.shared_by_file.find({typeid(LateLosses), ""});
    return kept == simulation.shared_by_file.end()
               ? nullptr
               : std::static_pointer_cast<LateLosses>(kept->second);
  }

  std::uint32_t last_number = 0;  ///< That of the telecommand which has left last. The first has 1.
  Ring<Loss> found{32'768};
};

}  // namespace orrery
