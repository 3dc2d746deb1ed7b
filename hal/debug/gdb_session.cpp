#include "orrery/debug/gdb_session.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/debug/target_description.hpp"

namespace orrery {
namespace {

constexpr const char* done = "OK";
constexpr const char* refused = "E01";
constexpr const char* unknown_request = "";

/// Takes a hexadecimal number, and the separator after it, from the front of `text`.
std::uint32_t take_number(std::string_view& text) {
  std::uint32_t number = 0;
  const auto* end = std::from_chars(text.data(), text.data() + text.size(), number, 16).ptr;
  text.remove_prefix(std::min<std::size_t>(end - text.data() + 1, text.size()));
  return number;
}

std::string hex_of(std::span<const std::byte> bytes) {
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::string hex_of(std::string_view text) {
  return hex_of(std::as_bytes(std::span(text)));
}

}  // namespace

void GdbSession::serve(Duration patience) {
  if (const auto request = connection_.receive(patience);
      request && *request != GdbConnection::interrupt) {
    if (const auto reply = answer(*request)) {
      connection_.send(*reply);
    }
  }
}

bool GdbSession::is_interrupted() {
  return connection_.receive({}) == GdbConnection::interrupt;
}

void GdbSession::say(std::string_view text) {
  connection_.send('O' + hex_of(text) + hex_of("\n"));
}

void GdbSession::report_stop(Signal signal, std::optional<std::uint32_t> watched) {
  stop_reply_ = fmt::format("T{:02x}{}", static_cast<int>(signal),
                            watched ? fmt::format("watch:{:x};", *watched) : "");
  is_stopped_ = true;
  connection_.send(stop_reply_);
}

void GdbSession::report_end(bool has_failed) {
  if (!is_stopped_) {
    connection_.send(has_failed ? "W01" : "W00");
  }
  connection_.close();
}

std::optional<std::string> GdbSession::answer(std::string_view request) {
  if (request.starts_with("vCont;") && request.size() > 6) {
    return resume(request[6]);
  }
  auto rest = request.substr(request.empty() ? 0 : 1);
  switch (request.empty() ? '\0' : request.front()) {
    case '?':
      return stop_reply_;
    case 'g':
      return read_registers();
    case 'p':
      return read_register(static_cast<int>(take_number(rest)));
    case 'P':
      return write_register(rest);
    case 'm':
      return read_memory(rest);
    case 'M':
      return write_memory(rest);
    case 'Z':
    case 'z':
      return change_plan(rest, request.front() == 'Z');
    case 'c':
    case 'C':
    case 's':
    case 'S':
      return resume(request.front());
    case 'D':  // Detach.
      connection_.send(done);
      [[fallthrough]];
    case 'k':  // Kill. The run is not the debugger's to end.
      connection_.close();
      return std::nullopt;
    case 'H':  // There is one thread.
    case 'T':
      return done;
    default:
      return answer_query(request);
  }
}

std::string GdbSession::answer_query(std::string_view query) {
  const auto takes = [&](std::string_view start) {
    const bool is_there = query.starts_with(start);
    query.remove_prefix(is_there ? start.size() : 0);
    return is_there;
  };
  if (takes("qSupported")) {
    return fmt::format("PacketSize={:x};qXfer:features:read+;QStartNoAckMode+;vContSupported+",
                       GdbConnection::max_packet_size);
  }
  if (takes("QStartNoAckMode")) {
    connection_.stop_acknowledging();
    return done;
  }
  if (takes("qXfer:features:read:target.xml:")) {
    const auto text = describe_target(processor_.architecture());
    const auto offset = std::min<std::size_t>(take_number(query), text.size());
    const auto part = text.substr(offset, take_number(query));
    return (offset + part.size() < text.size() ? 'm' : 'l') + part;
  }
  if (takes("qRcmd,")) {
    say(query == hex_of("time") ? host_.describe_time() : "the only command is: monitor time");
    return done;
  }
  if (takes("qAttached")) {
    return "1";  // So GDB detaches as it quits.
  }
  return takes("vCont?") ? "vCont;c;C;s;S" : unknown_request;
}

/// GDB asks for the others one by one.
std::string GdbSession::read_registers() {
  constexpr std::array<int, 3> counts{sparc::count, arm::pc + 1, riscv::pc + 1};
  std::string digits;
  for (int number = 0; number < counts.at(static_cast<std::size_t>(processor_.architecture()));
       ++number) {
    digits += read_register(number);
  }
  return digits;
}

std::string GdbSession::read_register(int number) {
  const auto value = processor_.read_register(number);
  return value ? hex_of(bytes_of_word(*value, processor_.architecture())) : "xxxxxxxx";
}

std::string GdbSession::write_register(std::string_view request) {
  const auto number = static_cast<int>(take_number(request));
  std::array<std::byte, 4> word{};
  const auto bytes = parse_hex(request, word.size());
  if (!bytes || bytes->size() != word.size()) {
    return refused;
  }
  std::ranges::copy(std::as_bytes(std::span(*bytes)), word.begin());
  if (!processor_.write_register(number, word_of_bytes(word, processor_.architecture()))) {
    return refused;
  }
  memory_.reset();
  host_.note_change("a register");
  return done;
}

std::string GdbSession::read_memory(std::string_view request) {
  const auto address = take_number(request);
  std::vector<std::byte> bytes(
      std::min<std::size_t>(take_number(request), GdbConnection::max_packet_size / 2));
  return memory().read(address, bytes) ? hex_of(bytes) : refused;
}

std::string GdbSession::write_memory(std::string_view request) {
  const auto address = take_number(request);
  const auto size = take_number(request);
  const auto bytes = parse_hex(request, size);
  if (!bytes || memory().hides(address, size) ||
      !processor_.write_memory(address, std::as_bytes(std::span(*bytes)))) {
    return refused;
  }
  host_.note_change("memory");
  return done;
}

std::string GdbSession::change_plan(std::string_view request, bool is_added) {
  enum : std::uint32_t { software_breakpoint, hardware_breakpoint, write_watchpoint };
  const auto change = [is_added](auto& list, const auto& item, std::size_t most) {
    if (const auto found = std::ranges::find(list, item); !is_added && found != list.end()) {
      list.erase(found);
    } else if (is_added && list.size() == most) {
      return refused;
    } else if (is_added) {
      list.push_back(item);
    }
    return done;
  };
  const auto type = take_number(request);
  const auto address = take_number(request);
  if (type == software_breakpoint || type == hardware_breakpoint) {
    return change(plan_.breakpoints, address, max_breakpoints);
  }
  if (type != write_watchpoint) {
    return unknown_request;
  }
  const auto size = take_number(request);
  std::array<std::byte, max_watched_size> bytes{};
  const bool can_watch =
      !is_added || (size <= bytes.size() && processor_.read_memory(address, {bytes.data(), size}));
  return can_watch ? change(plan_.watchpoints, Watchpoint{address, size}, max_watchpoints)
                   : refused;
}

std::nullopt_t GdbSession::resume(char action) {
  plan_.is_stepping = action == 's' || action == 'S';
  is_stopped_ = false;
  memory_.reset();
  return std::nullopt;
}

const StackView& GdbSession::memory() {
  return memory_ ? *memory_ : memory_.emplace(processor_);
}

}  // namespace orrery
