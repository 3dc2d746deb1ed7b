#include "orrery/writer/track_overruns.hpp"

#include "orrery/run_file/trace.hpp"
#include "orrery/writer/journal.hpp"

namespace orrery {
namespace {

/// Between two flushes. A run that is always late must not spend its disk on saying so.
constexpr std::size_t most_bytes_of_frames = std::size_t{4} << 20U;

/// The records of one stream since the last flush.
class OpenBlock {
 public:
  explicit OpenBlock(std::string_view stream) : block_{std::string(stream)} {}

  template <class Record>
  void add(const Record& record, std::int64_t tick, SimTime time) {
    if (block_.count++ == 0) {
      block_.first_tick = tick;
      block_.first_time = time;
    }
    block_.last_tick = tick;
    block_.last_time = time;
    record.encode(bytes_);
  }

  void flush(Batch& batch) {
    if (block_.count > 0) {
      batch.add_block(block_, bytes_);
      block_.count = 0;
      bytes_.clear();
    }
  }

  [[nodiscard]] std::size_t size() const { return bytes_.size(); }

 private:
  Block block_;
  std::string bytes_;
};

/// It needs no queue, as the meter's own rings may be read by any thread.
class OverrunTrack final : public Track {
 public:
  explicit OverrunTrack(Journal& journal) : journal_(journal) {}

  void drain(Batch& /*batch*/) override {
    const auto& trace = journal_.master().executive().meter()->trace();
    next_overrun_ = std::max(next_overrun_, trace.overruns().oldest());
    for (const auto end = trace.overruns().count(); next_overrun_ < end; ++next_overrun_) {
      if (const auto report = trace.overruns().at(next_overrun_)) {
        overruns_.add(OverrunRecord::of(*report), report->tick, report->time);
      }
    }
    const auto& reel = trace.kept();
    const auto end = reel.instants.count();
    for (auto number = std::max(next_instant_, reel.instants.oldest());
         number < end && frames_.size() < most_bytes_of_frames; ++number) {
      if (const auto record = InstantRecord::of(reel, number)) {
        frames_.add(*record, record->instant.tick, record->instant.time);
      }
    }
    next_instant_ = end;
  }

  void flush(Batch& batch) override {
    overruns_.flush(batch);
    frames_.flush(batch);
  }

 private:
  const Journal& journal_;
  std::uint64_t next_overrun_ = 0;
  std::uint64_t next_instant_ = 0;
  OpenBlock overruns_{overruns_stream};
  OpenBlock frames_{frames_stream};
};

}  // namespace

void add_overrun_track(Journal& journal) {
  if (journal.master().environment().tick_source().clock() != nullptr) {
    journal.add<OverrunTrack>();
  }
}

}  // namespace orrery
