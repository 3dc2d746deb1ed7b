#pragma once

#include <functional>
#include <limits>

#include "orrery/layout/encoding.hpp"
#include "orrery/sim/bus.hpp"
#include "orrery/sim/simulation.hpp"

namespace orrery {

enum class SignalId : std::uint32_t {};

/// One value that a network's messages carry.
struct SignalPlan {
  /// Of the OUT port that shows what has arrived; and of the IN port that says what to send, unless
  /// there is a `source`. They have the type and the unit of the model's port, if there is one.
  std::string name;
  std::string unit{};                ///< In the messages.
  ValueType type = ValueType::real;  ///< A text is only shown.
  Labels labels{};
  Number initial = 0.0;
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  /// Whether a value gets across unchanged.
  std::function<bool(const Number&)> fits = [](const Number& /*value*/) { return true; };
  /// What arrives if a value is sent. It is called during deliver(), for a shadow.
  std::function<Number(const Number&)> as_carried = [](const Number& value) { return value; };

  std::optional<ParameterId> source{};  ///< A model's OUT port, whose value is sent.
  std::vector<InputId> destinations{};  ///< Or IN ports of one name, which get what arrives.
  bool has_input = true;                ///< False if a model makes the messages by itself.
  bool shares_destinations = false;     ///< Another such signal feeds them too.

  // As in a Routes::Message.
  std::string real_sender{};
  std::string real_receiver{};
  std::optional<Duration> cycle{};
  Duration transit{};
  bool is_sent_on_change = false;
};

inline ValueType number_type(bool is_integer) noexcept {
  return is_integer ? ValueType::integer : ValueType::real;
}

inline Number number_in(ValueType type, Word word) noexcept {
  if (type == ValueType::real) {
    return std::bit_cast<double>(word);
  }
  return static_cast<std::int64_t>(word);
}

/// Moves values between the stores and a network's messages.
class Signals {
 public:
  Signals(const Bus& bus, Simulation& simulation)
      : bus_(bus), bus_id_(bus.model_id()), simulation_(simulation) {}

  /// For loading only.
  Result<SignalId> declare(SignalPlan plan);

  /// Ends loading: every wire is there, and the models have their initial values.
  void seal();

  void declare_routes(Routes::Bus& bus) const;

  /// Whether it has been commanded, or has changed, since take().
  [[nodiscard]] bool is_new(SignalId id) const noexcept {
    const auto& signal = signals_[index_of(id)];
    return *signal.word != signal.taken || is_pending(signal);
  }

  /// The value to send. A command that was pending for it no longer is.
  Number take(SignalId id) noexcept {
    auto& signal = signals_[index_of(id)];
    if (is_pending(signal)) {
      take_command(*signal.relay);
    }
    signal.taken = *signal.word;
    if (signal.is_converted) {
      return ways_[index_of(id)].to_message.apply(real_of(number_in(signal.type, signal.taken)));
    }
    return number_in(signal.type, signal.taken);
  }

  /// What is delivered next was taken no earlier than then, and gets that as its time. So a value
  /// that is late cannot pass for new.
  void set_departure(SimTime time) noexcept { departure_ = time; }

  /// Warns that the value which was taken does not fit its field.
  void note_misfit(SignalId id, const Number& value) noexcept;

  /// It has arrived now.
  void deliver(SignalId id, const Number& value) noexcept {
    const auto& signal = signals_[index_of(id)];
    const auto* integer = std::get_if<std::int64_t>(&value);
    if (signal.is_only_shown && signal.type == ValueType::real) {
      simulation_.parameters.write_real(signal.copy, real_of(value), departure_);
    } else if (signal.is_only_shown && signal.type == ValueType::integer && integer != nullptr) {
      simulation_.parameters.write_word(signal.copy, *integer, departure_);
    } else {
      deliver_with_care(id, value);
    }
  }

  void deliver(SignalId id, const FixedText& text) noexcept {
    simulation_.parameters.write(signals_[index_of(id)].copy, text, departure_);
  }

  /// As in a Bus.
  [[nodiscard]] Value as_carried(SignalId id, const Value& value) const noexcept;

  /// Drops, with a warning, the commands for values that a real unit sends.
  void drop_commands() noexcept;

  /// The OUT port.
  [[nodiscard]] ParameterId copy_of(SignalId id) const noexcept {
    return signals_[index_of(id)].copy;
  }

  void transfer(StateArchive& archive);

 private:
  /// What nearly every message needs. A busy bus goes through all of them again and again.
  struct Signal {
    const Word* word = nullptr;  ///< What is to be sent.
    Word taken = 0;
    ParameterId copy{};
    std::optional<InputId> relay{};
    ValueType type{};
    bool is_converted = false;
    bool is_only_shown = false;  ///< It goes to its OUT port as it is, and nowhere else.
  };

  /// The rest.
  struct Ways {
    SignalPlan plan;
    UnitConversion to_message{};
    UnitConversion to_port{};
    std::vector<Wire> wires{};  ///< From the copy.
  };

  Result<PortDefinition> define_port(Ways& ways) const;
  Result<> declare_input(const Ways& ways, PortDefinition port, Signal& signal);
  [[nodiscard]] bool is_pending(const Signal& signal) const noexcept {
    return signal.relay && simulation_.commands.pending()[index_of(*signal.relay)] != 0;
  }
  void take_command(InputId relay) noexcept;
  void deliver_with_care(SignalId id, const Number& value) noexcept;

  const Bus& bus_;
  const std::string& bus_id_;
  Simulation& simulation_;
  std::vector<Signal> signals_;
  std::vector<Ways> ways_;
  SimTime departure_;
  std::vector<InputId> unsent_;
};

}  // namespace orrery
