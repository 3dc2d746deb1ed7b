// How a BusCard is opened, armed and made safe.

#include <fmt/core.h>

#include "orrery/bus/bus_card.hpp"
#include "orrery/system/polling.hpp"

namespace orrery::mil1553 {

std::vector<std::string> BusCard::real_units() const {
  std::vector<std::string> units;
  if (bench_.is_controller_real) {
    units.push_back(bus_id_ + ".controller");
  }
  for_each_address(bench_.real_terminals, [&](unsigned address) {
    units.push_back(fmt::format("{}.rt{}", bus_id_, address));
  });
  return units;
}

Result<> BusCard::open() {
  if (auto opened = card_.open(setup_); !opened) {
    return failure(name_ + ": " + opened.error().message, opened.error().blame);
  }
  is_open_ = true;
  card_.advance(now_);
  for (const auto& step : std::exchange(once_open_, {})) {
    note_refusal(step());
  }
  return {};
}

Result<> BusCard::arm() {
  forget_sent();  // Making safe has dropped them.
  auto armed = is_real() ? check_wire_is_free() : Result<>();
  // Another thread may have made the bench safe while the addresses were being tried.
  if (armed && (!is_real() || simulation_.bench.is_armed())) {
    is_armed_ = has_been_armed_ = true;
    armed = card_.enable();
  }
  return armed ? armed : failure(name_ + ": " + armed.error().message, armed.error().blame);
}

void BusCard::make_safe() noexcept {
  is_armed_ = false;
  card_.disable();
}

void BusCard::close(SimTime /*now*/, Outcome& /*outcome*/) noexcept {
  if (std::exchange(is_open_, false)) {
    card_.close();
  }
}

/// Two controllers, or two terminals at one address, would drive the line against each other. Units
/// are plugged in while the bench is disarmed, so this is asked at each arming.
Result<> BusCard::check_wire_is_free() {
  if (!has_been_armed_) {
    if (auto heard = listen_for_rivals(); !heard) {
      return heard;
    }
  }
  const bool can_ask = setup_.is_controller && simulated_ != 0 && simulation_.bench.is_armed();
  return can_ask ? check_addresses_are_free() : Result<>();
}

/// Goes through all that the card has heard since it was opened, and one more major frame.
Result<> BusCard::listen_for_rivals() {
  Result<> verdict;
  const auto hear = [&] {
    while (const auto* message = verdict ? waiting_message() : nullptr) {
      witness_(*message);
      verdict = check_is_no_rival(*message);
    }
    return !verdict || !simulation_.bench.is_armed();
  };
  const auto waited = simulation_.timeline.wait({name_, listening_time_, /*pauses_time=*/false},
                                                polling(hear, listening_time_));
  if (waited == WaitOutcome::cancelled) {
    simulation_.bench.make_safe();
  }
  hear();
  return verdict;
}

Result<> BusCard::check_addresses_are_free() {
  while (const auto* message = has_been_armed_ ? waiting_message() : nullptr) {
    witness_(*message);  // Its own terminals may have answered this.
  }
  bool are_silent = true;
  for_each_address(simulated_, [&](unsigned address) {
    are_silent =
        are_silent && card_.set_faults(address, {{{.is_silent = true}, {.is_silent = true}}});
  });
  auto probed = are_silent ? probe_addresses() : Result<>();
  if (!probed || !simulation_.bench.is_armed()) {
    card_.disable();
  }
  for_each_address(simulated_, [&](unsigned address) {
    const auto restored = card_.set_faults(address, faults_[address]);
    note_refusal(are_silent ? restored : Attempt<>());
  });
  if (!are_silent) {
    note_refusal(
        refusal("the card cannot silence its terminals, so it is not known whether a real unit has "
                "one of their addresses"));
  }
  return probed;
}

/// Asks at each simulated address for a status word, while the card's own terminals are silent.
Result<> BusCard::probe_addresses() {
  std::vector<Transfer> probes;
  for_each_address(simulated_, [&](unsigned address) {
    probes.push_back(
        {CommandWord::make(address, true, 0, static_cast<unsigned>(ModeCode::transmit_status))});
  });
  auto verdict = card_.enable();
  if (!verdict) {
    return verdict;
  }
  sent_.tag(probes);
  note_refusal(card_.send(probes).map([&] { sent_.add(probes, now_, false); }));
  const auto hear = [&] {
    while (const auto* message = verdict ? waiting_message() : nullptr) {
      witness_(*message);
      // Any other tag is of a message that was under way when the bench was disarmed.
      if (message->tag == 0 || sent_.contains(message->tag)) {
        sent_.note(*message);
        verdict = check_is_no_rival(*message);
      }
    }
    return !verdict || sent_.empty() || !simulation_.bench.is_armed();
  };
  const auto waited = simulation_.timeline.wait(
      {.on = name_, .timeout = bench_.timeout, .is_input = false}, polling(hear));
  sent_.clear();  // The probes take none of the simulation's time.
  if (waited == WaitOutcome::cancelled) {
    simulation_.bench.make_safe();
  } else if (waited == WaitOutcome::timed_out) {
    card_.disable();
    note_refusal(
        refusal("the card did not tell whether a real unit answers at a simulated address"));
  }
  return verdict;
}

/// `message` was heard while the card's own terminals were silent.
Result<> BusCard::check_is_no_rival(const Message& message) const {
  const bool is_noise = (message.errors & ~unsigned{error_bit::message | error_bit::timeout}) != 0;
  if (setup_.is_controller && message.tag == 0 && !is_noise) {
    return failure(fmt::format("a real controller has been heard, where one is to be simulated; "
                               "unplug it and reset, or set bench.buses.{}.controller to real",
                               bus_id_),
                   Blame::host);
  }
  for (const std::size_t which : {0, 1}) {
    const auto status = message.status(which);
    if (const auto address = status.value_or(0) >> 11U; status && holds(simulated_, address)) {
      return failure(fmt::format("a real unit answers at address {0}, where a terminal is to be "
                                 "simulated; unplug it, or set bench.buses.{1}.rt{0} to real",
                                 address, bus_id_),
                     Blame::host);
    }
  }
  return {};
}

}  // namespace orrery::mil1553
