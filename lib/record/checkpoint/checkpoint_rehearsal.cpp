#include "orrery/checkpoint/checkpoint_rehearsal.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include "orrery/checkpoint/checkpoint_origin.hpp"
#include "orrery/core/text.hpp"
#include "orrery/sim/guarded.hpp"
#include "orrery/system/confinement.hpp"

namespace orrery {
namespace {

bool has_a_users_model(const ScenarioSource& source) {
  return std::ranges::any_of(source.documents->ingredients(),
                             [](const auto& file) { return file.first.starts_with("equipment"); });
}

/// It fails only if the replay cannot be tried. One that goes wrong does so for the live run too.
Result<> try_replay(const StoredCheckpoint& stored, const Scenario& scenario) {
  if (!scenario.is_sound()) {
    return failure(scenario.error ? scenario.error->message
                                  : scenario.mistakes.sorted().front().describe());
  }
  Origin origin(scenario);
  std::ignore = scenario.master->initialise(
      [&] { return origin.restore(stored, [](const auto& /*stored*/) { return Result<>(); }); });
  return {};
}

}  // namespace

Result<> rehearse_replay(const StoredCheckpoint& stored, const ScenarioSource& source,
                         const Registry& registry, const BuildOptions& options) {
  if (!has_a_users_model(source)) {
    return {};
  }
  Confinement confinement;
  Result<> tried;
  const auto confined = confinement.run([&] {
    tried = guarded("a model", Blame::run,
                    [&] { return try_replay(stored, build_scenario(source, registry, options)); });
  });
  constexpr auto fix = "if that can do no harm, give orrery run or orreryd --allow-io";
  if (const auto refused = confinement.refused(); !refused.empty()) {
    return failure(printable(fmt::format("that would repeat what a model did to {}; {}",
                                         fmt::join(refused, ", "), fix)));
  }
  return confined.and_then([&] { return tried; }).map_error([&](const Error& error) {
    return Error{
        fmt::format("that may repeat what a model did to a device, and cannot be tried "
                    "out first ({}); {}",
                    error.message, fix)};
  });
}

}  // namespace orrery
