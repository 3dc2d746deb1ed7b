#pragma once

#include <optional>
#include <span>
#include <vector>

#include "orrery/pus/packet.hpp"
#include "orrery/sim/simulation.hpp"

namespace orrery::obc {

/// The most parameters, structures or events that one packet can name.
inline constexpr std::size_t max_items = 64;

/// Ids, held in place.
class IdList {
 public:
  /// There are fewer than max_items so far.
  void add(std::uint16_t id) noexcept { ids_.at(size_++) = id; }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] auto begin() const noexcept { return ids_.begin(); }
  [[nodiscard]] auto end() const noexcept { return ids_.begin() + size_; }

  /// Reads a count, and that many ids.
  static pus::Verdict<IdList> take(pus::FieldReader& fields) noexcept;

 private:
  std::uint16_t size_ = 0;
  std::array<std::uint16_t, max_items> ids_{};
};

/// In a packet, a float is an IEEE double, an int has 64 bits, and a bool one byte.
void put_value(pus::Packet& packet, const Value& value) noexcept;
Value take_value(pus::FieldReader& fields, ValueType type) noexcept;

/// The on-board parameters: the ports, other than strings, to which the SRDB gives a parameter id.
/// It is fixed once loading ends, so any thread may look things up.
class Catalogue {
 public:
  struct Entry {
    std::uint16_t id;
    const ParameterDefinition* definition;
    ValueType type;
    std::optional<ParameterId> output;
    std::optional<CommandId> input;
  };

  /// Once all equipment is there.
  Result<> fill(Simulation& simulation);

  [[nodiscard]] std::span<const Entry> entries() const noexcept { return entries_; }

  /// Null if there is none.
  [[nodiscard]] const Entry* find(std::uint16_t id) const noexcept;
  [[nodiscard]] Result<const Entry*> find(std::string_view name) const;

  /// As of the last whole tick.
  [[nodiscard]] Value read(const Entry& entry) const noexcept;

  /// The command that sets it, if it may be set to that.
  [[nodiscard]] pus::Verdict<Command> prepare(const Entry& entry,
                                              const Value& value) const noexcept;

 private:
  const Simulation* simulation_ = nullptr;
  std::vector<Entry> entries_;  ///< By id.
};

}  // namespace orrery::obc
