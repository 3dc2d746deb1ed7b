#pragma once

#include <string>
#include <vector>

#include "orrery/config/documents.hpp"
#include "orrery/sim/simulation.hpp"

namespace orrery {

/// Reads the parts of a scenario that name the equipment's ports.
class Connections {
 public:
  /// The ports of `missing` equipment are unknown. Its own mistake is enough, so a name that may be
  /// one of them is passed over.
  Connections(Simulation& simulation, const Mistakes& mistakes, std::vector<std::string> missing)
      : simulation_(simulation), mistakes_(mistakes), missing_(std::move(missing)) {}

  /// A mapping with `connections`, or the paths of files that hold one.
  void read_wiring(const Node& node, Documents& documents);

  void read_commands(const Node& list);
  void read_faults(const Node& list);

  [[nodiscard]] std::optional<std::string> port_name(const Node& node) const;

 private:
  void read_connections(const Node& node);

  Simulation& simulation_;
  const Mistakes& mistakes_;
  std::vector<std::string> missing_;
};

}  // namespace orrery
