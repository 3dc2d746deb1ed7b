#include "orrery/run_file/run_description.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>

#include "orrery/core/text.hpp"
#include "orrery/run_file/format_1_yaml.hpp"
#include "orrery/run_file/needed_libraries.hpp"
#include "orrery/run_file/outputs.hpp"

namespace orrery {
namespace {

std::string describe_host() {
  utsname host{};
  uname(&host);
  return fmt::format("{} ({} {}, {})", host.nodename, host.sysname, host.release, host.machine);
}

std::string spelt_fingerprint(Maths maths) {
  return fmt::format("{:016x}", fingerprint_of(maths));
}

std::optional<std::string> note_on_maths(const RunInfo& info, Maths maths) {
  if (info.fact("maths").empty()) {
    return std::nullopt;  // A checkpoint has them among its terms, which have been compared.
  }
  if (info.fact("maths") != name_of(maths)) {
    return fmt::format("The run was made with simulation.maths: {}, and this one has {}.",
                       printable(info.fact("maths")), name_of(maths));
  }
  const auto then = info.fact("maths_fingerprint");
  if (then.empty()) {
    return "The run was made with its host's maths, which may round differently from this host's.";
  }
  if (then == spelt_fingerprint(maths)) {
    return std::nullopt;
  }
  return fmt::format(
      "The {} maths round differently here: their fingerprint was {}, and is {}. {}",
      name_of(maths), printable(then), spelt_fingerprint(maths),
      maths == Maths::host
          ? "Use the same C library and kind of processor, or record with simulation.maths: "
            "portable."
          : "Use the releases of Orrery and of SLEEF (libsleef3) that made the run.");
}

std::map<std::string, std::string> facts_of(const Scenario& scenario) {
  const auto& settings = scenario.master->simulation().settings;
  const auto speed = scenario.master->environment().tick_source().speed();
  std::error_code unknown;
  return {{"version", ORRERY_VERSION},
          {"created", format_date(Calendar::zulu_time())},
          {"host", describe_host()},
          {"name", scenario.name},
          {"scenario", scenario.source.file.string()},
          {"directory", std::filesystem::current_path(unknown).string()},
          {"dt", format_seconds(settings.dt)},
          {"start_time", format_seconds(settings.start_time)},
          {"stop_time", settings.stop_time == never ? "" : format_seconds(settings.stop_time)},
          {"seed", std::to_string(settings.seed)},
          {"maths", std::string(name_of(settings.maths))},
          {"maths_fingerprint", spelt_fingerprint(settings.maths)},
          {"epoch", format_date(settings.calendar.epoch)},
          {"speed", speed ? format_real(*speed) : ""}};
}

std::vector<SourceFile> files_of(const Documents& documents) {
  std::vector<SourceFile> files;
  for (const auto& [path, text] : documents.texts()) {
    files.push_back({"", path, hash_of_bytes(text), text});
  }
  IngredientCache cache;
  for (const auto& [key, path] : documents.ingredients()) {
    files.push_back({key, path, cache.hash_of(path)});
    for (const auto& library : cache.needs_of(path)) {
      files.push_back({library.key_under(key), library.path, cache.hash_of(library.path)});
    }
  }
  return files;
}

std::vector<RecordedUnit> units_of_run(const Scenario& scenario) {
  const auto& master = *scenario.master;
  std::vector<RecordedUnit> units;
  for (std::size_t index = 0; index < master.executive().models().size(); ++index) {
    const auto& id = master.executive().models()[index].model_id();
    const auto worker = scenario.placement.find(id);
    units.push_back({id, "model", false, worker != scenario.placement.end() ? worker->second : ""});
  }
  for (const auto* device : master.simulation().bench.devices()) {
    units.push_back({device->name(), "device", true});
    for (auto& id : device->real_units()) {
      units.push_back({std::move(id), "hardware", true});
    }
  }
  for (const auto& link : master.live().link_status()) {
    units.push_back({link.id, "link", true});
  }
  return units;
}

}  // namespace

Batch describe_run(const Scenario& scenario) {
  return {.facts = facts_of(scenario),
          .overrides = scenario.source.overrides,
          .files = files_of(*scenario.source.documents),
          .units = units_of_run(scenario),
          .outputs = outputs_of(*scenario.master)};
}

ScenarioSource source_of(const RunInfo& info) {
  ScenarioSource source{info.scenario, info.overrides};
  for (const auto& [key, value] : settings_implied_by(info.format)) {
    source.overrides.push_back(key + '=' + value);
  }
  for (const auto& file : info.files) {
    if (file.text) {
      source.documents->substitute(
          file.path, info.format == 1 ? migrate_format_1_yaml(*file.text) : *file.text);
    }
  }
  return source;
}

std::vector<std::string> notes_on_causes(const RunInfo& info, Maths maths) {
  std::vector<std::string> notes;
  if (info.format == 1) {
    notes.emplace_back(
        "The release of Orrery that made this file had faults that have since been corrected, and "
        "that may be the cause; CHANGELOG.md lists them.");
  }
  if (auto note = note_on_maths(info, maths)) {
    notes.push_back(std::move(*note));
  }
  std::vector<std::string> escaping;
  for (const auto& warning : info.warnings) {
    if (warning.kind == "maths_escape") {
      escaping.push_back(warning.name);
    } else if (warning.kind.starts_with("debugger_")) {
      notes.push_back(fmt::format("A debugger may have changed {} in the run; see the warning {}.",
                                  printable(warning.name), printable(warning.kind)));
    }
  }
  if (!escaping.empty()) {
    notes.push_back(some_of(escaping) +
                    " may round differently here; see the warning maths_escape.");
  }
  return notes;
}

Result<> check_replaces_no_source(std::string_view what, const std::filesystem::path& target,
                                  const std::vector<SourceFile>& sources) {
  std::error_code absent;
  for (auto place = canonical(target, absent); place.has_relative_path();
       place = place.parent_path()) {
    for (const auto& source : sources) {
      if (equivalent(source.path, place, absent)) {
        return failure(
            fmt::format("{} would replace {}, which it is made from; choose another name", what,
                        printable(target.string())));
      }
    }
  }
  return {};
}

}  // namespace orrery
