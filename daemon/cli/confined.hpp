#pragma once

#include <optional>

#include "daemon/cli/subcommand.hpp"
#include "orrery/system/confinement.hpp"

// For the commands that run models' code although no bench is meant.
namespace orrery {

inline constexpr Argument allow_io_argument{"--allow-io", Argument::Count::flag,
                                            "Let models reach devices and the network"};

/// Keeps models from devices and the network, unless --allow-io is given. It outlives them.
class ModelConfinement {
 public:
  explicit ModelConfinement(const Arguments& arguments);
  ModelConfinement(const ModelConfinement&) = delete;
  ModelConfinement& operator=(const ModelConfinement&) = delete;
  ~ModelConfinement();

  /// As Confinement::run().
  Result<> run(const std::function<void()>& work);

  [[nodiscard]] std::vector<std::string> blocked() const;

  /// A sentence on those, if there are any.
  [[nodiscard]] std::optional<std::string> describe_blocked() const;

 private:
  std::optional<Confinement> confinement_;
};

/// Runs a whole command so, and warns of what was blocked.
int run_confined(const decltype(Subcommand::run)& command, const Arguments& arguments,
                 Output& output);

}  // namespace orrery
