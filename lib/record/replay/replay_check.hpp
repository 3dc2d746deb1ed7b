#pragma once

#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "orrery/compare/replayed_stream.hpp"
#include "orrery/run_file/fingerprint.hpp"

namespace orrery {

/// Where a replay first departs from its recording.
struct Departure {
  struct Parameter {
    std::string name;
    Value recorded;
    Value replayed;
    Labels labels;
  };

  std::int64_t tick = 0;
  SimTime time;
  /// The first tick that is not known to be the same: earlier than `tick` after a gap.
  std::int64_t since = 0;
  std::vector<std::string> models{};     ///< Whose outputs differ, in the order of execution.
  std::optional<Parameter> parameter{};  ///< The first that differs, among those sampled then.
  std::string cause{};                   ///< If it is not a matter of values.
  std::string stream{};  ///< If that is what differs. `time` is then that of its record.
};

/// Holds each tick of a master against a recording, on the scheduler thread.
class ReplayCheck final : public DigestObserver, public TickObserver {
 public:
  /// The run begins with `first_tick`. `on_departure` is called once, when the instant is complete.
  ReplayCheck(RunReader file, SimulationMaster& master, std::int64_t first_tick,
              std::function<void()> on_departure);

  [[nodiscard]] const std::optional<Departure>& departure() const noexcept { return departure_; }

  /// All ticks before this one are known to be the same.
  [[nodiscard]] std::int64_t ticks_checked() const noexcept { return checked_; }

  /// Why some of the recording could not be held against the replay.
  [[nodiscard]] std::optional<Error> error() const;

  /// Once the replay has ended as the run did: a difference in what was published after the last
  /// tick.
  [[nodiscard]] std::optional<Departure> check_end() const;

  /// Those that a file of format 1 cannot vouch for.
  [[nodiscard]] const std::vector<std::string>& unrecorded_streams() const {
    return unrecorded_streams_;
  }

  /// The streams that were recorded with another codec, and so cannot be compared.
  [[nodiscard]] const std::vector<std::string>& unread_streams() const { return unread_streams_; }

  void observe(std::int64_t tick_index, std::uint64_t digest,
               std::span<const Word> written) noexcept override;
  void observe(const Tick& tick) noexcept override;

 private:
  void read_marks_in_gaps();
  void follow_streams();
  void depart(std::int64_t tick_index, std::span<const Word> written);
  void find_parameter();

  RunReader file_;
  const ProgressMark end_;
  const bool is_complete_;
  const SimulationMaster& master_;
  std::function<void()> on_departure_;
  DigestCursor digests_;
  std::map<std::int64_t, std::uint64_t> marked_;  ///< Digests, by the number of ticks before them.
  mutable std::list<ReplayedStream> streams_;     ///< A look at the end reads on in the file.
  std::vector<std::string> unread_streams_;
  std::vector<std::string> unrecorded_streams_;
  std::int64_t checked_;
  std::optional<Departure> departure_;
  std::vector<FingerprintedPart> suspects_;  ///< Until the parameter has been looked for.
  std::optional<Error> error_;
};

}  // namespace orrery
