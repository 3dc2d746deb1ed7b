#pragma once

#include "orrery/xtce/containers.hpp"

namespace orrery::xtce {

/// Each MetaCommand becomes one container, with the entries of its CommandContainer.
class Commands {
 public:
  Commands(Draft& draft, Containers& containers) : draft_(draft), containers_(containers) {}

  // In this order.

  void define(Element definition);
  /// Follows each BaseMetaCommand.
  void find_bases();
  [[nodiscard]] const std::deque<Command>& all() const { return commands_; }
  void declare_containers();
  void read_all();

 private:
  struct Assignment {
    const Variable* argument;
    mission::Comparison equality;
  };

  std::optional<mission::ContainerId> base_container_of(const Command& command);
  void read(const Command& command);
  void apply_assignments(const Command& command);

  Draft& draft_;
  Containers& containers_;
  std::deque<Command> commands_;
  Names names_{"command"};
  Names own_containers_{"container"};  ///< Those inside commands.
  std::unordered_map<const Command*, std::vector<Assignment>> assignments_;
};

}  // namespace orrery::xtce
