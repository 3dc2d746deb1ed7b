// The runtime's side of the protocol. Orrery holds the program still for as long as a report lasts.
#pragma once

#include <string_view>

#include "../messages.hpp"
#include "kernel.hpp"
#include "threads.hpp"

namespace orrery::hosted {

extern Setup setup;

/// Nothing may happen at this time or later, until Orrery has moved it.
extern Time limit;

/// Takes the channel and the setup from the descriptors that they come in.
void open_session();

/// Returns when the program is to begin.
long report_ready();

/// Nothing happens until `due`, unless a port receives something.
void report_stop(Time due);

/// `bytes` go with it, as `sent`. Returns the answer.
std::uint32_t report(Message message, std::string_view bytes = {});

/// Orrery can still read the program's memory.
[[noreturn]] void report_end(Message message, std::string_view bytes = {});

void print(std::string_view text);

std::span<const ChannelPort> ports();

/// Null if it is not joined.
const ChannelPort* find_port(PortKind kind, std::uint32_t number);
const ChannelPort* find_port(PortKind kind, std::string_view name);

inline std::uint32_t index_of(const ChannelPort& port) {
  return static_cast<std::uint32_t>(&port - ports().data());
}

SendResult send_on(const ChannelPort& port, std::uint32_t address, std::string_view bytes);

/// `name` is for the kinds that have one, and `number` for the others.
void warn_of_unjoined(PortKind kind, std::string_view name, std::uint32_t number = 0);

// What a port has received goes to one of these. False if there is no room for it.
bool receive_serial(const ChannelPort& port, std::string_view bytes);
bool receive_udp(const ChannelPort& port, std::string_view bytes);
bool receive_tcp(const ChannelPort& port, std::string_view bytes);
bool receive_can(const ChannelPort& port, std::uint32_t id, std::string_view bytes);

}  // namespace orrery::hosted
