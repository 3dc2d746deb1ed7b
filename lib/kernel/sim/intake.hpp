#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "orrery/core/event_scheduler.hpp"
#include "orrery/sim/environment.hpp"

namespace orrery {

/// The far side of the gate: every input passes here, to be recorded or to come from a recording.
class Intake {
 public:
  explicit Intake(const EventScheduler& scheduler) : scheduler_(scheduler) {}

  [[nodiscard]] Environment& environment() const noexcept { return *environment_; }

  /// For the master. Returns the one that it replaces.
  Environment& face(Environment& environment) noexcept {
    return *std::exchange(environment_, &environment);
  }

  [[nodiscard]] bool has_lost_input() const noexcept { return has_lost_input_; }

  /// Telecommands from the ground link, which to a test procedure are somebody else's commands.
  void count_ground_command() noexcept { ++ground_commands_; }
  [[nodiscard]] std::int64_t ground_commands() const noexcept { return ground_commands_; }

  template <class... Seen>
  void show(const Seen&... seen) noexcept {
    if (auto* witness = environment_->observers.of_inputs; witness && !witness->see(seen...)) {
      has_lost_input_ = true;
    }
  }

 private:
  friend class Question;

  const EventScheduler& scheduler_;
  Environment nothing_;
  Environment* environment_ = &nothing_;
  bool has_lost_input_ = false;
  std::int64_t ground_commands_ = 0;
};

/// Something that the simulation asks of the outside, again and again. A run and its replay both
/// call ask() at the same points. The run then finds out, and calls note() if the answer is not the
/// usual one.
class Question {
 public:
  /// `topic` is a literal.
  Question(Intake& intake, std::string_view topic) : intake_(intake), topic_(topic) {}

  [[nodiscard]] bool is_replayed() const noexcept { return intake_.environment().has_answers(); }

  /// How often it has been asked at the present time.
  [[nodiscard]] std::uint32_t count() const noexcept {
    return asked_at_ == intake_.scheduler_.now() ? count_ : 0;
  }

  /// In a replay, what was noted at this point, if anything was.
  std::optional<Response> ask(std::string_view source) noexcept;

  /// The answer to the last ask().
  void note(std::string_view source, std::span<const std::int64_t> numbers,
            std::string_view text = {}) noexcept {
    intake_.show(Response{source, topic_, count_ - 1, numbers, text});
  }

 private:
  Intake& intake_;
  std::string_view topic_;
  SimTime asked_at_ = never;
  std::uint32_t count_ = 0;
};

}  // namespace orrery
