#include "orrery/obc/packet_services.hpp"

#include <algorithm>

namespace orrery::obc {
namespace {

using pus::Failure;
using pus::MessageType;

/// The ids of a request that is nothing but a list of them. If it is not, it is refused.
IdList ids_in(Request& request) {
  pus::FieldReader fields(request.data());
  const auto ids = IdList::take(fields);
  if (!ids || !fields.fitted()) {
    request.refuse(Failure::bad_data);
    return {};
  }
  return *ids;
}

}  // namespace

Result<> PacketServices::bind(const std::vector<HousekeepingSettings>& structures) {
  auto bound = catalogue_.fill(simulation_);
  for (const auto& structure : structures) {
    bound = bound.and_then(
        [&] { return housekeeping_.define(structure, simulation_.settings.start_time); });
  }
  return bound;
}

bool PacketServices::receive(pus::Bytes packet) noexcept {
  const bool has_room = inbox_.room() > 0;
  if (has_room) {
    inbox_.append() = pus::Packet().put(packet);
  }
  return has_room;
}

PacketServices::Tally PacketServices::step(SimTime now) noexcept {
  Tally tally;
  for (; !inbox_.empty() && tally.executed + tally.rejected < max_requests_per_step; inbox_.pop()) {
    ++(serve(inbox_.front().bytes(), now) ? tally.executed : tally.rejected);
  }
  housekeeping_.report_due(now);
  return tally;
}

void PacketServices::raise(Event event, std::uint16_t detail) noexcept {
  const auto index = index_of(event);
  if (!is_event_disabled_[index]) {
    outbox_.send(event_kinds[index].report, {apid(), 0}, [&](Report& report) {
      report.packet.put(static_cast<std::uint16_t>(index + 1)).put(detail);
    });
  }
}

bool PacketServices::serve(pus::Bytes packet, SimTime now) noexcept {
  const auto read = pus::read_telecommand(packet);
  const auto message = read.value_or(pus::Message<pus::TelecommandHeader>{{.apid = apid()}, {}});
  Request request(message, pus::request_id(packet),
                  hosts(message.header.apid) ? message.header.apid : apid(), outbox_);
  if (!request.accept(read ? accept(message.header) : pus::rejection(read.error()))) {
    return false;
  }
  execute(request, now);
  return request.complete();
}

bool PacketServices::hosts(std::uint16_t process) const noexcept {
  return std::ranges::binary_search(catalogue_.apids(), process);
}

pus::Verdict<> PacketServices::accept(const pus::TelecommandHeader& header) const noexcept {
  if (!hosts(header.apid)) {
    return pus::rejection(Failure::illegal_apid);
  }
  const auto service = pus::service_of(header.type);
  if (service == pus::service_of(MessageType::enable_events) && header.apid != apid()) {
    return pus::rejection(Failure::unknown_service);
  }
  if (std::ranges::count(pus::request_kinds, header.type, &pus::MessageKind::type) == 0) {
    const bool is_provided = std::ranges::any_of(
        pus::report_kinds, [&](const auto& kind) { return pus::service_of(kind.type) == service; });
    return pus::rejection(is_provided ? Failure::unknown_subtype : Failure::unknown_service);
  }
  return {};
}

void PacketServices::execute(Request& request, SimTime now) noexcept {
  switch (request.type()) {
    case MessageType::are_you_alive:
      return test_connection(request);
    case MessageType::enable_events:
    case MessageType::disable_events:
      return switch_events(request);
    case MessageType::report_parameters:
      return report_parameters(request);
    case MessageType::set_parameters:
      return set_parameters(request, now);
    default:
      return housekeeping_.serve(request, now);
  }
}

void PacketServices::test_connection(Request& request) noexcept {
  if (!request.data().empty()) {
    return request.refuse(Failure::bad_data);
  }
  request.start();
  outbox_.send(MessageType::alive, request.reply(), [](Report& /*report*/) {});
}

void PacketServices::switch_events(Request& request) noexcept {
  for (const auto id : ids_in(request)) {
    if (id >= 1 && id <= event_kinds.size()) {
      request.start();
      is_event_disabled_[id - 1] = request.type() == MessageType::disable_events;
    } else {
      request.refuse(Failure::unknown_id);
    }
  }
}

void PacketServices::report_parameters(Request& request) noexcept {
  IdList known;
  for (const auto id : ids_in(request)) {
    if (catalogue_.find(id, request.reply().apid) != nullptr) {
      request.start();
      known.add(id);
    } else {
      request.refuse(Failure::unknown_id);
    }
  }
  if (request.has_started()) {
    outbox_.send(MessageType::parameters, request.reply(), [&](Report& report) {
      report.packet.put(static_cast<std::uint8_t>(known.size()));
      for (const auto id : known) {
        catalogue_.put(*catalogue_.find(id, apid()), report.packet.put(id));
      }
    });
  }
}

template <class Visit>
bool PacketServices::for_each_setting(const Request& request, Visit visit) const noexcept {
  pus::FieldReader fields(request.data());
  const std::size_t count = fields.take<std::uint8_t>();
  fields.require(count > 0 && count <= max_items);
  for (std::size_t index = 0; index < count && !fields.failed(); ++index) {
    const auto* entry = catalogue_.find(fields.take<std::uint16_t>(), apid());
    visit(entry, entry != nullptr ? entry->field.take(fields) : std::nullopt);
    if (entry == nullptr) {
      return !fields.failed();
    }
  }
  return fields.fitted();
}

void PacketServices::set_parameters(Request& request, SimTime now) noexcept {
  if (!for_each_setting(request, [](const auto* /*entry*/, const auto& /*value*/) {})) {
    return request.refuse(Failure::bad_data);
  }
  for_each_setting(request, [&](const Catalogue::Entry* entry, const std::optional<Value>& value) {
    if (entry == nullptr || !catalogue_.reaches(request.reply().apid, entry->apid)) {
      return request.refuse(Failure::unknown_id);
    }
    const auto command =
        value ? catalogue_.prepare(*entry, *value) : pus::rejection(Failure::out_of_range);
    // By way of the schedule, which fires when all have stepped. So every model sees the value at
    // its next step, wherever it stands in the list and in whichever process it runs.
    if (request.start(command) && !simulation_.schedule.add(now, *command, SourceId(owner_))) {
      request.fail(Failure::no_room);
    }
  });
}

void PacketServices::transfer(StateArchive& archive) {
  archive(is_event_disabled_);
  inbox_.transfer(archive);
  outbox_.transfer(archive);
  housekeeping_.transfer(archive);
}

void PacketServices::restore_version_1(StateArchive& archive) {
  archive(is_event_disabled_);
  inbox_.transfer(archive);
  outbox_.restore_version_1(archive, apid());
  housekeeping_.restore_version_1(archive);
}

}  // namespace orrery::obc
