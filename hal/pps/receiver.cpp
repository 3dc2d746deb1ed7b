#include "orrery/pps/receiver.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/sim/input.hpp"

namespace orrery {
namespace {

/// More than the kernel queues, and few enough that a line which oscillates cannot hold up a tick.
constexpr int edges_per_poll = 32;

constexpr std::string_view pps_subject = "pps";

constexpr WarningKind pps_holdover{
    "pps_holdover", [](std::string_view /*subject*/, const Evidence& evidence) {
      return fmt::format("a pulse from {} is missing; its last rate is held", evidence.words[0]);
    }};

constexpr WarningKind pps_rejected{
    "pps_rejected", [](std::string_view /*subject*/, const Evidence& evidence) {
      return fmt::format(
          "an edge from {} is not on the second; check the signal, or widen bench.pps.input.window",
          evidence.words[0]);
    }};

constexpr WarningKind pps_offset{
    "pps_offset", [](std::string_view /*subject*/, const Evidence& evidence) {
      const Duration offset(static_cast<std::int64_t>(evidence.numbers[0]));
      return fmt::format("a pulse from {} came {} {}, which is beyond bench.pps.input.tolerance",
                         evidence.words[0], format_rounded(std::chrono::abs(offset)),
                         offset < Duration::zero() ? "early" : "late");
    }};

struct Reading {
  std::string_view name;
  std::string_view unit;
  Value (*of)(const Discipline&);
};

template <std::int64_t PulseCounts::*Count>
Value count_of(const Discipline& discipline) {
  return discipline.counts().*Count;
}

constexpr std::array<Reading, 6> readings{{
    {"pps.state", "",
     [](const Discipline& discipline) -> Value {
       return FixedText(lock_state_names[static_cast<std::size_t>(discipline.state())]);
     }},
    {"pps.offset", "s",
     [](const Discipline& discipline) -> Value { return to_seconds(discipline.offset()); }},
    {"pps.drift", "ppm",
     [](const Discipline& discipline) -> Value { return discipline.drift_ppm(); }},
    {"pps.pulses", "", count_of<&PulseCounts::pulses>},
    {"pps.missed", "", count_of<&PulseCounts::missed>},
    {"pps.rejected", "", count_of<&PulseCounts::rejected>},
}};

}  // namespace

Receiver::Receiver(std::unique_ptr<EdgeSource> source, const DisciplineSettings& settings,
                   Simulation& simulation)
    : source_(std::move(source)),
      place_(source_->place()),
      discipline_(settings),
      simulation_(simulation) {}

Result<> Receiver::declare_parameters() {
  for (const auto& reading : readings) {
    const auto id = simulation_.parameters.declare({.name = std::string(reading.name),
                                                    .type = type_of(reading.of(discipline_)),
                                                    .unit = std::string(reading.unit)},
                                                   std::string(pps_subject));
    if (!id) {
      return failure(id.error());
    }
    parameters_.push_back(*id);
  }
  report();
  return {};
}

bool Receiver::poll(MonotonicTime now) noexcept {
  bool is_drained = false;
  for (int taken = 0; taken < edges_per_poll && !is_drained; ++taken) {
    if (const auto edge = source_->next_edge(now)) {
      discipline_.hear(*edge, now);
    } else {
      discipline_.advance(now);
      is_drained = true;
    }
  }
  if (discipline_.counts() != reported_) {
    report();
  }
  return is_drained;
}

void Receiver::report() noexcept {
  std::array<Value, readings.size()> values;
  std::ranges::transform(readings, values.begin(),
                         [this](const Reading& reading) { return reading.of(discipline_); });
  admit(Readings{parameters_, std::span(values).first(parameters_.size())}, SourceId(pps_subject),
        simulation_);

  const auto& counts = discipline_.counts();
  const Evidence evidence{{static_cast<double>(discipline_.offset().count())}, {place_}};
  const auto warn = [&](const WarningKind& kind, std::int64_t times) {
    if (times > 0) {
      simulation_.notices.warn(kind, pps_subject, evidence, times);
    }
  };
  warn(pps_holdover, counts.missed - reported_.missed);
  warn(pps_rejected, counts.rejected - reported_.rejected);
  warn(pps_offset, counts.out_of_tolerance - reported_.out_of_tolerance);
  reported_ = counts;
}

std::string Receiver::explain_silence(Duration listened) const {
  const auto opening = fmt::format("no PPS came from {} in {} s", place_, format_seconds(listened));
  const auto edges = discipline_.early_edges() + discipline_.counts().rejected;
  if (edges == 0) {
    return opening + "; check the source and its cable, or raise bench.pps.input.timeout";
  }
  return fmt::format(
      "{}: there {}, but no two clean ones a second apart; check the signal, or widen "
      "bench.pps.input.window",
      opening, edges == 1 ? "was 1 edge" : fmt::format("were {} edges", edges));
}

}  // namespace orrery
