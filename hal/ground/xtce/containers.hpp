#pragma once

#include <map>

#include "orrery/xtce/draft.hpp"

namespace orrery::xtce {

/// The containers of a ContainerSet or a CommandContainerSet. One that commands use as well as
/// telemetry is in the database twice, once for each direction.
class Containers {
 public:
  explicit Containers(Draft& draft) : draft_(draft) {}

  void define(Element definition);
  [[nodiscard]] const Names& names() const { return names_; }

  // First, all are declared, so that it is known which parameters the packets have.

  /// Gives it an id, and those that it refers to.
  mission::ContainerId declare(Element definition, mission::Direction direction);
  /// For the CommandContainer of a MetaCommand.
  void declare_entries(Element definition, Command& command);
  void declare_the_rest();

  // Then they are read.

  void read_all();
  /// The criteria, the entries and the CRC of a container, which may be that of a command.
  void read(Element definition, mission::ContainerId id, const Scope& scope);

  void note_included_crcs();

 private:
  void declare_entries(Element definition, mission::Direction direction, Command* command);
  void read_restriction(Element restriction, mission::Container& container, const Scope& scope);
  void read_binary_encoding(Element encoding, mission::ContainerId id, const Scope& scope);
  void find_crc_field(mission::ContainerId id);

  struct Declared {
    Element definition;
    mission::ContainerId id;
    mission::Direction direction;
  };

  Draft& draft_;
  Names names_{"container"};
  std::map<std::pair<const void*, mission::Direction>, mission::ContainerId> ids_;
  std::deque<Declared> declared_;
  std::vector<std::pair<Element, mission::ContainerId>> included_;
  std::set<mission::ContainerId> bases_;
  std::set<mission::ParameterId> crc_fields_;
};

}  // namespace orrery::xtce
