#include "orrery/run/loader.hpp"

#include <algorithm>
#include <thread>

#include "orrery/checkpoint/checkpoint_track.hpp"
#include "orrery/replay/replay.hpp"
#include "orrery/sim/guarded.hpp"

namespace orrery {
namespace {

IfSaved if_saved(const RunRequest& request) {
  if (request.overwrite) {
    return IfSaved::overwrite;
  }
  return request.must_save && !request.checkpoint() ? IfSaved::refuse_to_run : IfSaved::keep;
}

}  // namespace

Loader::Loader(RunRequest request, const Facilities& facilities, std::optional<Holdings> taken,
               LoadedRun& into)
    : request_(std::move(request)), facilities_(facilities), taken_(std::move(taken)), run_(into) {}

void Loader::load() {
  const auto loaded = guarded("loading", Blame::host, [this] {
    return check_record().and_then([this] { return read_start(); }).and_then([this](auto start) {
      return build_and_begin(std::move(start));
    });
  });
  if (!loaded) {
    run_.scenario.error = loaded.error();
  }
}

/// Before anything is loaded, so that a name which is taken costs no other run its place.
Result<> Loader::check_record() const {
  if (!request_.record) {
    return {};
  }
  if (std::error_code absent; request_.restore && request_.overwrite &&
                              equivalent(*request_.record, *request_.restore, absent)) {
    return failure("the recording would replace the checkpoint; choose another name");
  }
  return check_can_create(*request_.record, recording_target()->if_exists);
}

std::optional<RecordingTarget> Loader::recording_target() const {
  if (request_.record) {
    const auto at_first = request_.overwrite ? IfExists::overwrite : IfExists::refuse;
    return RecordingTarget{.file = *request_.record,
                           .if_exists = request_.is_again ? IfExists::renumber : at_first,
                           .is_whole = request_.records_all};
  }
  if (const auto& folder = facilities_.run_folder) {
    return RecordingTarget{folder->file_for(run_.scenario.name, Calendar::zulu_time()),
                           IfExists::renumber, folder};
  }
  return std::nullopt;
}

/// The checkpoint that the run begins with. The recording of a restored run has it inside.
Result<std::optional<StoredCheckpoint>> Loader::read_start() const {
  if (request_.replay && StoredCheckpoint::is_in(request_.replay->file())) {
    return StoredCheckpoint::read(request_.replay->file());
  }
  if (const auto& file = request_.checkpoint()) {
    return StoredCheckpoint::open(*file);
  }
  return std::nullopt;
}

BuildOptions Loader::options_for(Purpose purpose) {
  return {purpose, facilities_.worker_program,
          [this](const std::string& text) { remarks_.push(FixedText(text)); },
          [this] { return !is_cancelled_.load(); }};
}

Result<> Loader::build_and_begin(std::optional<StoredCheckpoint> start) {
  auto source = request_.source;
  const auto options = options_for(request_.replay ? Purpose::replay : Purpose::run);
  std::optional<ScenarioDraft> draft(std::in_place, source, facilities_.registry, options);
  InheritedSettings inherited;
  // A replay has the recorded run's overrides, and is refused any other settings that it tries.
  if (start && !request_.replay && draft->outline()) {
    inherited = inherited_settings(start->checkpoint.terms, draft->outline()->settings);
  }
  if (!inherited.overrides.empty()) {
    std::ranges::copy(inherited.overrides, std::back_inserter(source.overrides));
    draft.emplace(source, facilities_.registry, options);
  }
  auto& scenario = run_.scenario;
  if (draft->is_sound() && !request_.replay) {
    holdings_ = Holdings::of(*draft->outline());
    if (auto taken = take_the_session(source); !taken || !scenario.is_sound()) {
      return taken;
    }
  }
  scenario = std::move(*draft).build();
  if (!scenario.is_sound()) {
    return {};
  }
  run_.journal.emplace(scenario, recording_target());
  for (const auto& change : inherited.changes) {
    if (change.matters_to(master().simulation())) {
      run_.journal->warn("from_checkpoint", change.key, change.message);
    }
  }
  return begin(std::move(start));
}

/// The mistakes that it finds are left in the scenario.
Result<> Loader::take_the_session(const ScenarioSource& source) {
  if (!taken_ || holdings_.session.empty()) {
    return {};
  }
  // A script may start the next worker only when the last has exited, which takes the end of its
  // run. A load or a reset asks for that end anyway, but a restore has to keep the run.
  const bool must_dismiss_workers = holdings_.shares_session_with(*taken_) &&
                                    holdings_.has_attached_workers &&
                                    taken_->has_attached_workers && !request_.restore_once;
  if (!must_dismiss_workers) {
    return wait_for(Need::session);
  }
  run_.scenario = build_scenario(source, facilities_.registry, options_for(Purpose::precheck));
  if (!run_.scenario.is_sound()) {
    return {};
  }
  return check_bench().and_then([this] { return wait_for(Need::bench); }).map([this] {
    run_.scenario.master.reset();
  });
}

/// The run file is made last, so that a run which cannot begin leaves none and replaces none.
Result<> Loader::begin(std::optional<StoredCheckpoint> start) {
  auto& checkpoints = run_.journal->add<CheckpointTrack>();
  run_.sampler.emplace(master());
  run_.watcher.emplace(master(), facilities_.wake);
  if (request_.replay) {
    request_.replay->attach(master(), start ? &start->checkpoint : nullptr);
  }
  const auto restore = [&] {
    return checkpoints.restore([this](const auto& stored) { return permit_replay(stored); })
        .and_then([this] { return take_the_bench(); });
  };
  return checkpoints.prepare(std::move(start), if_saved(request_))
      .and_then([&] { return master().initialise(restore); })
      .and_then([&] { return run_.journal->start(facilities_.wake); });
}

Result<> Loader::permit_replay(const StoredCheckpoint& start) {
  if (facilities_.allows_io || request_.replay) {
    return {};
  }
  return rehearse_replay(start, run_.scenario.source, facilities_.registry,
                         options_for(Purpose::replay));
}

/// Comes when the models are ready and restored, so that little is left which could refuse the run
/// after another has ended for it.
Result<> Loader::take_the_bench() {
  constexpr auto device = Participant::Stage::device;
  auto& simulation = master().simulation();
  holdings_.has_links = !request_.replay && master().live().has_links();
  holdings_.has_devices = !simulation.bench.devices().empty();
  if (!taken_ || !holdings_.has_ports_or_devices()) {
    return {};
  }
  return check_bench()
      .and_then([&] {
        return taken_->has_devices ? Result<>() : simulation.participants.open(device, device);
      })
      .and_then([&] { return wait_for(Need::bench); });
}

Result<> Loader::check_bench() const {
  return master().simulation().environment().check_open();
}

Result<> Loader::wait_for(Need need) {
  need_.store(need);
  facilities_.wake();
  while (need_.load() == need && !is_cancelled_.load()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return is_cancelled_.load() ? failure("loading was stopped", Blame::run) : Result<>();
}

void Loader::pass_remarks_to(Log& log) {
  while (const auto remark = remarks_.pop()) {
    log.write({.message = std::string(remark->view())});
  }
}

}  // namespace orrery
