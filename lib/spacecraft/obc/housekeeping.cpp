#include "orrery/obc/housekeeping.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace orrery::obc {
namespace {

Duration take_interval(pus::FieldReader& fields) {
  return std::chrono::milliseconds(fields.take<std::uint32_t>());
}

}  // namespace

Result<> Housekeeping::define(const HousekeepingSettings& settings, SimTime start) {
  const auto refuse = [&](std::string_view why) {
    return failure(fmt::format("housekeeping {}: {}", settings.id, why));
  };
  if (find(settings.id) != size_) {
    return refuse("that id is already in use");
  }
  if (size_ == max_structures) {
    return refuse(fmt::format("there can be at most {} structures", max_structures));
  }
  if (settings.every <= Duration::zero()) {
    return refuse("the interval must be more than zero");
  }
  if (settings.parameters.empty() || settings.parameters.size() > max_items) {
    return refuse(fmt::format("a structure has 1 to {} parameters", max_items));
  }
  Structure structure{settings.id, settings.every, {}, start};
  for (const auto& name : settings.parameters) {
    const auto entry = catalogue_.find(name);
    if (!entry) {
      return refuse(entry.error().message);
    }
    structure.parameters.add((*entry)->id);
  }
  structures_[size_++] = structure;
  return {};
}

void Housekeeping::report_due(SimTime now) noexcept {
  for (auto& structure : std::span(structures_).first(size_)) {
    if (structure.due <= now) {
      report(structure, 0);
      structure.due = after(now - (now - structure.due) % structure.every, structure.every);
    }
  }
}

pus::Verdict<> Housekeeping::check(pus::MessageType type, pus::Bytes data) const noexcept {
  using enum pus::MessageType;
  if (type == create_housekeeping) {
    return read_structure(data).map([](const Structure& /*structure*/) {});
  }
  pus::FieldReader fields(data);
  const std::size_t count = fields.take<std::uint8_t>();
  const std::size_t item_size = type == set_housekeeping_interval ? 6 : 2;
  if (count == 0 || count > max_structures || fields.rest().size() != count * item_size) {
    return pus::rejection(pus::Failure::bad_data);
  }
  while (!fields.fitted()) {
    const auto index = find(fields.take<std::uint16_t>());
    if (index == size_) {
      return pus::rejection(pus::Failure::unknown_id);
    }
    if (type == delete_housekeeping && structures_[index].due != never) {
      return pus::rejection(pus::Failure::still_enabled);
    }
    if (type == set_housekeeping_interval && take_interval(fields) == Duration::zero()) {
      return pus::rejection(pus::Failure::out_of_range);
    }
  }
  return {};
}

void Housekeeping::execute(const pus::Message<pus::TelecommandHeader>& request,
                           SimTime now) noexcept {
  using enum pus::MessageType;
  const auto type = request.header.type;
  if (type == create_housekeeping) {
    const auto structure = *read_structure(request.data);
    structures_[size_++] = structure;
    return;
  }
  for (pus::FieldReader fields(request.data.subspan(1)); !fields.fitted();) {
    const auto index = find(fields.take<std::uint16_t>());
    if (index == size_) {
      continue;  // It was named twice, and has been deleted.
    }
    auto& structure = structures_[index];
    if (type == delete_housekeeping) {
      std::shift_left(structures_.begin() + index, structures_.begin() + size_--, 1);
    } else if (type == enable_housekeeping) {
      structure.due = structure.due == never ? now : structure.due;
    } else if (type == disable_housekeeping) {
      structure.due = never;
    } else if (type == set_housekeeping_interval) {
      structure.every = take_interval(fields);
      structure.due = structure.due == never ? never : after(now, structure.every);
    } else {
      report(structure, request.header.source);
    }
  }
}

pus::Verdict<Housekeeping::Structure> Housekeeping::read_structure(pus::Bytes data) const noexcept {
  pus::FieldReader fields(data);
  const auto id = fields.take<std::uint16_t>();
  const auto every = take_interval(fields);
  const auto parameters = IdList::take(fields);
  const auto super_commutated_sets = fields.take<std::uint8_t>();
  if (!parameters || super_commutated_sets != 0 || !fields.fitted()) {
    return pus::rejection(pus::Failure::bad_data);
  }
  if (every == Duration::zero()) {
    return pus::rejection(pus::Failure::out_of_range);
  }
  if (!std::ranges::all_of(*parameters, [&](auto each) { return catalogue_.find(each); })) {
    return pus::rejection(pus::Failure::unknown_id);
  }
  if (find(id) != size_) {
    return pus::rejection(pus::Failure::id_in_use);
  }
  if (size_ == max_structures) {
    return pus::rejection(pus::Failure::no_room);
  }
  return Structure{id, every, *parameters};
}

std::size_t Housekeeping::find(std::uint16_t id) const noexcept {
  const auto defined = std::span(structures_).first(size_);
  return std::ranges::find(defined, id, &Structure::id) - defined.begin();
}

void Housekeeping::report(const Structure& structure, std::uint16_t destination) noexcept {
  outbox_.send(pus::MessageType::housekeeping, destination, [&](Report& report) {
    report.layout = structure.parameters;
    report.packet.put(structure.id);
    for (const auto id : structure.parameters) {
      put_value(report.packet, catalogue_.read(*catalogue_.find(id)));
    }
  });
}

}  // namespace orrery::obc
