#include "orrery/obc/housekeeping.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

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
  Structure structure{settings.id, 0, settings.every, {}, start};
  for (const auto& name : settings.parameters) {
    const auto found = catalogue_.find(name);
    if (!found) {
      return refuse(found.error().message);
    }
    const auto& entry = **found;
    if (entry.is_on_request_only()) {
      return refuse(fmt::format(
          "the SRDB gives {} to service (20,2); write (3,25) there to have it in housekeeping",
          quoted(name)));
    }
    const bool is_shared = structure.parameters.size() == 0 || structure.apid == entry.apid;
    structure.apid = is_shared ? entry.apid : catalogue_.own_apid();
    structure.parameters.add(entry.id);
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

void Housekeeping::serve(Request& request, SimTime now) noexcept {
  using enum pus::MessageType;
  if (request.type() == create_housekeeping) {
    if (const auto structure = read_structure(request); request.start(structure)) {
      structures_[size_++] = *structure;
    }
    return;
  }
  pus::FieldReader fields(request.data());
  const std::size_t count = fields.take<std::uint8_t>();
  const std::size_t item_size = request.type() == set_housekeeping_interval ? 6 : 2;
  if (count == 0 || count > max_structures || fields.rest().size() != count * item_size) {
    return request.refuse(pus::Failure::bad_data);
  }
  while (!fields.is_at_end()) {
    instruct(request, fields, now);
  }
}

void Housekeeping::instruct(Request& request, pus::FieldReader& fields, SimTime now) noexcept {
  using enum pus::MessageType;
  const auto type = request.type();
  const auto index = find(fields.take<std::uint16_t>());
  const auto every = type == set_housekeeping_interval ? take_interval(fields) : Duration();
  if (index == size_ || !catalogue_.reaches(request.reply().apid, structures_[index].apid)) {
    return request.refuse(pus::Failure::unknown_id);
  }
  auto& structure = structures_[index];
  const bool is_enabled = structure.due != never;
  if (type == delete_housekeeping && is_enabled) {
    return request.refuse(pus::Failure::still_enabled);
  }
  if (type == set_housekeeping_interval && every == Duration::zero()) {
    return request.refuse(pus::Failure::out_of_range);
  }
  request.start();
  if (type == delete_housekeeping) {
    std::shift_left(structures_.begin() + index, structures_.begin() + size_--, 1);
  } else if (type == enable_housekeeping) {
    structure.due = is_enabled ? structure.due : now;
  } else if (type == disable_housekeeping) {
    structure.due = never;
  } else if (type == set_housekeeping_interval) {
    structure.every = every;
    structure.due = is_enabled ? after(now, every) : never;
  } else {
    report(structure, request.reply().destination);
  }
}

pus::Verdict<Housekeeping::Structure> Housekeeping::read_structure(
    const Request& request) const noexcept {
  pus::FieldReader fields(request.data());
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
  const auto apid = request.reply().apid;
  for (const auto parameter : *parameters) {
    const auto* entry = catalogue_.find(parameter, apid);
    if (entry == nullptr) {
      return pus::rejection(pus::Failure::unknown_id);
    }
    if (entry->is_on_request_only()) {
      return pus::rejection(pus::Failure::not_reportable);
    }
    if (std::ranges::count(*parameters, parameter) > 1) {
      return pus::rejection(pus::Failure::id_in_use);
    }
  }
  if (find(id) != size_) {
    return pus::rejection(pus::Failure::id_in_use);
  }
  if (size_ == max_structures) {
    return pus::rejection(pus::Failure::no_room);
  }
  return Structure{id, apid, every, *parameters};
}

/// A structure had padding where it now has its APID.
void Housekeeping::restore_version_1(StateArchive& archive) {
  transfer(archive);
  for (auto& structure : structures_) {
    structure.apid = catalogue_.own_apid();
  }
}

std::size_t Housekeeping::find(std::uint16_t id) const noexcept {
  const auto defined = structures();
  return std::ranges::find(defined, id, &Structure::id) - defined.begin();
}

void Housekeeping::report(const Structure& structure, std::uint16_t destination) noexcept {
  outbox_.send(pus::MessageType::housekeeping, {structure.apid, destination}, [&](Report& report) {
    report.layout = structure.parameters;
    report.packet.put(structure.id);
    for (const auto id : structure.parameters) {
      catalogue_.put(*catalogue_.find(id, structure.apid), report.packet);
    }
  });
}

}  // namespace orrery::obc
