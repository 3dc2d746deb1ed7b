#pragma once

#include <optional>
#include <span>
#include <vector>

#include "orrery/obc/value_field.hpp"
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

/// The on-board parameters: the ports, other than strings, to which the SRDB gives a parameter id.
/// Each belongs to the application process of its APID, and the OBC's own process reaches them all.
/// It is fixed once loading ends, so any thread may look things up.
class Catalogue {
 public:
  struct Entry {
    std::uint16_t id;
    std::uint16_t apid;
    const ParameterDefinition* definition;
    ValueField field;
    std::optional<ParameterId> output;
    std::optional<CommandId> input;

    [[nodiscard]] bool is_settable() const noexcept {
      return input && definition->classification == Classification::tc;
    }
    /// The SRDB gives it to TM(20,2), so it is not for housekeeping.
    [[nodiscard]] bool is_on_request_only() const noexcept;
  };

  explicit Catalogue(std::uint16_t own_apid) : own_apid_(own_apid) {}

  /// Once all equipment is there.
  Result<> fill(Simulation& simulation);

  [[nodiscard]] std::span<const Entry> entries() const noexcept { return entries_; }

  /// The OBC's own and the parameters', in ascending order.
  [[nodiscard]] std::span<const std::uint16_t> apids() const noexcept { return apids_; }
  [[nodiscard]] std::uint16_t own_apid() const noexcept { return own_apid_; }

  /// Whether a request to the first APID may name what belongs to the second.
  [[nodiscard]] bool reaches(std::uint16_t apid, std::uint16_t owner) const noexcept {
    return apid == own_apid_ || apid == owner;
  }

  /// Null if that APID reaches none.
  [[nodiscard]] const Entry* find(std::uint16_t id, std::uint16_t apid) const noexcept;
  [[nodiscard]] Result<const Entry*> find(std::string_view name) const;

  [[nodiscard]] const Slot& slot(const Entry& entry) const noexcept;

  /// Its value as of the last whole tick.
  void put(const Entry& entry, pus::Packet& packet) const noexcept;

  /// The command that sets it, if it may be set to that.
  [[nodiscard]] pus::Verdict<Command> prepare(const Entry& entry,
                                              const Value& value) const noexcept;

 private:
  Simulation* simulation_ = nullptr;
  std::uint16_t own_apid_;
  std::vector<std::uint16_t> apids_;
  std::vector<Entry> entries_;  ///< By id.
};

}  // namespace orrery::obc
