#include "orrery/obc/packet_services.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace orrery::obc {
namespace {

using pus::Failure;
using pus::MessageType;

constexpr WarningKind telecommand_rejected{
    "telecommand_rejected", [](std::string_view obc, const Evidence& evidence) {
      return fmt::format("{} rejected a telecommand: {}", obc, evidence.words[0]);
    }};

constexpr std::array known_requests{MessageType::create_housekeeping,
                                    MessageType::delete_housekeeping,
                                    MessageType::enable_housekeeping,
                                    MessageType::disable_housekeeping,
                                    MessageType::report_housekeeping_once,
                                    MessageType::set_housekeeping_interval,
                                    MessageType::enable_events,
                                    MessageType::disable_events,
                                    MessageType::are_you_alive,
                                    MessageType::report_parameters,
                                    MessageType::set_parameters};

/// The ids of a request that is nothing but a list of them.
pus::Verdict<IdList> ids_in(pus::Bytes data) {
  pus::FieldReader fields(data);
  const auto ids = IdList::take(fields);
  return fields.fitted() ? ids : pus::rejection(Failure::bad_data);
}

template <class IsKnown>
pus::Verdict<> check_ids(pus::Bytes data, IsKnown is_known) {
  return ids_in(data).and_then([&](const IdList& ids) {
    return std::ranges::all_of(ids, is_known) ? pus::Verdict<>()
                                              : pus::rejection(Failure::unknown_id);
  });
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
    outbox_.send(event_kinds[index].report, 0, [&](Report& report) {
      report.packet.put(static_cast<std::uint16_t>(index + 1)).put(detail);
    });
  }
}

/// Takes a telecommand through the three stages of service 1.
bool PacketServices::serve(pus::Bytes packet, SimTime now) noexcept {
  const auto request = pus::read_telecommand(packet);
  const auto header = request ? request->header : pus::TelecommandHeader();
  const auto passes = [&](const pus::Verdict<>& verdict, std::uint8_t stage, MessageType success,
                          MessageType failed) {
    if (!verdict) {
      outbox_.send(failed, header.source, [&](Report& report) {
        report.packet.put(pus::request_id(packet)).put(static_cast<std::uint16_t>(verdict.error()));
      });
      simulation_.notices.warn(telecommand_rejected, owner_,
                               {.words = {pus::failure_names[index_of(verdict.error())]}});
    } else if ((header.acknowledgements & stage) != 0) {
      outbox_.send(success, header.source,
                   [&](Report& report) { report.packet.put(pus::request_id(packet)); });
    }
    return verdict.has_value();
  };
  using enum MessageType;
  return passes(request ? accept(header) : pus::rejection(request.error()),
                pus::acknowledge::acceptance, accepted, not_accepted) &&
         passes(check(*request), pus::acknowledge::start, started, not_started) &&
         passes(execute(*request, now), pus::acknowledge::completion, completed, not_completed);
}

pus::Verdict<> PacketServices::accept(const pus::TelecommandHeader& header) const noexcept {
  if (header.apid != apid_) {
    return pus::rejection(Failure::illegal_apid);
  }
  if (std::ranges::count(known_requests, header.type) == 0) {
    const auto service = pus::service_of(header.type);
    const bool is_provided = service == pus::service_of(MessageType::accepted) ||
                             std::ranges::count(known_requests, service, pus::service_of) > 0;
    return pus::rejection(is_provided ? Failure::unknown_subtype : Failure::unknown_service);
  }
  return {};
}

template <class Visit>
pus::Verdict<> PacketServices::for_each_setting(pus::Bytes data, Visit visit) const noexcept {
  pus::FieldReader fields(data);
  const std::size_t count = fields.take<std::uint8_t>();
  if (count == 0 || count > max_items) {
    return pus::rejection(Failure::bad_data);
  }
  for (std::size_t index = 0; index < count; ++index) {
    const auto* entry = catalogue_.find(fields.take<std::uint16_t>());
    const auto value = entry != nullptr ? take_value(fields, entry->type) : Value();
    if (fields.failed() || entry == nullptr) {
      return pus::rejection(fields.failed() ? Failure::bad_data : Failure::unknown_id);
    }
    if (const auto done = catalogue_.prepare(*entry, value).and_then(visit); !done) {
      return done;
    }
  }
  return fields.fitted() ? pus::Verdict<>() : pus::rejection(Failure::bad_data);
}

pus::Verdict<> PacketServices::check(const Request& request) const noexcept {
  switch (request.header.type) {
    case MessageType::are_you_alive:
      return request.data.empty() ? pus::Verdict<>() : pus::rejection(Failure::bad_data);
    case MessageType::enable_events:
    case MessageType::disable_events:
      return check_ids(request.data,
                       [](std::size_t id) { return id >= 1 && id <= event_kinds.size(); });
    case MessageType::report_parameters:
      return check_ids(request.data,
                       [this](std::uint16_t id) { return catalogue_.find(id) != nullptr; });
    case MessageType::set_parameters:
      return for_each_setting(request.data,
                              [](const Command& /*command*/) { return pus::Verdict<>(); });
    default:
      return housekeeping_.check(request.header.type, request.data);
  }
}

pus::Verdict<> PacketServices::execute(const Request& request, SimTime now) noexcept {
  switch (const auto type = request.header.type) {
    case MessageType::are_you_alive:
      outbox_.send(MessageType::alive, request.header.source, [](Report& /*report*/) {});
      return {};
    case MessageType::enable_events:
    case MessageType::disable_events: {
      const auto ids = *ids_in(request.data);
      for (const auto id : ids) {
        is_event_disabled_[id - 1] = type == MessageType::disable_events;
      }
      return {};
    }
    case MessageType::report_parameters:
      report_parameters(request);
      return {};
    case MessageType::set_parameters:
      // By way of the schedule, which fires when all have stepped. So every model sees the value at
      // its next step, wherever it stands in the list and in whichever process it runs.
      return for_each_setting(request.data, [&](const Command& command) {
        return simulation_.schedule.add(now, command, SourceId(owner_))
                   ? pus::Verdict<>()
                   : pus::rejection(Failure::no_room);
      });
    default:
      housekeeping_.execute(request, now);
      return {};
  }
}

void PacketServices::report_parameters(const Request& request) noexcept {
  const auto ids = *ids_in(request.data);
  outbox_.send(MessageType::parameters, request.header.source, [&](Report& report) {
    report.packet.put(static_cast<std::uint8_t>(ids.size()));
    for (const auto id : ids) {
      put_value(report.packet.put(id), catalogue_.read(*catalogue_.find(id)));
    }
  });
}

void PacketServices::transfer(StateArchive& archive) {
  archive(is_event_disabled_);
  inbox_.transfer(archive);
  outbox_.transfer(archive);
  housekeeping_.transfer(archive);
}

}  // namespace orrery::obc
