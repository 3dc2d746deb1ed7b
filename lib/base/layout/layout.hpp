#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "orrery/layout/bit_field.hpp"
#include "orrery/layout/bit_lanes.hpp"
#include "orrery/layout/encoding.hpp"

namespace orrery {

/// One number of a message, or an array of them.
struct LayoutField {
  /// The field is there only if an earlier one, the multiplexer, has a raw value in these ranges.
  struct Condition {
    std::size_t multiplexer;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;  ///< With both ends.
  };

  std::string name;
  Encoding encoding{};
  std::endian order = std::endian::big;
  /// As in a BitField. Without one, it follows the last field that is there.
  std::optional<std::size_t> start{};
  std::string unit{};
  std::map<std::int64_t, std::string> labels{};  ///< By raw number.
  std::optional<std::uint64_t> constant{};       ///< The raw value that every such message has.
  std::optional<Condition> condition{};
  /// The items of an array; or the most that it can have, if it is counted.
  std::size_t count = 1;
  std::optional<std::size_t> counted_by{};  ///< The earlier field that says how many there are.

  /// Null if that raw value has none.
  [[nodiscard]] const std::string* label_of(std::uint64_t raw) const noexcept;
};

/// The fields of one kind of message. Once compiled, it unpacks and packs without allocating.
class Layout {
 public:
  static constexpr std::size_t max_size = 65'536;

  /// One field, or one item of an array. The caller keeps cell_count() of them.
  struct Cell {
    std::uint64_t raw = 0;
    bool is_present = false;
  };

  struct Flaw {
    std::size_t field;
    std::string message;
  };

  struct Unpacked {
    enum class Outcome : std::uint8_t {
      whole,
      too_short,  ///< The fields that the bytes hold are present.
      other,      ///< A constant or a count shows that it is another message.
    };

    Outcome outcome;
    std::size_t size;  ///< That the message has, if it is whole. There may be more bytes.
  };

  /// A message is filled up to `least_size` bytes, which is at most `max_size`.
  static tl::expected<Layout, Flaw> compile(std::vector<LayoutField> fields,
                                            std::size_t least_size = 0);

  [[nodiscard]] const std::vector<LayoutField>& fields() const noexcept { return fields_; }
  [[nodiscard]] std::size_t first_cell(std::size_t field) const noexcept { return cells_[field]; }
  [[nodiscard]] std::size_t cell_count() const noexcept { return cells_.back(); }

  /// No message is longer.
  [[nodiscard]] std::size_t most_size() const noexcept { return most_size_; }

  /// The first two fields that are there together and share a bit. They can be unpacked, but not
  /// both be packed.
  [[nodiscard]] std::optional<std::pair<std::size_t, std::size_t>> find_overlap() const;

  Unpacked unpack(std::string_view bytes, std::span<Cell> cells) const noexcept;

  /// Sets the constants, marks the cells that are present, and returns the size. There is room for
  /// most_size() bytes. Bits that no field has are zero, and a count that is too high is lowered.
  std::size_t pack(std::span<Cell> cells, std::span<char> bytes) const noexcept;

 private:
  Layout() = default;

  [[nodiscard]] std::optional<BitLanes> find_lanes() const;
  [[nodiscard]] bool is_chosen(const LayoutField& field,
                               std::span<const Cell> cells) const noexcept;
  [[nodiscard]] std::size_t items_in(const LayoutField& field,
                                     std::span<const Cell> cells) const noexcept;
  void settle(std::span<Cell> cells) const noexcept;
  [[nodiscard]] bool exclude_each_other(std::size_t one, std::size_t other) const;

  std::vector<LayoutField> fields_;
  std::vector<std::size_t> cells_{0};  ///< The first of each field, and then their number.
  std::optional<BitLanes> lanes_;      ///< For each cell, if the bytes have no say in the layout.
  std::size_t least_size_ = 0;
  std::size_t most_size_ = 0;
};

}  // namespace orrery
