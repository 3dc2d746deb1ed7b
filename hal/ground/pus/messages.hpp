#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// The message types of ECSS-E-ST-70-41C that Orrery knows.
namespace orrery::pus {

/// The service in the high byte and the subtype in the low, as in a packet.
enum class MessageType : std::uint16_t {
  accepted = 0x0101,
  not_accepted = 0x0102,
  started = 0x0103,
  not_started = 0x0104,
  completed = 0x0107,
  not_completed = 0x0108,

  create_housekeeping = 0x0301,
  delete_housekeeping = 0x0303,
  enable_housekeeping = 0x0305,
  disable_housekeeping = 0x0306,
  housekeeping = 0x0319,
  report_housekeeping_once = 0x031B,
  set_housekeeping_interval = 0x031F,

  informative_event = 0x0501,
  low_severity_event = 0x0502,
  medium_severity_event = 0x0503,
  high_severity_event = 0x0504,
  enable_events = 0x0505,
  disable_events = 0x0506,

  are_you_alive = 0x1101,
  alive = 0x1102,

  report_parameters = 0x1401,
  parameters = 0x1402,
  set_parameters = 0x1403,
};

constexpr MessageType message_type(std::uint8_t service, std::uint8_t subtype) {
  return static_cast<MessageType>(service << 8U | subtype);
}

constexpr std::uint8_t service_of(MessageType type) {
  return static_cast<std::uint8_t>(static_cast<unsigned>(type) >> 8U);
}

constexpr std::uint8_t subtype_of(MessageType type) {
  return static_cast<std::uint8_t>(type);
}

struct MessageKind {
  MessageType type;
  std::string_view name;
};

inline constexpr std::array<MessageKind, 11> request_kinds{{
    {MessageType::create_housekeeping, "create_housekeeping"},
    {MessageType::delete_housekeeping, "delete_housekeeping"},
    {MessageType::enable_housekeeping, "enable_housekeeping"},
    {MessageType::disable_housekeeping, "disable_housekeeping"},
    {MessageType::report_housekeeping_once, "report_housekeeping_once"},
    {MessageType::set_housekeeping_interval, "set_housekeeping_interval"},
    {MessageType::enable_events, "enable_events"},
    {MessageType::disable_events, "disable_events"},
    {MessageType::are_you_alive, "are_you_alive"},
    {MessageType::report_parameters, "report_parameters"},
    {MessageType::set_parameters, "set_parameters"},
}};

inline constexpr std::array<MessageKind, 13> report_kinds{{
    {MessageType::accepted, "accepted"},
    {MessageType::not_accepted, "not accepted"},
    {MessageType::started, "started"},
    {MessageType::not_started, "not started"},
    {MessageType::completed, "completed"},
    {MessageType::not_completed, "not completed"},
    {MessageType::housekeeping, "housekeeping"},
    {MessageType::informative_event, "event"},
    {MessageType::low_severity_event, "event of low severity"},
    {MessageType::medium_severity_event, "event of medium severity"},
    {MessageType::high_severity_event, "event of high severity"},
    {MessageType::alive, "alive"},
    {MessageType::parameters, "parameters"},
}};

/// The index in report_kinds, or its size.
constexpr std::size_t report_index(MessageType type) {
  std::size_t index = 0;
  while (index < report_kinds.size() && report_kinds[index].type != type) {
    ++index;
  }
  return index;
}

/// The code in a failure report. The standard leaves these to the mission; the first six are those
/// of its former issue.
enum class Failure : std::uint16_t {
  illegal_apid,
  bad_length,
  bad_crc,
  unknown_service,
  unknown_subtype,
  bad_data,
  bad_header,
  unknown_id,
  id_in_use,
  not_settable,
  out_of_range,
  still_enabled,
  no_room,
  not_reportable,
};

inline constexpr std::array<std::string_view, 14> failure_names{
    "illegal_apid", "bad_length",    "bad_crc",    "unknown_service", "unknown_subtype",
    "bad_data",     "bad_header",    "unknown_id", "id_in_use",       "not_settable",
    "out_of_range", "still_enabled", "no_room",    "not_reportable"};

}  // namespace orrery::pus
