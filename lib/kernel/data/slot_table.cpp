#include "orrery/data/slot_table.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/data/labelled_value.hpp"

namespace orrery {
namespace {

constexpr WarningKind out_of_range{
    "out_of_range", [](std::string_view name, const Evidence& evidence) {
      const auto [value, low, high] = evidence.numbers;
      const auto label = evidence.words[0];
      return fmt::format("{} is {}, outside its valid range of {} to {}", name,
                         label.empty() ? format_real(value) : labelled(label, format_real(value)),
                         format_real(low), format_real(high));
    }};

std::optional<ValidRange> range_of(const PortDefinition& port,
                                   const ParameterDefinition* definition) {
  std::optional<ValidRange> range;
  if (definition != nullptr && definition->valid_range) {
    const auto [low, high] = *definition->valid_range;
    const auto conversion =
        find_conversion({definition->unit}, {port.unit, port.unit_definition, port.is_difference})
            .value_or(UnitConversion());
    range = {conversion.apply(low), conversion.apply(high)};
  }
  if (port.direction == PortDirection::in &&
      (std::isfinite(port.low) || std::isfinite(port.high))) {
    const auto other = range.value_or(ValidRange{port.low, port.high});
    range = {std::max(port.low, other.low), std::min(port.high, other.high)};
  }
  return range;
}

}  // namespace

void Slot::check_range(const Value& value, Notices& notices) const noexcept {
  const auto number = number_of(value);
  if (range && number && !range->contains(*number)) {
    const auto* label = label_of(value, labels());
    notices.warn(out_of_range, definition != nullptr ? definition->name : port.name,
                 {.numbers = {*number, range->low, range->high},
                  .words = {label != nullptr ? std::string_view(*label) : ""}});
  }
}

std::size_t SlotTable::add(PortDefinition port, std::string model_id, const Srdb& srdb) {
  const auto* definition = srdb.find(port.name);
  const auto offset = static_cast<std::uint32_t>(words_.size());
  words_.resize(offset + width_of(port.type));
  stamps_.push_back(unwritten);
  const auto range = range_of(port, definition);
  slots_.push_back({std::move(port), std::move(model_id), definition, offset, range});
  return slots_.size() - 1;
}

void SlotTable::lend_labels(std::size_t index, const Labels& labels) {
  if (auto& slot = slots_[index]; slot.labels().empty()) {
    slot.port.labels = labels;
  }
}

Value SlotTable::value(std::size_t index) const noexcept {
  return decode(slots_[index].port.type, &words_[slots_[index].offset]);
}

ParameterEntry SlotTable::entry(std::size_t index) const noexcept {
  return {value(index), written_at(stamps_[index]), slots_[index].model_id};
}

void SlotTable::set(std::size_t index, const Value& value, SimTime t) noexcept {
  assert(type_of(value) == slots_[index].port.type);
  encode(value, &words_[slots_[index].offset]);
  stamps_[index] = t;
}

void SlotTable::transfer(StateArchive& archive, std::size_t count) {
  archive.block(std::as_writable_bytes(words().first(words_of_first(count))));
  archive.block(std::as_writable_bytes(stamps().first(count)));
}

}  // namespace orrery
