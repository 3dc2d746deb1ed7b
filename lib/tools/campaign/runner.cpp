#include "orrery/campaign/runner.hpp"

#include <array>
#include <mutex>

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include "orrery/campaign/case_folder.hpp"
#include "orrery/campaign/draws.hpp"
#include "orrery/campaign/evidence.hpp"
#include "orrery/campaign/interpreter.hpp"
#include "orrery/campaign/jobs.hpp"
#include "orrery/campaign/lean_recording.hpp"
#include "orrery/campaign/live_daemon.hpp"
#include "orrery/campaign/own_daemon.hpp"
#include "orrery/campaign/precheck.hpp"
#include "orrery/campaign/provenance.hpp"
#include "orrery/campaign/report_folder.hpp"
#include "orrery/campaign/rerun.hpp"
#include "orrery/core/calendar.hpp"
#include "orrery/rpc/event_loop.hpp"
#include "orrery/run_file/run_file.hpp"
#include "orrery/system/scratch_folder.hpp"

namespace orrery::campaign {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

std::size_t usable_cpus() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string date_now() {
  return format_date(std::chrono::floor<std::chrono::seconds>(Calendar::zulu_time()));
}

double seconds_since(MonotonicTime then) {
  return to_seconds(
      std::chrono::round<std::chrono::milliseconds>(std::chrono::steady_clock::now() - then));
}

/// One call of run(). Until the first case begins, it throws an RpcError to refuse the order.
class Runner {
 public:
  Runner(const CampaignRequest& request, const Registry& registry, const Callbacks& callbacks)
      : request_(request),
        callbacks_(callbacks),
        plan_(value_or_refuse(make_plan(request.campaign, request.selection))),
        interpreter_(value_or_refuse(Interpreter::find())) {
    head_report();
    request.socket ? reach_daemon() : provide_daemons(registry);
    report_.build = provenance_->build();
    request.reruns_failed ? list_rerun() : list_cases();
    for (const auto& result : std::span(report_.cases).first(plan_.cases.size())) {
      if (result.verdict == Verdict::pass || result.started.empty()) {
        provenance_->expect(result.sources);
      }
    }
    progress_.cases = to_run_.size();
    // Nothing is written until the request is known to be sound.
    folder_.emplace(value_or_refuse(ReportFolder::open(request.out)));
  }

  Report run() && {
    EventLoop loop;
    std::ranges::for_each(std::exchange(report_.notes, {}),
                          [this](const auto& text) { note(text); });
    for (std::size_t position = 0; position < plan_.cases.size(); ++position) {
      if (auto& result = report_.cases[position]; result.started.empty()) {
        result.earlier_attempts = folder_of(plan_.cases[position]).attempts_to_keep();
      }
    }
    keep_for_log(folder_->replacement());
    value_or_refuse(publish());
    Jobs jobs(
        to_run_, daemons_,
        [this](std::size_t position, Daemon& daemon) {
          return run_case(plan_.cases[position], daemon);
        },
        is_interrupted_, [&loop] { loop.wake(); });
    loop.run(
        [&](MonotonicTime now) {
          if (!follow(jobs.update(), now)) {
            loop.stop();
          }
        },
        [this](std::string_view signal) {
          if (!is_interrupted_.exchange(true)) {
            note("the campaign was interrupted by " + std::string(signal));
          }
        });
    if (live_daemon_ != nullptr) {
      const auto deadline =
          Deadline(0s, is_interrupted_).for_cleanup(request_.campaign.timeout, 1s);
      if (const auto restored = live_daemon_->restore_scenario(deadline); !restored) {
        note("the daemon's own scenario could not be loaded again: " + restored.error().message);
      }
    }
    std::ranges::for_each(judge_draws(report_), [this](const auto& text) { note(text); });
    for (std::size_t position = 0; position < plan_.cases.size(); ++position) {
      folder_of(plan_.cases[position]).overrule(report_.cases[position]);
    }
    value_or_refuse(publish());
    return std::move(report_);
  }

 private:
  void head_report() {
    const auto& campaign = request_.campaign;
    report_.campaign = campaign.name;
    report_.orrery = ORRERY_VERSION;
    report_.started = date_now();
    report_.scenario = campaign.scenario;
    report_.socket = request_.socket.value_or("");
    report_.budget = campaign.budget;
    report_.cases_in_campaign = plan_.cases_in_campaign;
    report_.shard = plan_.shard;
    report_.listed_requirements = campaign.requirements;
    for (const auto& [name, file, hash, requirements] : campaign.procedures) {
      report_.procedures.push_back(
          {name, requirements.value_or(std::vector<std::string>()), requirements.has_value()});
    }
    if (campaign.monte_carlo) {
      report_.script_parameters = campaign.monte_carlo->script_parameters();
    }
  }

