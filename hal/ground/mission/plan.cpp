#include "orrery/mission/plan.hpp"

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/mission/survey.hpp"

namespace orrery::mission {
namespace {

bool is_fixed(const Database& database, const Step& step) {
  const auto& entry = *step.entry;
  if (!entry.condition.empty() || entry.offset.value || entry.gap.value ||
      (entry.count && entry.count->value) || entry.origin == Entry::Origin::packet_end) {
    return false;
  }
  if (const auto* id = std::get_if<ParameterId>(&entry.what)) {
    const auto& parameter = database[*id];
    const auto& extent = parameter.extent;
    return has_bytes(parameter) ? extent.bits && !extent.bits->value && extent.prefix_bits == 0
                                : parameter.contexts.empty();
  }
  return step.parts != nullptr && step.parts->is_fixed;
}

}  // namespace

const Block& Plan::add(ContainerId container) {
  if (!containers_.contains(container)) {
    const auto& block = add(database_[container].entries);
    containers_[container] = &block;
  }
  return *containers_[container];
}

Block& Plan::add(const std::vector<Entry>& entries) {
  auto& block = blocks_.emplace_back();
  for (const auto& entry : entries) {
    Step step{.entry = &entry, .cost = 1 + values_.watch(entry.condition)};
    watch(entry.offset);
    watch(entry.gap);
    std::size_t values = 0;
    if (const auto* parameter = std::get_if<ParameterId>(&entry.what)) {
      step.cost += watch(database_[*parameter]);
      values = 1;
    } else if (const auto* part = std::get_if<ContainerId>(&entry.what)) {
      step.parts = &add(*part);
    } else if (const auto* group = std::get_if<Entry::Group>(&entry.what)) {
      step.parts = &add(*group);
    }
    values = step.parts != nullptr ? step.parts->most_values : values;
    block.has_constant |= step.parts != nullptr
                              ? step.parts->has_constant
                              : std::holds_alternative<Entry::Constant>(entry.what);
    block.is_fixed &= is_fixed(database_, step);
    if (entry.count) {
      watch(*entry.count);
      const auto most = entry.count->value ? INT32_MAX : entry.count->constant;
      values *= static_cast<std::size_t>(std::clamp<std::int64_t>(most, 0, INT32_MAX));
    }
    block.most_values = std::min(block.most_values + values, max_values);
    (closes_packet(entry) ? block.closing : block.steps).push_back(std::move(step));
  }
  return block;
}

/// Returns the comparisons that choose its calibration.
std::size_t Plan::watch(const Parameter& parameter) {
  if (parameter.extent.bits) {
    watch(*parameter.extent.bits);
  }
  values_.watch(parameter.validity);
  for (const auto& limit : parameter.limits) {
    values_.watch(limit.context);
  }
  std::size_t comparisons = 0;
  for (const auto& context : parameter.contexts) {
    comparisons += values_.watch(context.criteria);
  }
  return comparisons;
}

void Plan::watch(const Amount& amount) {
  if (amount.value && !lacks_.contains(amount.value->parameter)) {
    const auto& parameter = database_[amount.value->parameter];
    values_.watch(amount.value->parameter);
    lacks_[amount.value->parameter] = {
        parameter.place, fmt::format("a size, a count or a place depends on {}, which has no value",
                                     quoted(parameter.name))};
  }
}

void Plan::find_runs() {
  for (auto& block : blocks_) {
    for (std::size_t index = 0; index < block.steps.size();) {
      auto& run = block.steps[index].run = run_from(std::span(block.steps).subspan(index));
      index += run ? run->readings.size() : 1;
    }
  }
}

/// Null if the first step cannot begin one.
std::unique_ptr<Run> Plan::run_from(std::span<const Step> steps) const {
  const auto origin = steps.front().entry->origin;
  std::vector<BitField> places;
  std::vector<Reading> readings;
  std::vector<Run::Watched> watched;
  std::int64_t next = 0;
  std::int64_t end = 0;
  for (const auto& step : steps) {
    const auto& entry = *step.entry;
    const auto* id = std::get_if<ParameterId>(&entry.what);
    const bool follows = entry.origin == Entry::Origin::previous_entry;
    if (id == nullptr || has_bytes(database_[*id]) || !database_[*id].contexts.empty() ||
        entry.count || !entry.condition.empty() || entry.offset.value ||
        (!follows && entry.origin != origin) || origin == Entry::Origin::packet_end) {
      break;
    }
    const auto& parameter = database_[*id];
    const auto start = (follows ? next : 0) + *values_.of(entry.offset);
    const BitField place{static_cast<std::size_t>(start), parameter.encoding.width,
                         parameter.order};
    if (place.start > 8 * Database::max_packet_size || !BitLanes::can_hold(place)) {
      break;
    }
    if (const auto slot = values_.slot_of(*id); slot != Values::Slot::none) {
      watched.push_back({places.size(), slot});
    }
    places.push_back(place);
    readings.push_back({.parameter = *id,
                        .start = static_cast<std::uint32_t>(start),
                        .raw = 0,
                        .form = Reading::form_of(parameter)});
    next = start + place.width;
    end = std::max(end, next);
  }
  if (places.empty()) {
    return nullptr;
  }
  return std::make_unique<Run>(Run{BitLanes(places, static_cast<std::size_t>(end + 7) / 8),
                                   std::move(readings), std::move(watched), origin, next, end});
}

}  // namespace orrery::mission
