#include "orrery/run_file/trace.hpp"
#include "orrery/writer/journal.hpp"

namespace orrery {
namespace {

/// Between two flushes. A run that is always late must not spend its disk on saying so.
constexpr std::size_t most_bytes_of_frames = std::size_t{4} << 20U;

/// It needs no queue, as the meter's own rings may be read by any thread.
class OverrunTrack final : public Track {
 public:
  explicit OverrunTrack(Journal& journal) : journal_(journal) {}

  void drain(Batch& /*batch*/) override {
    const auto& trace = journal_.master().executive().meter()->trace();
    next_overrun_ = std::max(next_overrun_, trace.overruns().oldest());
    for (const auto end = trace.overruns().count(); next_overrun_ < end; ++next_overrun_) {
      if (const auto report = trace.overruns().at(next_overrun_)) {
        overruns_.add(report->tick, report->time);
        OverrunRecord::of(*report).encode(overruns_.bytes);
      }
    }
    const auto& reel = trace.kept();
    const auto end = reel.instants.count();
    for (auto number = std::max(next_instant_, reel.instants.oldest());
         number < end && frames_.bytes.size() < most_bytes_of_frames; ++number) {
      if (const auto record = InstantRecord::of(reel, number)) {
        frames_.add(record->instant.tick, record->instant.time);
        record->encode(frames_.bytes);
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
