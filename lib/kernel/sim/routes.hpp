#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "orrery/data/command_store.hpp"
#include "orrery/data/parameter_store.hpp"

namespace orrery {

/// The ways by which values travel without a wire, and the real units on those ways. A procedure's
/// check follows them to know when an action has arrived, and whether it reaches the unit under
/// test.
struct Routes {
  /// One value that a bus carries.
  struct Message {
    /// The OUT port that it carries. Without one, the bus makes it from what its own IN ports get.
    std::optional<ParameterId> source{};
    /// The OUT port of the bus that shows the value as it came over the bus.
    std::optional<ParameterId> copy{};
    /// The IN ports that it writes.
    std::vector<InputId> destinations{};
    /// The real units that have taken the place of the models at its ends: "platform.rt5".
    std::string real_sender{};
    std::string real_receiver{};
    /// The bus's own IN port that it carries, in place of a `source`.
    std::optional<InputId> relay{};
    std::optional<Duration> cycle{};  ///< If it has one of its own.
    Duration transit{};               ///< For how long it can be on its way.
    bool is_sent_on_change = false;   ///< By Orrery, so its copy never goes stale.
  };

  struct Bus {
    std::string id;
    Duration period;  ///< A message begins at a multiple of this from the start time.
    /// The time in which each message has its turn. Nothing if a model sends when it likes.
    std::optional<Duration> cycle{};
    std::optional<ParameterId> counter{};  ///< An OUT port that any message writes.
    std::vector<Message> messages{};
    /// The real unit that decides what is sent, if there is one: "controller of platform".
    std::string real_controller{};
    /// What a message writes is dated when its values were taken, and not when it has ended.
    bool dates_by_departure = false;
    std::vector<std::string> listeners{};  ///< The models that receive on it by themselves.
    /// Each of them that a real unit has replaced, with that unit.
    std::map<std::string, std::string> replaced{};
    /// The bus or the model with which it exchanges all its traffic, as a ground link does.
    std::string joined_to{};
    /// How long a telecommand of that size is on its way, if nothing else is.
    std::function<Duration(std::size_t size)> transit{};
  };

  /// A model that reads and commands all units on a bus, and takes telecommands.
  struct Computer {
    std::string id;
    std::string bus{};    ///< Empty if it has none.
    std::string relay{};  ///< The model that passes its packets on, if there is one.
    /// Whether a telecommand can have an effect beyond the computer and the relay.
    bool (*reaches_units)(std::span<const std::uint8_t> telecommand);
  };

  std::vector<Bus> buses;
  std::optional<Computer> computer;
};

}  // namespace orrery
