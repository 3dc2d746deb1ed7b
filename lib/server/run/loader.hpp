#pragma once

#include <algorithm>
#include <atomic>
#include <optional>
#include <string>

#include "orrery/checks/watcher.hpp"
#include "orrery/run/log.hpp"
#include "orrery/run/run_request.hpp"
#include "orrery/run/sampler.hpp"
#include "orrery/writer/journal.hpp"

namespace orrery {

struct StoredCheckpoint;

/// What a run has that no other can have meanwhile.
struct Holdings {
  std::string session{};  ///< Empty if its name is made up.
  bool has_attached_workers = false;
  bool has_links = false;
  bool has_devices = false;

  /// The session, which is known before anything is built.
  static Holdings of(const Outline& outline) {
    return {outline.has_named_session ? outline.session.name : "",
            std::ranges::any_of(outline.workers, &WorkerItem::attaches)};
  }

  [[nodiscard]] bool has_ports_or_devices() const { return has_links || has_devices; }

  [[nodiscard]] bool shares_session_with(const Holdings& other) const {
    return !session.empty() && session == other.session;
  }
};

/// What loading makes. All of it is there if the scenario is sound.
struct LoadedRun {
  Scenario scenario;
  std::optional<Journal> journal;
  std::optional<Sampler> sampler;
  std::optional<Watcher> watcher;
};

/// Makes a run from a request. Another run may be loaded meanwhile, so it checks all that it can
/// before it asks that one to make way.
class Loader {
 public:
  /// What it waits for, until go_on().
  enum class Need {
    nothing,
    session,  ///< Another master is to give up the name, and can go on without it.
    bench,    ///< Another run is to end.
  };

  /// `taken` is what the loaded run holds. It is empty if there are only runs that are ending.
  Loader(RunRequest request, const Facilities& facilities, std::optional<Holdings> taken,
         LoadedRun& into);

  /// On the run's scheduler thread. If it fails, the scenario says why.
  void load();

  // For the I/O thread.

  [[nodiscard]] const RunRequest& request() const { return request_; }
  [[nodiscard]] Need need() const { return need_.load(); }
  /// To be read while it needs something, or when it has finished.
  [[nodiscard]] const Holdings& holdings() const { return holdings_; }
  void go_on() { need_.store(Need::nothing); }
  void cancel() { is_cancelled_.store(true); }
  void pass_remarks_to(Log& log);

 private:
  [[nodiscard]] SimulationMaster& master() const { return *run_.scenario.master; }
  [[nodiscard]] BuildOptions options_for(Purpose purpose);
  [[nodiscard]] std::optional<RecordingTarget> recording_target() const;
  [[nodiscard]] Result<> check_record() const;
  [[nodiscard]] Result<std::optional<StoredCheckpoint>> read_start() const;
  Result<> build_and_begin(std::optional<StoredCheckpoint> start);
  Result<> take_the_session(const ScenarioSource& source);
  Result<> permit_replay(const StoredCheckpoint& start);
  Result<> take_the_bench();
  [[nodiscard]] Result<> check_bench() const;
  Result<> wait_for(Need need);
  Result<> begin(std::optional<StoredCheckpoint> start);

  const RunRequest request_;
  const Facilities& facilities_;
  const std::optional<Holdings> taken_;
  LoadedRun& run_;
  Holdings holdings_;
  std::atomic<Need> need_{Need::nothing};
  std::atomic<bool> is_cancelled_{false};
  Ring<FixedText> remarks_{SyncProtocol::max_participants};
};

}  // namespace orrery
