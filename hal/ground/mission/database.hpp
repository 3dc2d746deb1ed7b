#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "orrery/config/mistakes.hpp"
#include "orrery/core/handle.hpp"
#include "orrery/core/labels.hpp"
#include "orrery/layout/encoding.hpp"

// What a mission's packets hold, whichever format that was read from. Telecommands are described as
// telemetry is: a command is a container, and its arguments are parameters.
namespace orrery::mission {

enum class ParameterId : std::uint32_t {};
enum class ContainerId : std::uint32_t {};

enum class Direction : std::uint8_t { telemetry, telecommand };

/// A number, or a text's or a blob's bytes. A label or a flag is its number.
using Datum = std::variant<Number, std::string>;

/// The latest value of a parameter: from this packet, or else from an earlier one.
struct Reference {
  ParameterId parameter;
  bool is_raw = false;
};

struct Comparison {
  enum class Operator : std::uint8_t { equal, unequal, less, at_most, greater, at_least };

  Reference left;
  Operator relation = Operator::equal;
  std::variant<Datum, Reference> right;
};

/// It holds if all of its comparisons and parts hold, or with `is_any` if one does.
struct Criteria {
  std::vector<Comparison> comparisons{};
  std::vector<Criteria> parts{};
  bool is_any = false;

  [[nodiscard]] bool empty() const noexcept { return comparisons.empty() && parts.empty(); }
};

/// A size, a count or an offset: `constant + slope * value`.
struct Amount {
  std::int64_t constant = 0;
  std::optional<Reference> value{};
  double slope = 1;
};

/// With both ends.
struct Range {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  /// The database excludes a number, and this end is the double next to that.
  bool is_low_open = false;
  bool is_high_open = false;

  [[nodiscard]] bool contains(double number) const noexcept {
    return low <= number && number <= high;
  }

  /// A number that is within `slack` of what the database writes for an end counts as that.
  [[nodiscard]] bool contains(double number, double slack) const noexcept {
    return low + (is_low_open ? slack : -slack) <= number &&
           number <= high + (is_high_open ? -slack : slack);
  }
};

/// Where a value of telemetry is nominal.
struct Limit {
  enum class Severity : std::uint8_t { watch, warning, distress, critical, severe };

  Severity severity = Severity::warning;
  Range range{};
  bool is_inverted = false;  ///< The alarm is inside the range.
  bool is_raw = false;
  Criteria context{};  ///< Limits whose context holds replace those without one.
};

inline constexpr std::array<std::string_view, 5> limit_severity_names{
    "watch", "warning", "distress", "critical", "severe"};

/// How far a text or a blob goes.
struct Extent {
  std::optional<Amount> bits{};  ///< All that it takes. Otherwise one of the next two decides.
  unsigned prefix_bits = 0;      ///< It begins with its length in bytes.
  std::string terminator{};
};

enum class Charset : std::uint8_t { utf8, ascii, latin1, utf16_big, utf16_little };

/// One value. The members of an aggregate are parameters of their own, named `WHOLE.member`, and an
/// array is an entry that is repeated.
struct Parameter {
  enum class Kind : std::uint8_t { number, flag, text, blob };

  /// Takes the place of the usual encoding, from which only its calibration differs.
  struct Context {
    Criteria criteria;
    Encoding encoding;
  };

