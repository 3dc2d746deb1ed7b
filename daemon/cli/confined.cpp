#include "daemon/cli/confined.hpp"

#include <fmt/format.h>

#include "daemon/cli/output.hpp"
#include "daemon/console_log.hpp"
#include "orrery/core/text.hpp"
#include "orrery/rpc/rpc_error.hpp"

namespace orrery {

ModelConfinement::ModelConfinement(const Arguments& arguments) {
  if (!arguments.has(allow_io_argument.name)) {
    confinement_.emplace();
  }
}

// NOLINTNEXTLINE(modernize-use-equals-default): it is empty only under a sanitizer.
ModelConfinement::~ModelConfinement() {
  // A library that cannot be unloaded runs its destructors on this thread, as the process ends. A
  // sanitizer then stops all other threads, and would wait for the guard.
#ifndef ORRERY_SANITIZED
  if (confinement_) {
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): better to die than to go unconfined.
    static auto* const until_the_end = new Confinement;
    std::ignore = until_the_end->enter();
  }
#endif
}

Result<> ModelConfinement::run(const std::function<void()>& work) {
  if (!confinement_) {
    work();
    return {};
  }
  return confinement_->run(work).map_error([](Error error) {
    error.message += "; if they can do no harm, add --allow-io";
    return error;
  });
}

std::vector<std::string> ModelConfinement::blocked() const {
  return confinement_ ? confinement_->refused() : std::vector<std::string>();
}

std::optional<std::string> ModelConfinement::describe_blocked() const {
  const auto targets = blocked();
  if (targets.empty()) {
    return std::nullopt;
  }
  return printable(fmt::format("The models were kept from {}; --allow-io lets them reach that.",
                               fmt::join(targets, ", ")));
}

int run_confined(const decltype(Subcommand::run)& command, const Arguments& arguments,
                 Output& output) {
  ModelConfinement confinement(arguments);
  int status = 0;
  const auto done = confinement.run([&] { status = command(arguments, output); });
  if (const auto sentence = confinement.describe_blocked()) {
    ConsoleLog().write({Severity::warning, *sentence});
  }
  return done ? status : output.fail(rpc_error(done.error()));
}

}  // namespace orrery
