#pragma once

#include <bit>
#include <optional>
#include <string>
#include <vector>

#include "orrery/bus/encoding.hpp"
#include "orrery/card/card_keys.hpp"

// What a bus is to be, as a scenario or a program says it.
namespace orrery::mil1553 {

/// One bit for each address.
using TerminalSet = std::uint32_t;

constexpr bool holds(TerminalSet terminals, unsigned address) {
  return address < broadcast_address && (terminals >> address & 1U) != 0;
}

/// The addresses 1 to `count`. The 31st terminal has the only one that is left, which is 0.
constexpr TerminalSet first_terminals(unsigned count) {
  return count > 30 ? ~(1U << broadcast_address) : (2U << count) - 2;
}

template <class Visit>
void for_each_address(TerminalSet terminals, Visit visit) {
  for (; terminals != 0; terminals &= terminals - 1) {
    visit(static_cast<unsigned>(std::countr_zero(terminals)));
  }
}

enum class Direction : std::uint8_t { bc_to_rt, rt_to_bc, rt_to_rt };

inline constexpr std::array<std::string_view, 3> direction_names{"BC_to_RT", "RT_to_BC",
                                                                 "RT_to_RT"};

/// The receiving end of a transfer between terminals.
struct Receiver {
  unsigned rt = 0;
  unsigned sa = 0;
  std::string parameter{};  ///< An IN port, or empty.
};

struct ParameterMapping {
  unsigned rt = 0;
  unsigned sa = 0;
  std::string parameter;
  Direction direction = Direction::bc_to_rt;
  /// From 0. By default it follows the earlier mappings of its message.
  std::optional<unsigned> word{};
  WordEncoding encoding{};
  std::optional<Receiver> to{};
};

/// A data word that a frame table spells out. Times are those of the start of the frame.
struct TableWord {
  enum class Source : std::uint8_t { frame, seconds_high, seconds_low, subseconds, constant };

  Source source = Source::constant;
  std::uint16_t constant = 0;
};

struct MessagePlan {
  unsigned rt = 0;
  std::optional<unsigned> sa{};  ///< For a mode code it may be left out.
  Direction direction = Direction::bc_to_rt;
  std::optional<Receiver> to{};
  std::optional<ModeCode> mode{};
  /// By default, as many as are mapped or in `data`.
  std::optional<unsigned> words{};
  std::vector<TableWord> data{};
  /// It is sent in each minor frame whose number, modulo `every`, is one of `in`.
  std::vector<unsigned> in{};
  std::optional<unsigned> every{};
  Duration offset{};
  std::optional<Line> line{};
  std::optional<std::uint8_t> retries{};
};

struct FramePlan {
  std::optional<Duration> minor{};  ///< By default, a tick.
  std::optional<Duration> major{};  ///< By default, one minor frame.
  /// By default, one in every minor frame for each message that is mapped.
  std::optional<std::vector<MessagePlan>> messages{};
};

enum class Controller : std::uint8_t { schedule, model, emulator, recording };

struct BusPlan {
  std::string id;
  TerminalSet terminals = 0;
  std::vector<ParameterMapping> mappings{};
  Controller controller = Controller::schedule;
  FramePlan frames{};
  std::uint32_t registers = 0x8000'0500;  ///< Where an emulated controller finds its window.
  std::string emulator{};                 ///< Which that is. Empty for the only one.
  Timing timing{};
  Line line = Line::a;
  std::uint8_t retries = 1;
};

/// How a bus is run: all that differs between desk and rack.
struct BusBench {
  ChosenCard card{};  ///< Without one, the bus is virtual.
  bool is_controller_real = false;
  TerminalSet real_terminals = 0;
  /// Whether simulation time stands still until a real card has reported what should have ended.
  bool waits = false;
  Duration timeout = std::chrono::seconds(1);  ///< For that report.
};

/// Something that is wrong with a plan, and where.
struct Flaw {
  enum class Part : std::uint8_t { bus, mapping, frames, message };

  std::string_view key;  ///< Of that part in a scenario: "sa", "to.rt". It may be empty.
  std::string message;
  Part part = Part::bus;
  std::size_t index = 0;
};

template <class T = void>
using Checked = tl::expected<T, Flaw>;

inline tl::unexpected<Flaw> flaw(std::string_view key, std::string message) {
  return tl::unexpected<Flaw>(Flaw{key, std::move(message)});
}

/// Whether the address is a terminal of the bus, or a broadcast where that is allowed.
Checked<> check_address(std::string_view key, unsigned address, TerminalSet terminals,
                        bool may_broadcast);

/// Checks the ends of a transfer of data.
Checked<> check_route(unsigned rt, unsigned sa, Direction direction,
                      const std::optional<Receiver>& to, TerminalSet terminals);

}  // namespace orrery::mil1553
