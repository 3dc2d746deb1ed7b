#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "orrery/inputs/input_reader.hpp"
#include "orrery/inputs/playback.hpp"

namespace orrery {

/// Gives a master the inputs of a recording, each when the recorded run had it. It belongs to the
/// scheduler thread. If the recording cannot be read, the run fails.
class InputPlayer final : public InputSource {
 public:
  /// It plays the records that come after the first `skipped`, and among the first `last`.
  InputPlayer(const RunReader& file, SimulationMaster& master, std::uint64_t skipped = 0,
              std::uint64_t last = UINT64_MAX);

  /// Stops the run before its first instant at or after `time`. The reason is a literal.
  void stop_at(SimTime time, std::string_view reason) noexcept {
    stop_time_ = time;
    stop_reason_ = reason;
  }

  [[nodiscard]] const std::optional<Error>& error() const noexcept { return reader_.error(); }

  /// Whether it has failed the run as the recorded one was failed between two instants: by a peer,
  /// a PPS or an overrun.
  [[nodiscard]] bool has_failed_from_outside() const noexcept { return has_failed_from_outside_; }

  /// Whether it has ended the run, by the recorded stop or failure or as stop_at() asked.
  [[nodiscard]] bool has_ended_run() const noexcept { return has_ended_run_; }

  /// Whether anything but the run's end is still to be played.
  [[nodiscard]] bool has_inputs_left() const;

  /// How many inputs the simulation would not take, as it differs from the recorded one.
  [[nodiscard]] std::uint64_t refused() const noexcept { return refused_; }
  /// The first of them, and why.
  [[nodiscard]] const std::string& first_refusal() const noexcept { return first_refusal_; }

  void before_instant() override;
  void after_tick() override;
  SimTime next_time(SimTime limit) override;
  std::optional<Response> answer(const Response& question) noexcept override;

 private:
  [[nodiscard]] SimTime now() const noexcept { return playback_.simulation.scheduler.now(); }
  void read_next();
  void read_up_to(SimTime time) noexcept;
  [[nodiscard]] bool is_due(const InputRecord& record) const;
  void admit_next();

  InputReader reader_;
  SimulationMaster& master_;
  Playback playback_;
  std::optional<InputRecord> ahead_;  ///< The first that is in neither queue.
  std::deque<InputRecord> inputs_;
  std::deque<InputRecord> responses_;
  std::uint64_t last_;
  SimTime stop_time_ = never;
  std::string_view stop_reason_;
  bool has_failed_from_outside_ = false;
  bool has_ended_run_ = false;

  // What the last answer points into.
  std::shared_ptr<const std::string> answered_block_;
  std::vector<std::int64_t> answered_numbers_;

  std::uint64_t refused_ = 0;
  std::string first_refusal_;
};

}  // namespace orrery
