#pragma once

#include "orrery/core/state_archive.hpp"
#include "orrery/mission/database.hpp"

namespace orrery::mission {

/// Gives `visit` each comparison, however deep it lies.
void for_each_comparison(const Criteria& criteria, const auto& visit) {
  for (const auto& comparison : criteria.comparisons) {
    visit(comparison);
  }
  for (const auto& part : criteria.parts) {
    for_each_comparison(part, visit);
  }
}

void for_each_reference(const Criteria& criteria, const auto& visit) {
  for_each_comparison(criteria, [&](const Comparison& comparison) {
    visit(comparison.left);
    if (const auto* right = std::get_if<Reference>(&comparison.right)) {
      visit(*right);
    }
  });
}

inline bool has_bytes(const Parameter& parameter) noexcept {
  return parameter.kind == Parameter::Kind::text || parameter.kind == Parameter::Kind::blob;
}

/// Context 0 is the usual encoding, and those of the parameter count from 1.
inline const Encoding& encoding_in(const Parameter& parameter, std::size_t context) noexcept {
  return context == 0 ? parameter.encoding : parameter.contexts[context - 1].encoding;
}

/// The value of those bits. Nothing if it has a flaw, or the calibration does not reach them.
std::optional<Number> value_in(const Parameter& parameter, std::size_t context,
                               std::uint64_t raw) noexcept;

/// The values that those raw values have, by a calibration that rises or falls.
Range values_of(const Encoding& encoding, Range raw);

/// Whether a value of that encoding, or a raw value, is in the range. One that only its rounding
/// keeps from an end is at that end.
bool is_within(const Range& range, const Encoding& encoding, bool is_raw, Number value) noexcept;

/// Whether those bits are in one of its valid ranges, or it has none.
bool is_in_range(const Parameter& parameter, const Encoding& encoding, std::uint64_t raw) noexcept;

/// The texts of those labels that its valid ranges allow.
std::vector<std::string> valid_labels_of(const Parameter& parameter);

/// The only bits for which it has that value, if it is as simple as that.
std::optional<std::uint64_t> only_bits_for(const Parameter& parameter, bool is_raw,
                                           const Datum& value);

/// The latest values of the parameters that criteria, sizes and counts refer to.
class Values {
 public:
  /// The place of a parameter that is watched.
  enum class Slot : std::uint32_t { none = UINT32_MAX };

  explicit Values(const Database& database);

  // These allocate.

  /// Until it is set, it has its initial value.
  Slot watch(ParameterId parameter);
  /// Returns the number of comparisons.
  std::size_t watch(const Criteria& criteria);
  /// So many calls of set() can be undone. No more come between two calls of keep().
  void reserve(std::size_t changes) { changes_.resize(changes); }

  [[nodiscard]] const std::vector<ParameterId>& watched() const noexcept { return watched_; }
  [[nodiscard]] Slot slot_of(ParameterId id) const noexcept { return slots_[index_of(id)]; }

  /// `raw` is a number's bits, or the digest of a text or a blob.
  void set(Slot slot, std::uint64_t raw, std::uint32_t context = 0) noexcept {
    auto& cell = cells_[index_of(slot)];
    changes_[change_count_++] = {cell, slot};
    cell = {raw, context, 1};
  }

  /// While nothing is left to undo.
  void set_for_good(Slot slot, std::uint64_t raw) noexcept { cells_[index_of(slot)] = {raw, 0, 1}; }

  /// Texts and blobs are only compared for equality, so this stands for one of any length.
  static std::uint64_t digest_of(std::string_view bytes) noexcept;

  [[nodiscard]] std::size_t mark() const noexcept { return change_count_; }
  void undo(std::size_t mark) noexcept {
    for (; change_count_ > mark; --change_count_) {
      const auto& change = changes_[change_count_ - 1];
      cells_[index_of(change.slot)] = change.before;
    }
  }
  void keep() noexcept { change_count_ = 0; }

  [[nodiscard]] std::optional<std::uint64_t> bits_of(Slot slot) const noexcept {
    const auto& cell = cells_[index_of(slot)];
    return cell.is_known != 0 ? std::optional(cell.raw) : std::nullopt;
  }

  /// `if_unknown` is what a comparison gives when a parameter of it has no value.
  [[nodiscard]] bool hold(const Criteria& criteria, bool if_unknown = false) const noexcept;
  [[nodiscard]] bool is_valid(const Parameter& parameter) const noexcept;

  /// Nothing if its parameter has no value. It is kept far from overflow.
  [[nodiscard]] std::optional<std::int64_t> of(const Amount& amount) const noexcept {
    return amount.value ? of_dynamic(amount) : std::clamp(amount.constant, -far, far);
  }

  [[nodiscard]] std::uint32_t context_of(const Parameter& parameter) const noexcept;

  /// Nothing is left to undo.
  void transfer(StateArchive& archive);

 private:
  static constexpr std::int64_t far = std::int64_t{1} << 32U;

  struct Cell {
    std::uint64_t raw = 0;
    std::uint32_t context = 0;
    std::uint32_t is_known = 0;

    /// An `is_known` for a value that no packet has had.
    static constexpr std::uint32_t initial = 2;
  };

  struct Change {
    Cell before;
    Slot slot;
  };

  [[nodiscard]] std::optional<Number> number_of(Reference reference) const noexcept;
  [[nodiscard]] std::optional<std::partial_ordering> order_of(
      const Comparison& comparison) const noexcept;
  [[nodiscard]] std::optional<std::int64_t> of_dynamic(const Amount& amount) const noexcept;

  const Database& database_;
  std::vector<Slot> slots_;  ///< By parameter.
  std::vector<ParameterId> watched_;
  std::vector<Cell> cells_;
  std::vector<Change> changes_;
  std::size_t change_count_ = 0;
};

}  // namespace orrery::mission
