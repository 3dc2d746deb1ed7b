#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "orrery/core/notices.hpp"
#include "orrery/core/state_archive.hpp"
#include "orrery/core/time.hpp"
#include "orrery/data/port.hpp"
#include "orrery/data/srdb.hpp"
#include "orrery/data/units.hpp"

namespace orrery {

/// The place of one port in a store. Fixed once loading ends, so any thread may look at it.
struct Slot {
  PortDefinition port;
  std::string model_id;
  const ParameterDefinition* definition;  ///< Null if the SRDB does not know the name.
  std::uint32_t offset;                   ///< Of its first word.
  /// In the port's unit: what the SRDB allows, and for an IN port what its model does too.
  std::optional<ValidRange> range;

  /// `EQUIPMENT.PORT`
  [[nodiscard]] std::string qualified_name() const { return model_id + '.' + port.name; }

  /// The port's own unit, or else the SRDB's.
  [[nodiscard]] const std::string& unit() const {
    return port.unit.empty() && definition != nullptr ? definition->unit : port.unit;
  }

  /// The SRDB's, or else the port's own.
  [[nodiscard]] const Labels& labels() const {
    return definition != nullptr && !definition->labels.empty() ? definition->labels : port.labels;
  }

  [[nodiscard]] UnitOfMeasure measure() const {
    return {unit(), port.unit_definition, port.is_difference};
  }

  /// Warns of `out_of_range` if `value` is outside the range.
  void check_range(const Value& value, Notices& notices) const noexcept;
};

struct ParameterEntry {
  Value value;
  std::optional<SimTime> t;  ///< When it was last written. Nothing for an initial value.
  std::string_view model_id;
};

/// What both stores are made of: values in one flat array, with the time each was written.
class SlotTable {
 public:
  /// The stamp of a slot that still holds its initial value.
  static constexpr SimTime unwritten = SimTime::min();

  /// Moves the words, so no pointer to them survives it.
  std::size_t add(PortDefinition port, std::string model_id, const Srdb& srdb);

  /// For loading only. A port without labels gets these, such as those of the field that carries
  /// it.
  void lend_labels(std::size_t index, const Labels& labels);

  [[nodiscard]] std::size_t size() const noexcept { return stamps_.size(); }
  [[nodiscard]] const Slot& operator[](std::size_t index) const noexcept { return slots_[index]; }
  [[nodiscard]] auto begin() const { return slots_.begin(); }
  [[nodiscard]] auto end() const { return slots_.end(); }

  [[nodiscard]] std::span<Word> words() noexcept { return words_; }
  [[nodiscard]] std::span<const Word> words() const noexcept { return words_; }
  [[nodiscard]] std::span<SimTime> stamps() noexcept { return stamps_; }
  [[nodiscard]] std::span<const SimTime> stamps() const noexcept { return stamps_; }

  [[nodiscard]] Value value(std::size_t index) const noexcept;
  [[nodiscard]] ParameterEntry entry(std::size_t index) const noexcept;

  /// `value` has the slot's type.
  void set(std::size_t index, const Value& value, SimTime t) noexcept;

  /// How many words the first `count` slots take.
  [[nodiscard]] std::size_t words_of_first(std::size_t count) const noexcept {
    return count < size() ? slots_[count].offset : words_.size();
  }

  /// Of the first `count` slots.
  void transfer(StateArchive& archive, std::size_t count);

 private:
  std::deque<Slot> slots_;  // Warnings and indexes point at the names, so slots never move.
  std::vector<Word> words_;
  std::vector<SimTime> stamps_;
};

inline std::optional<SimTime> written_at(SimTime stamp) noexcept {
  return stamp == SlotTable::unwritten ? std::nullopt : std::optional(stamp);
}

}  // namespace orrery
