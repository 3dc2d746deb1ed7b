#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "orrery/run_file/run_reader.hpp"
#include "orrery/sim/frame_trace.hpp"

// Overruns and the frames around them, in one form whether a run or its file is asked.
namespace orrery {

inline constexpr std::string_view overruns_stream = "overruns";
inline constexpr std::string_view frames_stream = "frames";

struct OverrunRecord {
  std::int64_t tick = 0;
  SimTime time;
  Duration excess{};
  std::int64_t origin = 0;  ///< The tick in which the cause lay.
  std::string cause;
  std::string subject;
  std::string sentence;

  static OverrunRecord of(const OverrunReport& report);
  void encode(std::string& bytes) const;
};

struct SpanRecord {
  std::string name;
  std::string kind;  ///< model, service, other or wait
  MonotonicTime began;
  Duration length{};
  std::uint32_t companions = 0;
};

struct InstantRecord {
  TracedInstant instant;  ///< The numbers of its spans mean nothing here.
  std::vector<SpanRecord> spans;

  /// Nothing if it, or any of its spans, has been overwritten.
  static std::optional<InstantRecord> of(const FrameTrace::Reel& reel, std::uint64_t number);
  void encode(std::string& bytes) const;
};

/// Gives the overruns of a run file, one at a time.
class OverrunCursor {
 public:
  explicit OverrunCursor(const RunReader& reader, TimeRange range = {})
      : blocks_(reader.blocks(std::string(overruns_stream), range)), range_(range) {}

  /// Nothing after the last.
  Result<std::optional<OverrunRecord>> next();

 private:
  BlockCursor blocks_;
  TimeRange range_;
  std::deque<OverrunRecord> rest_;  ///< Of the present block.
};

/// The overruns of a run, with each backlog folded into the overrun that began it.
struct OverrunList {
  static constexpr std::size_t max_entries = 1000;

  struct Entry {
    OverrunRecord overrun;
    std::int64_t backlog = 0;  ///< How many more frames it made late.
  };

  std::int64_t count = 0;     ///< Of all that the run had, listed or not.
  std::deque<Entry> entries;  ///< The latest.
};

/// The frames around one overrun.
struct Trace {
  std::optional<OverrunRecord> subject;  ///< Nothing if these are just the latest frames.
  std::vector<OverrunRecord> overruns;   ///< All that ended within these frames.
  std::vector<InstantRecord> instants;
};

OverrunList list_overruns(const FrameTrace& live);
Result<OverrunList> list_overruns(const RunReader& reader);

/// Around the overrun of `tick`, or else around the worst. A run that has had none gives its latest
/// frames, which a file does not hold.
Result<Trace> read_trace(const FrameTrace& live, std::optional<std::int64_t> tick);
Result<Trace> read_trace(const RunReader& reader, std::optional<std::int64_t> tick);

}  // namespace orrery
