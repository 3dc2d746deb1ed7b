#pragma once

#include <filesystem>
#include <optional>

#include "orrery/core/history.hpp"
#include "orrery/sim/simulation.hpp"
#include "orrery/sim/stream.hpp"
#include "orrery/system/spool.hpp"

namespace orrery {

/// A record is a line without its end.
extern const StreamCodec console_codec;

/// What the flight software prints: byte for byte to a file, and line by line to a stream
/// and, if wanted, to the log.
class Console final : Stream {
 public:
  struct Settings {
    std::filesystem::path file;  ///< May be empty.
    bool is_logged = false;
    std::string stream = "console";
    std::string computer{};
  };

  Console(Simulation& simulation, Settings settings);

  using Stream::name;

  /// Leaves the file alone.
  Result<> open();

  /// The processor is about to run. An earlier file is set aside now, so that it cannot be taken
  /// for that of a program which prints nothing.
  void begin() noexcept;

  /// It waits for a file that has fallen behind, but only once in vain.
  void append(std::string_view bytes);

  /// What has been printed since the last end_line().
  [[nodiscard]] std::string_view line() const noexcept { return line_.view(); }

  /// The line is complete, or as long as one can be.
  void end_line() noexcept;

  /// Passes on a line that was never ended.
  void finish_line() noexcept;

  /// The same, and completes the file.
  void close() noexcept;

  enum class Life : std::uint64_t { running, stopped, crashed };

  /// The computer has begun or ceased to run.
  void note_life(Life life) noexcept;

 private:
  /// What holds from a time on. A check of a paced run looks back at these.
  struct Moment {
    SimTime time;
    Life life;
    FixedText unfinished_line;
  };

  [[nodiscard]] std::string why_dead(const StreamFilter& filter, TimeSpan span,
                                     bool has_traffic) const override;
  [[nodiscard]] std::string unfinished_record(TimeSpan span) const override;

  /// The moments from the last before the span to its end. They are as many as are still kept.
  [[nodiscard]] std::vector<Moment> moments_of(TimeSpan span) const;
  void note_moment(const FixedText& unfinished_line) noexcept;
  void give_up_file() noexcept;

  Simulation& simulation_;
  Settings settings_;
  std::optional<Spool> spool_;
  bool has_lost_file_ = false;
  Life life_ = Life::running;
  History<Moment> moments_{1024};
  bool has_noted_line_ = false;
  FixedText line_;
  BasicFixedText<3> left_over_;  ///< Of a character at which a long line was cut.
  bool continues_line_ = false;
};

}  // namespace orrery
