// The methods for telecommands and telemetry.

#include "orrery/methods/methods.hpp"

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/data/labelled_value.hpp"
#include "orrery/ground/packet_bytes.hpp"
#include "orrery/ground_module/module.hpp"
#include "orrery/methods/stream_feed.hpp"
#include "orrery/obc/ttc_equipment.hpp"
#include "orrery/packets/command_route.hpp"

namespace orrery {
namespace {

TtcEquipment& ttc_of(const Call& call) {
  const auto ttc = TtcEquipment::find(call.simulation());
  if (!ttc) {
    throw RpcError{RpcCode::refused, ttc.error().message};
  }
  return **ttc;
}

CommandRoute& route_of(const Call& call) {
  return *value_or_refuse(
      find_command_route(call.simulation(), call.has("link") ? call.text("link") : ""));
}

template <class T>
T packet_field(const Call& call, const char* name, std::int64_t most, T otherwise = 0) {
  const auto number = call.has(name) ? parse_integer(call.text(name)).value_or(-1) : otherwise;
  if (number < 0 || number > most) {
    throw RpcError{RpcCode::invalid_params,
                   fmt::format("{}: expected a whole number from 0 to {}", name, most)};
  }
  return static_cast<T>(number);
}

std::vector<std::uint8_t> packet_bytes(const Call& call, const char* name, std::size_t most) {
  auto bytes = parse_hex(call.has(name) ? call.text(name) : "", most);
  if (!bytes) {
    throw RpcError{RpcCode::invalid_params, fmt::format("{}: {}", name, bytes.error().message)};
  }
  return std::move(*bytes);
}

void uplink(Call& call, pus::Bytes packet) {
  send_telecommand(call, route_of(call), chars_of(packet));
}

void build_and_uplink(Call& call, std::uint16_t apid, pus::MessageType type, pus::Bytes data) {
  auto& route = route_of(call);
  const auto flags = packet_field(call, "ack", pus::acknowledge::all, pus::acknowledge::all);
  auto packet =
      pus::begin_packet(pus::TelecommandHeader{apid, route.next_sequence(apid), type, flags});
  uplink(call, pus::finish(packet.put(data)).bytes());
}

void send_packet(Call& call) {
  const auto ttc = TtcEquipment::find(call.simulation());
  if (!ttc && !call.has("apid")) {
    throw RpcError{RpcCode::invalid_params, "apid: give that of the flight software"};
  }
  const auto apid =
      packet_field<std::uint16_t>(call, "apid", pus::max_apid, ttc ? (*ttc)->services().apid() : 0);
  const auto service = packet_field<std::uint8_t>(call, "service", UINT8_MAX);
  const auto subtype = packet_field<std::uint8_t>(call, "subtype", UINT8_MAX);
  build_and_uplink(call, apid, pus::message_type(service, subtype),
                   packet_bytes(call, "data", pus::max_telecommand_data));
}

void send_raw_packet(Call& call) {
  uplink(call, packet_bytes(call, "hex", pus::Packet::capacity));
}

void set_by_packet(Call& call) {
  const auto& catalogue = ttc_of(call).services().catalogue();
  const auto& entry = *value_or_refuse(catalogue.find(call.text("name")));
  const auto value =
      parse_value(entry.field.type, call.text("value"), catalogue.slot(entry).labels());
  if (!value) {
    throw RpcError{RpcCode::invalid_params, "value: " + value.error().message};
  }
  pus::Packet data;
  if (!entry.field.put(data.put(std::uint8_t{1}).put(entry.id), *value)) {
    throw RpcError{RpcCode::invalid_params,
                   fmt::format("value: {} does not fit the raw_type that the SRDB gives {}",
                               format_value(*value), entry.definition->name)};
  }
  build_and_uplink(call, entry.apid, pus::MessageType::set_parameters, data.bytes());
}

void follow_telemetry(Call& call) {
  const auto where = call.flag("lost") ? Json() : Json{{"lost", false}};
  call.follow(std::make_shared<StreamFeed>(call, "telemetry",
                                           std::vector<Stream*>{&ttc_of(call).stream()}, where));
}

}  // namespace

void send_telecommand(Call& call, const CommandRoute& route, std::string_view packet) {
  call.admit(route.uplink(packet),
             [hex = in_hexadecimal(packet),
              sequence = pus::request_id(bytes_of(packet)) &
                         pus::max_sequence](const Admission& admission) -> Json {
               return {{"time", time_json(admission.time)},
                       {"hex", hex},
                       {"sequence", sequence},
                       {"lost", admission.loss.empty() ? Json() : Json(admission.loss)}};
             });
}

std::vector<Method> packet_methods() {
  using enum Job::Kind;
  using Type = MethodParameter::Type;
  constexpr std::string_view sent =
      "`{time, hex, sequence, lost}`; `lost` is null, or why the packet was lost at once.";
  const MethodParameter link{
      "link", Type::text, "A bus with a database; `ground`, or the only one, by default.", false};
  return {
      {"packets.send",
       changes,
       "Builds a telecommand, and sends it.",
       {{"service", Type::value, "0 to 255."},
        {"subtype", Type::value, "0 to 255."},
        {"data", Type::text, "The application data, in hexadecimal; none by default.", false},
        {"apid", Type::value, "The demo OBC's by default.", false},
        {"ack", Type::value, "The acknowledgement flags; 15, for all, by default.", false},
        link},
       sent,
       send_packet},
      {"packets.raw",
       changes,
       "Sends bytes as they are.",
       {{"hex", Type::text, "The whole packet, up to 1024 bytes."}, link},
       sent,
       send_raw_packet},
      {"packets.set",
       changes,
       "Sends the TC(20,3) that sets one on-board parameter.",
       {{"name", Type::text, "As in the SRDB."}, {"value", Type::value, "Read as its type."}, link},
       sent,
       set_by_packet},
      {"packets.subscribe",
       reads,
       "Subscribes to the telemetry that reaches the ground from now on.",
       {{"lost", Type::boolean, "Also to what is lost on the way, which has `lost: true`.", false}},
       "`{subscription}`, and then notifications `telemetry` with `time`, `apid`, `sequence`, "
       "`service`, `subtype`, `name`, `fields`, `labels`, `hex`, `lost` and `dropped`.",
       follow_telemetry},
  };
}

}  // namespace orrery
