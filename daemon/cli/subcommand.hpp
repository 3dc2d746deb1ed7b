#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace orrery {

class Output;

struct Argument {
  enum class Count { one, optional, any, flag };

  /// "SCENARIO" is positional, and "--at" is an option.
  std::string_view name;
  Count count;
  std::string_view help;
  std::string_view placeholder{};  ///< For an option's value.
};

/// What was given, by the arguments' names.
class Arguments {
 public:
  [[nodiscard]] std::vector<std::string>& operator[](std::string_view name) { return given_[name]; }

  [[nodiscard]] std::vector<std::string> all(std::string_view name) const {
    return given_.contains(name) ? given_.at(name) : std::vector<std::string>();
  }
  [[nodiscard]] bool has(std::string_view name) const { return !all(name).empty(); }
  [[nodiscard]] std::string one(std::string_view name) const { return all(name).back(); }

 private:
  std::map<std::string_view, std::vector<std::string>> given_;
};

/// One subcommand of `orrery`. Every one also takes --json and --socket.
struct Subcommand {
  std::string_view name;  ///< Two words, such as "bus dump", put it in a family.
  std::string_view summary;
  std::vector<Argument> arguments;
  /// Returns the exit status, or throws RpcError.
  std::function<int(const Arguments&, Output&)> run;
  bool needs_daemon = false;
};

inline constexpr Argument scenario_argument{"SCENARIO", Argument::Count::one, "The scenario file"};
inline constexpr Argument set_argument{"--set", Argument::Count::any,
                                       "Override a key of the scenario", "KEY=VALUE"};

Subcommand run_command();
Subcommand check_command();
Subcommand debug_command();
Subcommand decode_command();
Subcommand doctor_command();
Subcommand encode_command();
Subcommand worker_command();
Subcommand xtce_command();
std::vector<Subcommand> bus_commands();
std::vector<Subcommand> card_commands();
std::vector<Subcommand> emulator_commands();
std::vector<Subcommand> fmu_commands();
std::vector<Subcommand> packet_commands();
std::vector<Subcommand> replay_commands();
std::vector<Subcommand> run_file_commands();
std::vector<Subcommand> trace_commands();
std::vector<Subcommand> checkpoint_commands();
std::vector<Subcommand> campaign_commands();
std::vector<Subcommand> console_commands();

/// The operator's verbs, which go over the socket.
std::vector<Subcommand> verb_commands();

}  // namespace orrery