  void reach_daemon() {
    auto live = value_or_refuse(LiveDaemon::reach(
        {*request_.socket, request_.arms, request_.resets}, request_.campaign, report_.notes));
    live_daemon_ = live.get();
    daemons_.push_back(std::move(live));
    count_jobs("they share one daemon");
    const auto& loaded = live_daemon_->sources();
    provenance_.emplace(request_.campaign.scenario, loaded.value("program", ""));
    provenance_->expect(sources_from(loaded, request_.campaign.scenario));
  }

  void provide_daemons(const Registry& registry) {
    const auto& campaign = request_.campaign;
    const auto found = precheck({campaign.scenario, plan_.cases.front().draw.overrides}, registry,
                                campaign.timeout);
    if (!found) {
      throw RpcError(found.error());
    }
    if (found->has_real_outputs && !request_.arms) {
      throw RpcError{RpcCode::host_unfit,
                     "the scenario has real outputs, and each case has to arm them; add --arm"};
    }
    count_jobs(found->why_one_at_a_time);
    // What keeps cases apart is also what makes a run dear to repeat: a bench, or the wall clock.
    is_lean_ =
        !campaign.records_all && !found->says_what_to_record && found->why_one_at_a_time.empty();
    provenance_.emplace(campaign.scenario, hash_of_file(sibling_program("orreryd")).value_or(""));
    provenance_->expect(
        std::array{Source{std::string(source_key::scenario), campaign.scenario, scenario_hash_}});
    sockets_.emplace(value_or_refuse(ScratchFolder::create()));
    for (std::size_t job = 0; job < report_.jobs; ++job) {
      daemons_.push_back(std::make_unique<OwnDaemon>(
          campaign.scenario, sockets_->path() / std::to_string(job), request_.arms));
    }
  }

  void count_jobs(const std::string& why_one_at_a_time) {
    report_.jobs = std::min(request_.jobs.value_or(usable_cpus()), plan_.cases.size());
    if (!why_one_at_a_time.empty() && std::exchange(report_.jobs, 1) > 1 && request_.jobs) {
      report_.notes.push_back("the cases run one at a time, as " + why_one_at_a_time);
    }
  }

  [[nodiscard]] CaseResult blank_result(const Case& test) const {
    CaseResult result;
    result.name = test.name;
    result.procedure = test.procedure.name;
    result.file = test.procedure.file;
    result.file_hash = test.procedure.hash;
    result.scenario_hash = scenario_hash_;
    result.sources = {procedure_source(test.procedure.file, test.procedure.hash)};
    result.number = test.number;
    result.parameters = test.draw.parameters;
    result.set = test.draw.overrides;
    result.repeat = request_.repeat(test);
    return result;
  }

  /// Every case is an ERROR until it is known to be something else.
  void list_cases() {
    for (const auto& test : plan_.cases) {
      if (test.is_chosen) {
        to_run_.push_back(report_.cases.size());
      }
      report_.cases.emplace_back(blank_result(test)).reasons = {
          test.is_chosen ? "not run: the campaign did not get this far"
                         : "not run: it has changed since its last run, and was not chosen"};
    }
  }

  /// A rerun of a few cases must not cost the report all its others.
  void list_rerun() {
    auto earlier = value_or_refuse(report_to_rerun(request_.out, report_));
    plan_.list_also(request_.campaign, earlier.cases);
    list_cases();
    carry_over(std::move(earlier), report_, to_run_);
  }

  [[nodiscard]] CaseFolder folder_of(const Case& test) const {
    return {folder_->path(), test.folder()};
  }

  /// For any thread.
  void keep_for_log(std::string line) {
    if (const std::scoped_lock lock(file_log_mutex_); !line.empty()) {
      file_log_.push_back(std::move(line));
    }
  }

  /// On a job's thread.
  [[nodiscard]] CaseResult run_case(const Case& test, Daemon& daemon) {
    const auto date = std::chrono::system_clock::now();
    const MonotonicTime began = std::chrono::steady_clock::now();
    const Deadline deadline(request_.campaign.timeout, is_interrupted_);
    Findings findings(blank_result(test));
    findings.result.started = date_now();
    findings.result.bench.host = host_name();
    std::vector<fs::path> run_files;
    const auto case_folder = folder_of(test);
    try {
      keep_for_log(or_throw(case_folder.make_room()));
      const auto& folder = case_folder.path();
      findings.result.folder = test.folder();
      run_procedure(with_recording(test), folder, daemon, deadline, findings);
      provenance_->record(date, findings);
      run_files = run_files_from(folder / Daemon::run_file_name);
      if (run_files.empty() && findings.is_recorded) {
        findings.evidence_is_lost("the recording is not in " + folder.string());
      }
      examine_recordings(run_files, findings);
    } catch (const std::exception& exception) {
      findings.simulator_broke(exception.what());
    }
    auto result = std::move(findings).conclude();
    add_evidence(result, run_files, deadline);
    if (!result.folder.empty()) {
      case_folder.close(result);
      result.earlier_attempts = case_folder.earlier_attempts();
    }
    result.wall_seconds = seconds_since(began);
    return result;
  }

