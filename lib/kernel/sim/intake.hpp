#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "orrery/core/event_scheduler.hpp"

namespace orrery {

struct Admission;
struct Input;

/// What the outside said when the simulation asked, in the middle of an instant: a card's message,
/// the outcome of a wait. The usual answer to a question is not recorded.
struct Response {
  std::string_view source;
  std::string_view topic;
  std::uint32_t ordinal = 0;  ///< How many questions on that topic came before it at its time.
  std::span<const std::int64_t> numbers{};
  std::string_view text{};
};

/// Is shown all that comes from outside, on the scheduler thread. False means that it could not
/// keep that, and fails the run.
class InputWitness {
 public:
  virtual ~InputWitness() = default;

  virtual bool see(const Input& input, const Admission& admission) noexcept = 0;
  virtual bool see(const Response& answer) noexcept = 0;
};

/// Stands in for everything outside, from a recording. It may allocate, and wait for its disk.
class InputSource {
 public:
  virtual ~InputSource() = default;

  /// An instant is about to run: admits the inputs that came before it.
  virtual void before_instant() = 0;

  /// Admits what the bench reported once the tick had run.
  virtual void after_tick() = 0;

  /// When the next input is due, or `limit` if that comes first.
  virtual SimTime next_time(SimTime limit) = 0;

  /// `question` with its numbers and text, which last until the next call; or nothing.
  virtual std::optional<Response> answer(const Response& question) noexcept = 0;
};

/// The far side of the gate: every input passes here, to be recorded or to come from a recording.
class Intake {
 public:
  explicit Intake(const EventScheduler& scheduler) : scheduler_(scheduler) {}

  /// Each may be null, and returns the one that it replaces.
  InputWitness* show_to(InputWitness* witness) noexcept { return std::exchange(witness_, witness); }
  InputSource* draw_on(InputSource* source) noexcept { return std::exchange(source_, source); }

  /// Null while the run is live.
  [[nodiscard]] InputSource* source() const noexcept { return source_; }
  [[nodiscard]] bool has_lost_input() const noexcept { return has_lost_input_; }

  /// Telecommands from the ground link, which to a test procedure are somebody else's commands.
  void count_ground_command() noexcept { ++ground_commands_; }
  [[nodiscard]] std::int64_t ground_commands() const noexcept { return ground_commands_; }

  template <class... Seen>
  void show(const Seen&... seen) noexcept {
    if (witness_ != nullptr && !witness_->see(seen...)) {
      has_lost_input_ = true;
    }
  }

 private:
  friend class Question;

  const EventScheduler& scheduler_;
  InputWitness* witness_ = nullptr;
  InputSource* source_ = nullptr;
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

  [[nodiscard]] bool is_replayed() const noexcept { return intake_.source() != nullptr; }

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
