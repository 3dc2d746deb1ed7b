#pragma once

#include <filesystem>
#include <optional>

#include "orrery/sim/emulator.hpp"
#include "orrery/sim/simulation.hpp"
#include "orrery/system/spool.hpp"

namespace orrery {

/// What the flight software prints: byte for byte to a file, and line by line to subscribers and,
/// if wanted, to the log.
class Console {
 public:
  struct Settings {
    std::filesystem::path file;  ///< May be empty.
    bool is_logged = false;
  };

  Console(Simulation& simulation, Settings settings)
      : simulation_(simulation), settings_(std::move(settings)) {}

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

  /// Passes on a line that was never ended, and completes the file.
  void close() noexcept;

  [[nodiscard]] Broadcast<ConsoleLine>& lines() noexcept { return lines_; }

 private:
  void give_up_file() noexcept;

  Simulation& simulation_;
  Settings settings_;
  std::optional<Spool> spool_;
  bool has_lost_file_ = false;
  FixedText line_;
  bool continues_line_ = false;
  Broadcast<ConsoleLine> lines_;
};

}  // namespace orrery
