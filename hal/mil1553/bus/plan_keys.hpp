#pragma once

#include "orrery/bus/bus_plan.hpp"
#include "orrery/config/node.hpp"
#include "orrery/sim/assembly.hpp"

namespace orrery::mil1553 {

/// Reads one entry of `buses`, and remembers where each part of its plan was written.
class PlanKeys {
 public:
  explicit PlanKeys(Node entry) : entry_(std::move(entry)), frames_(entry_) {}

  /// A mapping or a message with a mistake in it is left out.
  BusPlan read(Mapping& keys, std::string id);

  /// Records a flaw of that plan as a mistake at its place.
  void report(const Flaw& found, const PortNameReader& port_name) const;

 private:
  FramePlan read_frames(const Node& node);
  [[nodiscard]] const Node& part_of(const Flaw& found) const;

  Node entry_;
  Node frames_;
  std::vector<Node> mappings_;
  std::vector<Node> messages_;
  bool has_left_out_mappings_ = false;
  bool has_left_out_messages_ = false;
};

}  // namespace orrery::mil1553
