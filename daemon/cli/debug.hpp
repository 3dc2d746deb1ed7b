#pragma once

#include <optional>

#include "daemon/cli/subcommand.hpp"
#include "daemon/simulator_process.hpp"

namespace orrery {

inline constexpr Argument gdb_argument{"--gdb", Argument::Count::flag,
                                       "Wait for GDB to attach to the flight software"};
inline constexpr Argument gdb_at_argument{"--at", Argument::Count::optional,
                                          "With --gdb: run up to this time first", "TIME"};
inline constexpr Argument gdb_emulator_argument{"--emulator", Argument::Count::optional,
                                                "With --gdb: which computer, of several", "ID"};
inline constexpr Argument keep_armed_argument{"--keep-armed", Argument::Count::flag,
                                              "Leave real outputs on at a breakpoint"};

/// The --gdb of a command that has its own run.
class GdbStart {
 public:
  using Refused = std::function<void(const Error&)>;

  /// Nothing without --gdb. Throws RpcError for options that do not go together.
  static std::optional<GdbStart> of(const Arguments& arguments);

  /// In place of SimulatorProcess::start_run(). It logs the line that starts GDB.
  void start_run(SimulatorProcess& process, const Refused& refused) const;

 private:
  void await_gdb(SimulatorProcess& process, const Refused& refused) const;

  std::string emulator_;
  std::optional<SimTime> at_;
  bool arms_ = false;
  bool keeps_armed_ = false;
};

}  // namespace orrery
