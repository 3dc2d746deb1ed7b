#include "orrery/checkpoint/checkpoint_origin.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/inputs/input_player.hpp"
#include "orrery/run_file/needed_libraries.hpp"
#include "orrery/run_file/run_description.hpp"
#include "orrery/run_file/saved_hashes.hpp"
#include "orrery/sim/guarded.hpp"
#include "orrery/system/confinement.hpp"

namespace orrery {
namespace {

constexpr WarningKind before_checkpoint{
    "before_checkpoint", [](std::string_view /*subject*/, const Evidence& evidence) {
      return fmt::format(
          "the scenario has commands or faults before the checkpoint's time, {} s, that the saved "
          "run did not have; they have no effect",
          format_real(evidence.numbers[0]));
    }};

std::filesystem::file_time_type time_of_writing(const std::filesystem::path& path) {
  std::error_code unknown;
  return last_write_time(path, unknown);
}

std::string list_briefly(const std::vector<std::string>& clauses) {
  const auto shown = std::span(clauses).first(std::min<std::size_t>(clauses.size(), 8));
  const auto more = clauses.size() - shown.size();
  return printable(fmt::format("{}{}", fmt::join(shown, "; "),
                               more > 0 ? fmt::format("; and {} more", more) : ""));
}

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

Origin::Origin(const Scenario& scenario)
    : scenario_(scenario),
      master_(*scenario.master),
      agenda_(ResolvedAgenda::of(master_.simulation())) {
  IngredientCache cache;
  for (const auto& [key, path] : scenario.source.documents->ingredients()) {
    ingredients_.push_back({key, path, time_of_writing(path)});
    for (const auto& needed : cache.needs_of(path)) {
      ingredients_.push_back({needed.key_under(key), needed.path, time_of_writing(needed.path)});
    }
  }
}

Result<> Origin::check_fit(const StoredCheckpoint& stored) const {
  const auto& simulation = master_.simulation();
  const auto time = stored.checkpoint.state.progress.time;
  auto cause = difference_of(stored.checkpoint.terms, terms_of(scenario_));
  if (!cause && time > simulation.settings.stop_time) {
    cause = fmt::format("it is at {} s, after simulation.stop_time ({} s)", format_seconds(time),
                        format_seconds(simulation.settings.stop_time));
  }
  if (const auto& refusals = scenario_.plans.restore_refusals; !cause && !refusals.empty()) {
    cause = refusals.front();
  }
  if (cause) {
    return failure(fmt::format("the checkpoint {} does not fit this scenario: {}",
                               printable(stored.file.path().string()), *cause));
  }
  return {};
}

Result<> Origin::restore(const StoredCheckpoint& stored, const ReplayPermit& permit) {
  const auto& checkpoint = stored.checkpoint;
  const auto name = printable(stored.file.path().string());
  auto& notices = master_.simulation().notices;

  notices.mute(true);  // What happens in a replay has been logged once already.
  const auto how = bring_back(stored, permit);
  notices.mute(false);
  if (!how) {
    return failure(
        fmt::format("the checkpoint {} cannot be restored{}", name, how.error().message));
  }
  notices.set_time(checkpoint.state.progress.time);
  notices.inherit(checkpoint.warnings);
  notices.say("checkpoint", fmt::format("restored {}{}", name, *how));
  adopt_agenda(checkpoint);
  return {};
}

/// The result, and the error too, is the rest of a sentence that ends in "restored".
Result<std::string> Origin::bring_back(const StoredCheckpoint& stored, const ReplayPermit& permit) {
  const auto& state = stored.checkpoint.state;
  auto reasons = changed_files(stored.checkpoint);
  // No digest holds a computer's memory, so a replay could not tell whether it came out the same.
  const auto is_of_computer = [](auto& reason) { return reason.starts_with("emulator"); };
  if (const auto file = std::ranges::find_if(reasons, is_of_computer); file != reasons.end()) {
    return failure(
        fmt::format(": {}; use the flight software that it was saved with, or save it again",
                    printable(*file)));
  }
  const bool has_same_files = reasons.empty();
  std::ranges::move(MasterState::obstacles(master_, state), std::back_inserter(reasons));
  if (reasons.empty()) {
    const auto restored = MasterState::restore(master_, state);
    return restored ? Result<std::string>() : failure(": " + restored.error().message);
  }
  const auto why = list_briefly(reasons);
  const auto permitted = permit(stored);
  const auto replayed = permitted.and_then([&] { return replay(stored); });
  if (replayed) {
    return fmt::format(" by replay ({})", why);
  }
  const auto& refusal = replayed.error().message;
  // A later stop time for an FMU is the one obstacle that MasterState::restore() lets pass.
  if (has_same_files && master_.state() == RunState::standby &&
      MasterState::restore(master_, state)) {
    return fmt::format(" from its state, although {}, since a replay was refused: {}", why,
                       refusal);
  }
  const auto notes = permitted
                         ? notes_on_causes(stored.file.info(), master_.simulation().settings.maths)
                         : std::vector<std::string>();
  return failure(fmt::format(" by replay ({}): {}{}{}", why, refusal, notes.empty() ? "" : ". ",
                             fmt::join(notes, " ")));
}

void Origin::describe(Checkpoint& checkpoint) const {
  checkpoint.terms = terms_of(scenario_);
  checkpoint.ingredients = hash_ingredients();
  checkpoint.agendas =
      history_.empty() ? std::vector{agenda_.by_names(master_.simulation())} : history_;
}

std::vector<Checkpoint::Ingredient> Origin::hash_ingredients() const {
  IngredientCache cache;
  std::vector<Checkpoint::Ingredient> hashed;
  hashed.reserve(ingredients_.size());
  for (const auto& [key, path, written] : ingredients_) {
    hashed.push_back({key, time_of_writing(path) == written ? cache.hash_of(path)
                                                            : "changed since it was loaded"});
  }
  return hashed;
}

std::vector<std::string> Origin::changed_files(const Checkpoint& checkpoint) const {
  const SavedHashes saved(checkpoint.ingredients);
  std::vector<std::string> changed;
  const auto present = hash_ingredients();
  for (std::size_t index = 0; index < present.size(); ++index) {
    const auto& [key, hash] = present[index];
    if (saved.has_changed(key, hash)) {
      changed.push_back(
          fmt::format("{}: {} has changed", key, ingredients_[index].path.filename().string()));
    }
  }
  return changed;
}

Result<> Origin::replay(const StoredCheckpoint& stored) {
  const auto& checkpoint = stored.checkpoint;
  const auto& goal = checkpoint.state.progress;
  auto& simulation = master_.simulation();
  for (auto agenda = checkpoint.agendas.begin(); agenda != checkpoint.agendas.end(); ++agenda) {
    const auto resolved = ResolvedAgenda::of(*agenda, simulation);
    if (!resolved) {
      return failure(resolved.error());
    }
    resolved->adopt(agenda->from, simulation);
    const auto next = agenda + 1;
    const bool is_last = next == checkpoint.agendas.end();
    InputPlayer player(stored.file, master_, agenda->first_input,
                       is_last ? checkpoint.inputs : next->first_input);
    if (auto played = master_.replay_until(player, is_last ? goal.time : next->from); !played) {
      return played;
    }
    if (player.refused() > 0) {
      return failure(player.first_refusal());
    }
  }
  if (master_.progress().digest != goal.digest) {
    return failure(fmt::format(
        "at {} s the digest is {:016x}, and was {:016x}; use the models, and the kind of bench, "
        "that it was saved with; or, if real units took part, look into that run with orrery "
        "replay --until",
        format_seconds(goal.time), master_.progress().digest, goal.digest));
  }
  return {};
}

// The past is the checkpoint's, and what is still to come is this scenario's.
void Origin::adopt_agenda(const Checkpoint& checkpoint) {
  auto& simulation = master_.simulation();
  auto own = agenda_.by_names(simulation);
  own.from = checkpoint.state.progress.time;
  own.first_input = checkpoint.inputs;
  history_ = checkpoint.agendas;
  if (own.commands == history_.back().commands && own.faults == history_.back().faults) {
    return;
  }
  if (const auto missed = count_missed(own, history_); missed > 0) {
    simulation.notices.warn(before_checkpoint, "(scenario)",
                            {.numbers = {to_seconds(own.from.time_since_epoch())}}, missed);
  }
  agenda_.adopt(own.from, simulation);
  history_.push_back(std::move(own));
}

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
