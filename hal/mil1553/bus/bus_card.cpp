#include "orrery/bus/bus_card.hpp"

#include <fmt/core.h>

#include "orrery/mil1553/card_checks.hpp"
#include "orrery/mil1553/virtual_card.hpp"
#include "orrery/sim/guarded.hpp"
#include "orrery/system/polling.hpp"

namespace orrery::mil1553 {
namespace {

constexpr WarningKind card_refused{"card_refused",
                                   [](std::string_view bus, const Evidence& evidence) {
                                     return fmt::format("{}: {}", bus, evidence.words[0]);
                                   }};

constexpr Duration longest_listening = std::chrono::seconds(1);

Duration major_frame_of(const BusPlan& plan, Duration dt) {
  return plan.frames.major.value_or(plan.frames.minor.value_or(dt));
}

BusBench with_a_card(BusBench bench, bool is_replay) {
  if (!bench.card.card) {
    bench.card = {std::make_unique<VirtualCard>(), "virtual bus", false};
  } else if (bench.card.is_real && is_replay) {
    bench.card.card = make_absent_card();
  }
  return bench;
}

}  // namespace

BusCard::BusCard(const BusPlan& plan, BusBench bench, Simulation& simulation, Witness witness)
    : bench_(with_a_card(std::move(bench), simulation.environment().is_recorded())),
      card_(*bench_.card.card),
      simulation_(simulation),
      witness_(std::move(witness)),
      bus_id_(plan.id),
      name_(fmt::format("{} of {}", bench_.card.name, plan.id)),
      simulated_(plan.terminals & ~bench_.real_terminals),
      listening_time_(std::min(major_frame_of(plan, simulation.settings.dt), longest_listening)),
      setup_{.is_controller = !bench_.is_controller_real, .timing = plan.timing},
      sent_(setup_.queue_size, plan.timing),
      responses_(simulation.intake, plan.id),
      now_(simulation.settings.start_time) {
  for_each_address(simulated_, [&](unsigned address) { setup_.terminals[address].emplace(); });
}

void BusCard::advance(SimTime time) noexcept {
  if (is_open_ && time > now_) {
    now_ = time;
    card_.advance(now_);
  }
}

Attempt<> BusCard::load(unsigned address, unsigned subaddress,
                        std::span<const std::uint16_t> words) {
  if (is_open_) {
    return outcome(card_.load(address, subaddress, words));
  }
  return check_load(setup_, address, subaddress, words.size()).map([&] {
    once_open_.emplace_back([=, this, kept = std::vector(words.begin(), words.end())] {
      return card_.load(address, subaddress, kept);
    });
  });
}

Attempt<> BusCard::set_status(unsigned address, std::uint16_t flags, std::uint16_t vector) {
  if (is_open_) {
    return outcome(card_.set_status(address, flags, vector));
  }
  return check_terminal(setup_, address).map([&] {
    once_open_.emplace_back([=, this] { return card_.set_status(address, flags, vector); });
  });
}

void BusCard::set_faults(const BusFaults& faults) noexcept {
  for_each_address(simulated_, [&](unsigned address) {
    if (std::exchange(faults_[address], faults[address]) != faults[address]) {
      note_refusal(card_.set_faults(address, faults[address]));
    }
  });
}

Result<> BusCard::check_fault(const FaultEffect& effect) const {
  const auto faults = combine_faults(std::span(&effect, 1));
  const auto able = card_.can_make(faults[std::countr_zero(effect.subject)]);
  return able ? Result<>() : failure(fmt::format("{}: {}", name_, able.error()));
}

Attempt<> BusCard::send(std::span<Transfer> frame, bool is_packed) noexcept {
  if (!is_open_) {
    return refusal("nothing can be sent before the run begins; send it from an event");
  }
  if (frame.size() > sent().room()) {
    return refusal(card_queue_full);
  }
  sent_.tag(frame);
  return outcome(card_.send(frame)).map([&] { sent_.add(frame, now_, is_packed); });
}

const Message* BusCard::next_message() {
  if (!is_real()) {
    return collect() ? &message_ : nullptr;
  }
  return responses_.message([this] { return next_real_message(); });
}

const Message* BusCard::next_real_message() {
  if (!is_armed_) {
    forget_sent();
  }
  const auto due = sent_.first_end();
  if (bench_.waits && due != never) {
    // One that has come early is left, so that values arrive when they would on a virtual bus.
    return due <= now_ && wait_for_message() ? &message_ : nullptr;
  }
  if (collect()) {
    return &message_;
  }
  if (after(due, bench_.timeout) < now_) {
    give_up();
  }
  return nullptr;
}

const Message* BusCard::leftover_message() noexcept {
  return is_real() ? responses_.leftover([this] { return waiting_message(); }) : waiting_message();
}

const Message* BusCard::waiting_message() noexcept {
  const auto collected = card_.collect();
  if (!collected) {
    note_refusal(refusal(collected.error()));
  }
  return collected && *collected ? &(message_ = **collected) : nullptr;
}

bool BusCard::collect() {
  const auto collected = card_.collect();
  if (!collected && collected.error() == card_dropped_messages) {
    note_refusal(refusal(card_dropped_messages));
    forget_sent();
    return false;
  }
  if (!collected) {
    throw Interruption(
        fmt::format("at {} s, {} failed: {}", format_seconds(now_), name_, collected.error()));
  }
  if (*collected) {
    message_ = **collected;
  }
  return collected->has_value();
}

bool BusCard::wait_for_message() {
  bool has_come = collect();
  if (has_come) {
    return true;
  }
  const auto is_over = [&] {
    has_come = collect();
    return has_come || !is_armed_ || sent_.empty();
  };
  const auto waited = simulation_.timeline.wait(
      {.on = name_, .timeout = bench_.timeout, .is_input = false}, polling(is_over));
  if (waited == WaitOutcome::cancelled) {
    throw Cancellation("stopped while waiting for " + name_);
  }
  if (waited == WaitOutcome::timed_out) {
    give_up();
  }
  return has_come;
}

void BusCard::give_up() const {
  throw Interruption(
      fmt::format("at {} s, {} has not reported a message within {} of when it was "
                  "due; check the card, or raise bench.buses.{}.timeout",
                  format_seconds(now_), name_, format_rounded(bench_.timeout), bus_id_));
}

void BusCard::forget_sent() noexcept {
  sent_.clear();
  if (is_controller()) {
    responses_.note_restart();
  }
}

Attempt<> BusCard::outcome(const Attempt<>& attempt) noexcept {
  return lasting(is_real() ? responses_.outcome(attempt) : attempt);
}

/// A real card's refusal is good only until its next, and a warning is worded later.
Attempt<> BusCard::lasting(const Attempt<>& attempt) noexcept {
  if (attempt) {
    return {};
  }
  const FixedText cause(attempt.error());
  for (auto& kept : causes_) {
    if (kept.view().empty()) {
      kept = cause;
    }
    if (kept == cause) {
      return refusal(kept.view());
    }
  }
  return refusal("the card refused something more");
}

void BusCard::note_refusal(const Attempt<>& attempt) noexcept {
  if (!attempt) {
    simulation_.notices.warn(card_refused, bus_id_, {.words = {lasting(attempt).error()}});
  }
}

void BusCard::transfer(StateArchive& archive) {
  archive(now_, faults_);
  sent_.transfer(archive);
  if (is_open_) {
    card_.transfer(archive);
  }
}

}  // namespace orrery::mil1553