  [[nodiscard]] Case with_recording(Case test) const {
    if (is_lean_ || request_.campaign.records_all) {
      test.draw.overrides.emplace_back(is_lean_ ? lean_recording : whole_recording);
    }
    return test;
  }

  /// Gives a case the run file that is worth looking at, and its plots. The verdict is settled.
  void add_evidence(CaseResult& result, std::span<const fs::path> run_files,
                    const Deadline& deadline) const try {
    if (!run_files.empty()) {
      const auto trouble = std::ranges::find_if(
          result.checks, [](const Check& check) { return check.verdict != Verdict::pass; });
      const auto last = run_files.size() - 1;
      const auto run = trouble == result.checks.end() ? last : std::min(trouble->run, last);
      result.run_file = fs::path(result.folder) / run_files[run].filename();
      result.is_lean = is_lean_;
      if (is_lean_) {
        record_failures_in_full(run_files, deadline, result);
      }
    }
    plot_failures(run_files, result);
  } catch (const std::exception& exception) {
    result.notes.push_back(fmt::format("a plot cannot be made: {}", exception.what()));
  }

  void run_procedure(const Case& test, const fs::path& folder, Daemon& daemon,
                     const Deadline& deadline, Findings& findings) const {
    const auto socket = daemon.begin(test, folder, deadline, findings);
    if (socket) {
      interpreter_.run({{"procedure", fs::absolute(test.procedure.file).string()},
                        {"name", test.name},
                        {"socket", socket->string()},
                        {"folder", fs::absolute(folder).string()},
                        {"parameters", test.draw.parameters},
                        {"budget", request_.campaign.budget}},
                       folder, deadline, findings);
    }
    daemon.end(deadline, findings);
    if (!socket) {  // Said after the end, as a daemon that has died tells the deeper cause.
      findings.simulator_broke(socket.error().message);
    }
  }

  /// False once all is done.
  bool follow(Jobs::Update update, MonotonicTime now) {
    std::unique_lock lock(file_log_mutex_);
    std::ranges::for_each(std::exchange(file_log_, {}), callbacks_.log);
    lock.unlock();
    for (auto& [position, result] : std::exchange(update.ended, {})) {
      auto& listed = report_.cases[position];
      result.earlier_verdicts = std::move(listed.earlier_verdicts);
      listed = std::move(result);
      progress_.done.add(listed.verdict);
      callbacks_.case_ended(listed);
      is_published_ = false;
    }
    progress_.elapsed = now - began_;
    progress_.running.clear();
    for (const auto position : update.running) {
      progress_.running.push_back(plan_.cases[position].name);
    }
    callbacks_.progress(progress_);
    // So that even SIGKILL leaves nearly all. If this fails, the last attempt will say so.
    if (!is_published_ && now >= next_publishing_ && !update.is_last && !is_interrupted_) {
      [[maybe_unused]] const auto published = publish();
    }
    return !update.is_last;
  }

  Result<> publish() {
    const MonotonicTime before = std::chrono::steady_clock::now();
    report_.wall_seconds = seconds_since(began_);
    auto written = folder_->write(report_);
    const MonotonicTime now = std::chrono::steady_clock::now();
    next_publishing_ = now + std::max<Duration>(1s, 50 * (now - before));
    is_published_ = true;
    return written;
  }

  void note(const std::string& text) {
    report_.notes.push_back(text);
    callbacks_.log("note: " + text);
  }

  const CampaignRequest& request_;
  const Callbacks& callbacks_;
  MonotonicTime began_ = std::chrono::steady_clock::now();
  Plan plan_;
  Interpreter interpreter_;
  std::string scenario_hash_ = hash_of_file(request_.campaign.scenario).value_or("");
  bool is_lean_ = false;
  std::optional<ReportFolder> folder_;
  std::optional<Provenance> provenance_;
  std::atomic<bool> is_interrupted_{false};
  std::mutex file_log_mutex_;
  std::vector<std::string> file_log_;  ///< What the callback has yet to be given.

  std::optional<ScratchFolder> sockets_;
  std::vector<std::unique_ptr<Daemon>> daemons_;
  LiveDaemon* live_daemon_ = nullptr;  ///< The only one of those, with --socket.

  Report report_;                    ///< Its first cases are the plan's, in order.
  std::vector<std::size_t> to_run_;  ///< Positions in both.
  CampaignProgress progress_;
  bool is_published_ = false;
  MonotonicTime next_publishing_;
};

}  // namespace

tl::expected<Report, RpcError> run(const CampaignRequest& request, const Registry& registry,
                                   const Callbacks& callbacks) try {
  return Runner(request, registry, callbacks).run();
} catch (const RpcError& refusal) {
  return tl::unexpected(refusal);
}

}  // namespace orrery::campaign
