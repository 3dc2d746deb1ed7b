#include "orrery/campaign/precheck.hpp"

#include <fstream>

#include <sys/mman.h>

#include "orrery/sim/simulation_master.hpp"
#include "orrery/system/child_process.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery::campaign {
namespace {

std::string_view why_one_at_a_time(const Scenario& scenario) {
  if (!scenario.master->simulation().bench.devices().empty()) {
    return "the scenario has real hardware";
  }
  if (scenario.is_exclusive) {
    return "the scenario has a port or a named session, which only one run can hold";
  }
  // Two scheduler threads would be pinned to the same CPU.
  return scenario.master->environment().tick_source().clock() != nullptr ? "the scenario is paced"
                                                                         : "";
}

bool says_what_to_record(const ScenarioSource& source) {
  Mistakes none;
  const auto root = source.documents->open(source.file, none, source.overrides);
  if (!root) {
    return false;
  }
  Mapping keys(*root);
  keys.ignore_rest();
  return static_cast<bool>(keys.optional("record"));
}

Json precheck_json(const ScenarioSource& source, const Registry& registry) {
  const auto scenario =
      build_scenario(source, registry, {Purpose::precheck, sibling_program("orrery")});
  if (scenario.is_sound()) {
    return {{"why", why_one_at_a_time(scenario)},
            {"outputs", scenario.master->simulation().bench.needs_arming()},
            {"record", says_what_to_record(source)}};
  }
  const auto error = scenario.mistakes.empty() ? rpc_error(*scenario.error)
                                               : rpc_error(scenario.mistakes.sorted());
  return {{"code", error.code}, {"message", error.message}, {"data", error.data}};
}

}  // namespace

tl::expected<Precheck, RpcError> precheck(const ScenarioSource& source, const Registry& registry,
                                          Duration timeout) {
  const Descriptor answer(memfd_create("orrery-precheck", MFD_CLOEXEC));
  auto child = ChildProcess::copy([&] {
    [[maybe_unused]] const bool is_told = answer.write_all(dump(precheck_json(source, registry)));
  });
  if (!child) {
    return tl::unexpected(rpc_error(child.error()));
  }
  child->fate(std::min<Duration>(timeout, std::chrono::hours(24)));
  const auto json =
      Json::parse(std::ifstream("/proc/self/fd/" + std::to_string(answer.get())), nullptr, false);
  if (!json.is_object()) {
    return Precheck{"the scenario could not be looked into"};
  }
  if (json.contains("code")) {
    return tl::unexpected(RpcError{json["code"], json["message"], json["data"]});
  }
  return Precheck{json["why"], json["outputs"], json["record"]};
}

}  // namespace orrery::campaign
