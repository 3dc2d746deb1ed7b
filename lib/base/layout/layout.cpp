#include "orrery/layout/layout.hpp"

#include <fmt/core.h>

namespace orrery {
namespace {

using Ranges = decltype(LayoutField::Condition::ranges);

bool meet(const Ranges& ranges, std::uint64_t least, std::uint64_t most) noexcept {
  return std::ranges::any_of(
      ranges, [&](const auto& range) { return range.first <= most && least <= range.second; });
}

Result<> check_field(const std::vector<LayoutField>& fields, std::size_t index) {
  const auto& field = fields[index];
  const auto is_earlier_integer = [&](std::size_t other) {
    return other < index && !fields[other].encoding.is_float() && fields[other].count == 1 &&
           !fields[other].counted_by;
  };
  if (field.condition && !is_earlier_integer(field.condition->multiplexer)) {
    return failure("a multiplexer is one integer, and comes before the fields that it chooses");
  }
  if (field.counted_by && !is_earlier_integer(*field.counted_by)) {
    return failure("a count is one integer, and comes before its array");
  }
  if (field.count == 0 || field.count > 8 * Layout::max_size) {
    return failure(fmt::format("an array has 1 to {} items", 8 * Layout::max_size));
  }
  if (field.counted_by && fields[*field.counted_by].constant > field.count) {
    return failure("its count is a constant, and is more than the items that it can have");
  }
  return field.encoding.check().and_then([&] {
    return field.constant > field.encoding.mask()
               ? failure(fmt::format("its constant does not fit in {} bits", field.encoding.width))
               : Result<>();
  });
}

/// The bits of each byte that a field with a place of its own takes.
std::map<std::size_t, unsigned> bits_taken(const LayoutField& field, std::size_t start) {
  std::map<std::size_t, unsigned> taken;
  for (auto bit = start; bit < start + field.count * field.encoding.width; ++bit) {
    taken[bit / 8] |= field.order == std::endian::little ? 1U << bit % 8 : 0x80U >> bit % 8;
  }
  return taken;
}

}  // namespace

const std::string* LayoutField::label_of(std::uint64_t raw) const noexcept {
  if (labels.empty()) {
    return nullptr;
  }
  const auto number = encoding.raw_number(raw);
  const auto [whole, fits] = integer_of(number);
  const auto found = labels.find(whole);
  return fits && real_of(whole) == real_of(number) && found != labels.end() ? &found->second
                                                                            : nullptr;
}

tl::expected<Layout, Layout::Flaw> Layout::compile(std::vector<LayoutField> fields,
                                                   std::size_t least_size) {
  Layout layout;
  layout.least_size_ = layout.most_size_ = least_size;
  std::size_t end = 0;  // The latest at which the next field can start.
  for (std::size_t index = 0; index < fields.size(); ++index) {
    const auto& field = fields[index];
    if (const auto checked = check_field(fields, index); !checked) {
      return tl::unexpected(Flaw{index, checked.error().message});
    }
    const auto own_end =
        std::min(field.start.value_or(end), 8 * max_size) + field.count * field.encoding.width;
    if (own_end > 8 * max_size) {
      return tl::unexpected(Flaw{index, fmt::format("a message has at most {} bytes", max_size)});
    }
    end = field.condition || field.counted_by ? std::max(end, own_end) : own_end;
    layout.most_size_ = std::max(layout.most_size_, (own_end + 7) / 8);
    layout.cells_.push_back(layout.cells_.back() + field.count);
  }
  layout.fields_ = std::move(fields);
  layout.lanes_ = layout.find_lanes();
  return layout;
}

std::optional<BitLanes> Layout::find_lanes() const {
  std::vector<BitField> places;
  std::size_t next = 0;
  for (const auto& field : fields_) {
    if (field.condition || field.counted_by || field.constant) {
      return std::nullopt;
    }
    next = field.start.value_or(next);
    for (std::size_t item = 0; item < field.count; ++item, next += field.encoding.width) {
      places.push_back({next, field.encoding.width, field.order});
    }
  }
  return std::ranges::all_of(places, BitLanes::can_hold)
             ? std::optional(BitLanes(places, most_size_))
             : std::nullopt;
}

bool Layout::is_chosen(const LayoutField& field, std::span<const Cell> cells) const noexcept {
  if (!field.condition) {
    return true;
  }
  const auto& [raw, is_present] = cells[cells_[field.condition->multiplexer]];
  return is_present && meet(field.condition->ranges, raw, raw);
}

std::size_t Layout::items_in(const LayoutField& field, std::span<const Cell> cells) const noexcept {
  if (!is_chosen(field, cells)) {
    return 0;
  }
  if (field.counted_by) {
    const auto& [raw, is_present] = cells[cells_[*field.counted_by]];
    return is_present ? raw : 0;
  }
  return field.count;
}

Layout::Unpacked Layout::unpack(std::string_view bytes, std::span<Cell> cells) const noexcept {
  using Outcome = Unpacked::Outcome;
  auto* cell = cells.data();
  if (lanes_ && bytes.size() >= most_size_) {
    lanes_->unpack(bytes, [&](std::uint64_t raw) { *cell++ = {raw, true}; });
    return {Outcome::whole, most_size_};
  }
  std::size_t next = 0;
  auto end = 8 * least_size_;
  for (const auto& field : fields_) {
    const auto items = items_in(field, cells);
    if (items > field.count) {
      return {Outcome::other, 0};
    }
    next = items > 0 ? field.start.value_or(next) : next;
    for (std::size_t item = 0; item < field.count; ++item, ++cell) {
      const BitField place{next, field.encoding.width, field.order};
      next = item < items ? place.end() : next;
      cell->is_present = item < items && next <= 8 * bytes.size();
      cell->raw = cell->is_present ? place.get(bytes) : 0;
      if (cell->is_present && cell->raw != field.constant.value_or(cell->raw)) {
        return {Outcome::other, 0};
      }
    }
    end = std::max(end, next);
  }
  const auto size = (end + 7) / 8;
  return {size <= bytes.size() ? Outcome::whole : Outcome::too_short, size};
}

/// Gives each multiplexer and each count the value that it will have in the bytes.
void Layout::settle(std::span<Cell> cells) const noexcept {
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    const auto& field = fields_[index];
    auto& first = cells[cells_[index]];
    first = {field.constant.value_or(first.raw) & field.encoding.mask(), is_chosen(field, cells)};
    if (field.counted_by && first.is_present) {
      auto& count = cells[cells_[*field.counted_by]].raw;
      count = std::min<std::uint64_t>(count, field.count);
    }
  }
}