  std::string name;    ///< The database's own short name. Two may have the same.
  std::string path{};  ///< What tells those apart: "/Sat/Payload/Mode".
  std::string description{};
  std::string unit{};
  Kind kind = Kind::number;
  Encoding encoding{};
  std::endian order = std::endian::big;  ///< Of its bytes.
  std::vector<Context> contexts{};       ///< The first that holds counts.
  Labels labels{};                       ///< By raw value. A flag may have words for 0 and 1.
  Extent extent{};
  Charset charset = Charset::utf8;  ///< Of a text in a packet. Everywhere else it is UTF-8.
  std::size_t max_bytes = std::numeric_limits<std::size_t>::max();  ///< A longer text is not sent.
  /// A value outside all of them is refused in a command, and is marked in telemetry.
  std::vector<Range> valid{};
  bool are_valid_raw = false;
  Criteria validity{};  ///< Telemetry has only its raw value, and no limits, unless this holds.
  bool is_valid_if_unknown = false;  ///< While no packet has had what that refers to.
  std::vector<Limit> limits{};
  std::optional<Datum> initial{};  ///< The default of an argument.
  bool is_initial_raw = false;
  /// It only tells packets apart, as the keys of a MIB do, and is not shown.
  bool is_hidden = false;
  /// Its raw value is good, but the rest of its definition is broken or not supported.
  std::optional<Mistake> calibration_flaw{};
  Place place{};
};

/// One step through a packet.
struct Entry {
  enum class Origin : std::uint8_t { previous_entry, packet_start, container_start, packet_end };

  /// Bits that every such packet has. They are the last `bits` of `bytes`.
  struct Constant {
    std::string bytes;
    std::size_t bits;
  };

  using Group = std::vector<Entry>;

  /// A container's entries are included in place. A Mistake stands for what could not be read, so
  /// that nothing after it is decoded or sent.
  std::variant<ParameterId, ContainerId, Constant, Group, Mistake> what;
  Origin origin = Origin::previous_entry;
  /// In bits; backwards from `packet_end`, where 0 puts it after all other entries. A derived
  /// container starts where its topmost base does.
  Amount offset{};
  std::optional<Amount> count{};  ///< It is repeated, and its values are lists.
  Amount gap{};                   ///< In bits, from the end of one repeat to the start of the next.
  Criteria condition{};           ///< It is there only if this holds.
};

/// The CRC-16 of PUS in a packet's last two bytes. The container ends before it, or with it.
enum class PacketCrc : std::uint8_t { none, appended, last_field };

inline constexpr std::array<std::string_view, 3> packet_crc_names{"none", "appended", "last_field"};

/// A kind of packet, or a part of some. Its entries follow those of its base, if its criteria hold
/// on what the base has read, and the packet has its constants.
struct Container {
  std::string name;
  std::string path{};
  std::string description{};
  Direction direction = Direction::telemetry;
  bool is_abstract = false;  ///< A packet that gets no further than this is unknown.
  std::optional<ContainerId> base{};
  Criteria criteria{};  ///< Those that say `equal` also fix the value in a packet that is sent.
  std::vector<Entry> entries{};
  std::optional<PacketCrc> crc{};         ///< If the database says so; otherwise as its base.
  std::optional<bool> is_space_packet{};  ///< Likewise; and otherwise as its first entries suggest.
  /// Its criteria could not be read, so no packet is taken for it, and none is sent.
  std::optional<Mistake> flaw{};
  std::optional<Mistake> send_flaw{};  ///< Its packets are decoded, but none is sent.
  Place place{};
};

/// No container is its own base or includes itself, and nothing nests deeper than `max_depth`.
struct Database {
  static constexpr std::size_t max_depth = 32;
  static constexpr std::size_t max_parameters = 500'000;
  static constexpr std::size_t max_packet_size = 65'542;

  [[nodiscard]] const Parameter& operator[](ParameterId id) const noexcept {
    return parameters[index_of(id)];
  }
  [[nodiscard]] const Container& operator[](ContainerId id) const noexcept {
    return containers[index_of(id)];
  }

  ParameterId add(Parameter parameter) {
    parameters.push_back(std::move(parameter));
    return static_cast<ParameterId>(parameters.size() - 1);
  }
  ContainerId add(Container container) {
    containers.push_back(std::move(container));
    return static_cast<ContainerId>(containers.size() - 1);
  }

  std::string name;
  std::vector<Parameter> parameters;
  std::vector<Container> containers;
  std::vector<Mistake> flaws;  ///< All that is broken or not supported, each with its place.
};

}  // namespace orrery::mission
