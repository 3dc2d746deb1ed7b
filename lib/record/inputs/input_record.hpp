#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/core/labels.hpp"
#include "orrery/core/time.hpp"

namespace orrery {

/// The stream of a run file or a checkpoint that holds the inputs. docs/replay.md gives its format.
inline constexpr std::string_view input_stream = "inputs";

/// The kind of record that gives a number to a list of ports, so that their values need no names.
inline constexpr std::string_view name_list_kind = "names";

/// An input by names, so that any release can read it and any scenario with those names take it.
/// input_kinds.hpp has the fields of each kind.
struct InputRecord {
  struct Name {
    std::string model_id;
    std::string name;
  };
  using Names = std::shared_ptr<const std::vector<Name>>;

  SimTime time;
  std::int64_t ticks = 0;   ///< How many had run.
  std::string_view source;  ///< "uid 1000", "peer dynamics", "card of platform"
  std::string_view kind;
  std::string_view fields;                   ///< As they are stored.
  Names names;                               ///< Whose values it has, if it refers to a list.
  std::shared_ptr<const std::string> block;  ///< What the texts point into.

  /// Whether it is something that somebody did, rather than data that flows all the time: a peer's
  /// values, the bench's readings, a card's messages, the wall clock.
  [[nodiscard]] bool is_action() const;

  /// Whether it came from a client of the socket.
  [[nodiscard]] bool is_requested() const { return source.starts_with("uid "); }

  /// How the name of the socket method that made it begins. Empty if no request made it.
  [[nodiscard]] std::string_view method() const;

  /// For the as-run log, after the time and the source: "set aocs.rw_x.torque_cmd to 0.1". It is
  /// one printable line.
  [[nodiscard]] std::string describe(const LabelSource& labels = {}) const;
};

/// Takes the first record off `bytes`. False if that is damaged.
bool decode_input(std::string_view& bytes, InputRecord& record);

}  // namespace orrery
