#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "orrery/core/time.hpp"
#include "orrery/data/value.hpp"

namespace orrery {

/// The stream of a run file or a checkpoint that holds the inputs. docs/replay.md gives its format.
inline constexpr std::string_view input_stream = "inputs";

/// The kinds of record, each with its fields. A field in brackets is `false` when it is not given.
namespace input_kind {
inline constexpr std::string_view inject = "inject";          ///< name, value, [at]
inline constexpr std::string_view schedule = "schedule";      ///< service, cycle, delta, event
inline constexpr std::string_view unschedule = "unschedule";  ///< event
inline constexpr std::string_view call = "call";              ///< service
/// target, kind, line, value, [at], [duration], fault, the value as a number, [and as a word]
inline constexpr std::string_view fault = "fault";
inline constexpr std::string_view clear = "clear";    ///< [fault]
inline constexpr std::string_view uplink = "uplink";  ///< service, packet
inline constexpr std::string_view names = "names";    ///< list, then a model and a name for each
inline constexpr std::string_view delivery = "delivery";  ///< list, then a value for each name
inline constexpr std::string_view readings = "readings";  ///< likewise
inline constexpr std::string_view halt = "halt";          ///< reason, failed, within an instant
inline constexpr std::string_view response = "response";  ///< topic, ordinal, text, numbers
}  // namespace input_kind

/// What begins each field of a record, and what ends the record.
enum class InputTag : char { real = 'f', integer = 'i', boolean = 'b', text = 't', end = '.' };

/// An input by names, so that any release can read it and any scenario with those names take it.
struct InputRecord {
  using Field = std::variant<double, std::int64_t, bool, std::string_view>;

  struct Name {
    std::string model_id;
    std::string name;
  };

  SimTime time;
  std::int64_t ticks = 0;   ///< How many had run.
  std::string_view source;  ///< "uid 1000", "peer dynamics", "card of platform"
  std::string_view kind;
  std::vector<Field> fields;
  /// For a delivery or readings: whose values the fields after the first are.
  std::shared_ptr<const std::vector<Name>> names;
  std::shared_ptr<const std::string> block;  ///< What the texts point into.

  /// Nothing if there is no such field, or it has another type.
  template <class T>
  [[nodiscard]] std::optional<T> get(std::size_t index) const {
    const auto* field = index < fields.size() ? std::get_if<T>(&fields[index]) : nullptr;
    return field != nullptr ? std::optional(*field) : std::nullopt;
  }
  [[nodiscard]] std::string_view text(std::size_t index) const {
    return get<std::string_view>(index).value_or("");
  }
  [[nodiscard]] std::int64_t integer(std::size_t index) const {
    return get<std::int64_t>(index).value_or(0);
  }
  [[nodiscard]] Value value(std::size_t index) const;

  /// Whether it is something that somebody did, rather than data that flows all the time: a peer's
  /// values, the bench's readings, a card's messages, the wall clock.
  [[nodiscard]] bool is_action() const;

  /// For the as-run log, after the time and the source: "set aocs.rw_x.torque_cmd to 0.1". It is
  /// one printable line.
  [[nodiscard]] std::string describe() const;
};

/// Takes the first record off `bytes`. False if that is damaged.
bool decode_input(std::string_view& bytes, InputRecord& record);

}  // namespace orrery
