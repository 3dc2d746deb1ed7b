// The methods that save a run and go back to where it was.

#include <fmt/core.h>

#include "orrery/checkpoint/checkpoint_track.hpp"
#include "orrery/core/text.hpp"
#include "orrery/methods/checkpoint_json.hpp"
#include "orrery/methods/conversation.hpp"
#include "orrery/methods/hold.hpp"
#include "orrery/methods/methods.hpp"
#include "orrery/methods/reports.hpp"
#include "orrery/methods/status.hpp"

namespace orrery {
namespace {

CheckpointTrack& checkpoints_of(Run& run) {
  return *run.journal().find<CheckpointTrack>();
}

void save_checkpoint(Call& call) {
  auto& run = call.run();
  auto& checkpoints = checkpoints_of(run);
  const auto path = call.path("path");
  const bool overwrite = call.flag("overwrite");
  const auto checked = checkpoints.check_is_not_in_use(path).and_then(
      [&] { return check_checkpoint_path(path, overwrite); });
  if (!checked) {
    throw rpc_error(checked.error());
  }
  const auto snapshot = checkpoints.make_room(path, overwrite);
  const auto answer = [self = call.shared_from_this(), snapshot, path] {
    if (snapshot->outcome) {
      if (const auto& hold = self->conversation().hold()) {
        hold->note_saving(path);
      }
      self->reply(checkpoint_json(snapshot->file, snapshot->checkpoint));
    } else {
      self->fail(rpc_error(snapshot->outcome.error()));
    }
  };
  run.submit({[&checkpoints, snapshot](auto& /*master*/) { return checkpoints.take(*snapshot); },
              [&run, &checkpoints, snapshot, answer](const Result<Progress>& taken) {
                if (taken) {
                  checkpoints.write(snapshot);
                } else {
                  snapshot->outcome = failure(taken.error());
                  snapshot->is_done = true;
                }
                run.await([snapshot] { return snapshot->is_done.load(); }, answer);
              }});
}

// It is a load of the same scenario, so that a refusal leaves the present run as it is.
void restore_checkpoint(Call& call) {
  auto request = call.run().request().again();
  request.restore_once = call.path("path");
  const auto load = [self = call.shared_from_this(), request] {
    auto* former = self->supervisor().run();
    const auto events =
        former != nullptr ? former->watcher().made_events : std::vector<checks::MadeEvent>();
    self->supervisor().load(request, [self, events](const LoadOutcome& outcome) {
      if (outcome) {
        self->run().watcher().made_events = events;  // The checkpoint may have them.
        if (const auto& hold = self->conversation().hold()) {
          hold->note_restoring(self->path("path"));
        }
        self->send(status_text(self->supervisor()));
      } else {
        self->fail(rpc_error(outcome.error()));
      }
    });
  };
  if (auto* run = call.supervisor().run()) {  // The file may be one that it is still writing.
    run->await([run] { return checkpoints_of(*run).is_idle(); }, load);
  } else {
    load();
  }
}

}  // namespace

Json checkpoint_json(const std::filesystem::path& file, const Checkpoint& checkpoint) {
  auto unsaved = Json::array();
  for (const auto& part : checkpoint.state.parts) {
    if (!part.obstacle.empty()) {
      unsaved.push_back({{"part", part.name}, {"reason", part.obstacle}});
    }
  }
  const auto& progress = checkpoint.state.progress;
  return {{"path", file.string()},       {"time", format_seconds(progress.time)},
          {"ticks", progress.ticks},     {"digest", fmt::format("{:016x}", progress.digest)},
          {"inputs", checkpoint.inputs}, {"unsaved", std::move(unsaved)}};
}

std::vector<Method> checkpoint_methods() {
  using Type = MethodParameter::Type;
  const MethodParameter path{"path", Type::text, "The file, as the daemon sees it."};
  return {
      {"checkpoint.save",
       Job::Kind::changes,
       "Saves the run as it stands, without pausing it.",
       {path, {"overwrite", Type::boolean, "Whether to replace a file that exists.", false}},
       "Once the file is on the disk: `path`, `time`, `ticks`, `digest`, `inputs`, and `unsaved`, "
       "the parts for whose sake restoring will replay the run.",
       save_checkpoint},
      {"checkpoint.restore",
       Job::Kind::changes,
       "Loads the scenario again, and stands by at a checkpoint. One that does not fit leaves the "
       "run as it was.",
       {path},
       "Status.",
       restore_checkpoint},
  };
}

}  // namespace orrery