std::size_t Layout::pack(std::span<Cell> cells, std::span<char> bytes) const noexcept {
  auto* cell = cells.data();
  if (lanes_) {
    lanes_->pack(bytes, [&] {
      cell->is_present = true;
      return cell++->raw;
    });
    return most_size_;
  }
  std::ranges::fill(bytes.first(most_size_), 0);
  settle(cells);
  std::size_t next = 0;
  auto end = 8 * least_size_;
  for (const auto& field : fields_) {
    const auto items = items_in(field, cells);
    next = items > 0 ? field.start.value_or(next) : next;
    for (std::size_t item = 0; item < field.count; ++item, ++cell) {
      *cell = {field.constant.value_or(cell->raw), item < items};
      if (cell->is_present) {
        BitField{next, field.encoding.width, field.order}.put(cell->raw, bytes);
        next += field.encoding.width;
      }
    }
    end = std::max(end, next);
  }
  return (end + 7) / 8;
}

/// Whether some multiplexer above both chooses them by values that do not meet.
bool Layout::exclude_each_other(std::size_t one, std::size_t other) const {
  const auto above = [this](const LayoutField::Condition& condition) {
    return &fields_[condition.multiplexer].condition;
  };
  for (const auto* a = &fields_[one].condition; *a; a = above(**a)) {
    for (const auto* b = &fields_[other].condition; *b; b = above(**b)) {
      const auto is_shared = [&](auto range) {
        return meet((*b)->ranges, range.first, range.second);
      };
      if ((*a)->multiplexer == (*b)->multiplexer && std::ranges::none_of((*a)->ranges, is_shared)) {
        return true;
      }
    }
  }
  return false;
}

std::optional<std::pair<std::size_t, std::size_t>> Layout::find_overlap() const {
  std::multimap<std::size_t, std::pair<std::size_t, unsigned>> users;  // Of each byte.
  std::optional<std::size_t> next = 0;  // Not known after a field that may be missing.
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    const auto& field = fields_[index];
    const auto start = field.start ? field.start : next;
    next.reset();
    if (!start) {
      continue;
    }
    for (const auto& [byte, bits] : bits_taken(field, *start)) {
      for (auto [user, end] = users.equal_range(byte); user != end; ++user) {
        if ((user->second.second & bits) != 0 && !exclude_each_other(user->second.first, index)) {
          return std::pair(user->second.first, index);
        }
      }
      users.emplace(byte, std::pair(index, bits));
    }
    if (!field.condition && !field.counted_by) {
      next = *start + field.count * field.encoding.width;
    }
  }
  return std::nullopt;
}

}  // namespace orrery
