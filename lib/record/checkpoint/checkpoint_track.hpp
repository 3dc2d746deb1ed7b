#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "orrery/checkpoint/checkpoint_keys.hpp"
#include "orrery/checkpoint/checkpoint_origin.hpp"
#include "orrery/system/background_thread.hpp"
#include "orrery/writer/track.hpp"

namespace orrery {

class InputTrack;

/// A checkpoint on its way to a file. It belongs to one thread at a time: the one that makes room
/// for it, the scheduler's, which copies the state, and the one that writes.
struct Snapshot {
  std::filesystem::path file;
  bool overwrite = false;
  bool is_planned = false;  ///< By the scenario, so that nobody waits for the outcome.
  Checkpoint checkpoint{};
  std::vector<std::uint64_t> warning_counts{};
  std::function<Result<>(RunWriter&)> copy_inputs{};

  Result<> outcome{};
  std::atomic<bool> is_done{false};  ///< Released once `outcome` is set.
};

/// What becomes of a scenario's checkpoint whose file exists, and that does not ask to overwrite.
enum class IfSaved { refuse_to_run, keep, overwrite };

/// Saves a run's checkpoints, and restores the one that it begins with.
///
/// The scheduler thread only copies the state into room that another has made. The files are
/// written by a thread of their own, so their disk holds up neither a tick nor the recording.
class CheckpointTrack final : public Track {
 public:
  explicit CheckpointTrack(Journal& journal);
  ~CheckpointTrack() override;

  // Loading.

  /// Before anything is touched: whether the run can begin with `start`, and save what it is to.
  Result<> prepare(std::optional<StoredCheckpoint> start, IfSaved if_saved);

  /// For SimulationMaster::initialise().
  Result<> restore(const Origin::ReplayPermit& permit);

  /// For any thread: refuses a file that the run is made from, or records to.
  [[nodiscard]] Result<> check_is_not_in_use(const std::filesystem::path& file) const;

  // A checkpoint that an operator asks for.

  /// For any thread.
  [[nodiscard]] std::shared_ptr<Snapshot> make_room(std::filesystem::path file,
                                                    bool overwrite) const;
  /// For the scheduler thread, between two instants.
  Attempt<> take(Snapshot& snapshot) noexcept;
  /// For any thread but the scheduler's.
  void write(std::shared_ptr<Snapshot> snapshot);

  /// For any thread: whether all that has been taken is in its file, or has failed.
  [[nodiscard]] bool is_idle() const { return finished_.load() == taken_.load(); }

  void begin(Batch& first) override;
  void drain(Batch& batch) override;
  void flush(Batch& batch) override;

 private:
  SimTime take_planned() noexcept;
  void make_room_for_planned(SimTime at_least_until);
  void hand_over(std::shared_ptr<Snapshot> snapshot);
  void write_all();
  Result<> store(Snapshot& snapshot) const;

  Journal& journal_;
  InputTrack& inputs_;
  Origin origin_;
  std::optional<StoredCheckpoint> start_;
  std::deque<std::string> subjects_;  ///< Of warnings.

  /// The journal thread releases `planned_ready_` once it has made room in `snapshots_`, and the
  /// scheduler thread `planned_taken_` once it has filled that.
  std::vector<PlannedCheckpoint> planned_;
  std::vector<std::shared_ptr<Snapshot>> snapshots_;
  std::atomic<std::size_t> planned_ready_{0};
  std::atomic<std::size_t> planned_taken_{0};
  std::size_t planned_handed_over_ = 0;

  // Of all, planned or not.
  std::atomic<std::size_t> taken_{0};
  std::size_t handed_over_ = 0;
  std::atomic<std::size_t> finished_{0};

  std::mutex mutex_;  ///< For these two.
  std::deque<std::shared_ptr<Snapshot>> queue_;
  bool is_writing_ = false;
  std::optional<BackgroundThread> writer_;  ///< It ends when the queue is empty.
};

}  // namespace orrery
