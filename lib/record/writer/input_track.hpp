#pragma once

#include <functional>
#include <vector>

#include "orrery/inputs/input_store.hpp"
#include "orrery/writer/input_recorder.hpp"
#include "orrery/writer/track.hpp"

namespace orrery {

class RunReader;
class RunWriter;

/// All the inputs of a run, from the start of time. They are kept whether or not the run is
/// recorded, since a checkpoint carries them.
class InputTrack final : public Track {
 public:
  explicit InputTrack(Journal& journal);

  /// Before the master is initialised: the run has had the first `count` inputs of that file.
  Result<> inherit(const RunReader& file, std::uint64_t count);

  /// For the scheduler thread: how many records there have been.
  [[nodiscard]] std::uint64_t count() const noexcept { return inherited_ + recorder_.count(); }

  [[nodiscard]] bool has_room() const noexcept { return recorder_.has_room(); }

  /// For the journal thread: something that any thread can call later, to put the
  /// first `count` records into another file.
  std::function<Result<>(RunWriter&)> copier(std::uint64_t count);

  void begin(Batch& first) override { flush(first); }
  void drain(Batch& batch) override;
  void flush(Batch& batch) override;

 private:
  void take_records();
  bool add_first(std::string_view& records);
  void close_block();
  void hand_over(Batch& batch);

  Journal& journal_;
  InputRecorder recorder_;
  std::uint64_t inherited_ = 0;

  // The journal thread's, once that has started.
  InputRecord record_;
  Block open_;                 ///< Its data are plain.
  std::vector<Block> closed_;  ///< For the run file.
  InputStore store_;
};

}  // namespace orrery
