#include "orrery/replay/replay.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/format.h>

#include "daemon/cli/confined.hpp"
#include "daemon/cli/debug.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/cli/subcommand.hpp"
#include "daemon/console_log.hpp"
#include "daemon/simulator_process.hpp"
#include "orrery/core/text.hpp"
#include "orrery/data/labelled_value.hpp"
#include "orrery/methods/reports.hpp"
#include "orrery/system/scratch_folder.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_other_models_shown = 8;

bool is_about_recording(std::string_view assignment) {
  return assignment.starts_with("record=") || assignment.starts_with("record.");
}

Json departure_json(const Departure& departure) {
  const auto& models = departure.models;
  Json json{{"tick", departure.tick},
            {"time", time_json(departure.time)},
            {"model", models.empty() ? Json() : Json(models.front())},
            {"models", models}};
  if (departure.since < departure.tick) {
    json["since_tick"] = departure.since;
  }
  if (const auto& parameter = departure.parameter) {
    json["parameter"] = parameter->name;
    json["recorded"] = value_json(parameter->recorded);
    json["replayed"] = value_json(parameter->replayed);
  }
  if (!departure.cause.empty()) {
    json["cause"] = departure.cause;
  }
  if (!departure.stream.empty()) {
    json["stream"] = departure.stream;
  }
  return json;
}

/// `is_enough` says that the replay has been checked as far as it was asked to go.
Json verdict_json(const ReplayVerdict& verdict, bool is_enough) {
  auto json = verdict.departure ? departure_json(*verdict.departure) : Json::object();
  json["identical"] = verdict.departure ? Json(false) : is_enough ? Json(true) : Json();
  json["ticks"] = verdict.ticks;
  if (!verdict.departure && !verdict.is_whole) {
    json["recorded_ticks"] = verdict.recorded_ticks;
  }
  if (verdict.has_failed_again) {
    json["failed_again"] = *verdict.has_failed_again;
  }
  for (const auto& file : verdict.changed_files) {
    json["changed_files"].push_back(file.path.string());
  }
  if (!verdict.notes.empty()) {
    json["notes"] = verdict.notes;
  }
  return json;
}

std::string describe_departure(const Departure& departure) {
  const auto& models = departure.models;
  auto text =
      fmt::format("differs at tick {} ({} s)", departure.tick, format_seconds(departure.time));
  text += models.empty() ? "" : " in " + printable(models.front());
  text += departure.cause.empty() ? "\n" : ": " + printable(departure.cause) + '\n';
  if (const auto& parameter = departure.parameter) {
    text += fmt::format("  {} was {}, and is now {}\n", printable(parameter->name),
                        printable(format_value(parameter->recorded, parameter->labels)),
                        printable(format_value(parameter->replayed, parameter->labels)));
  } else if (departure.cause.empty()) {
    text += "  the file has no sample of a parameter that differs at that tick\n";
  }
  if (models.size() > 1) {
    const auto shown =
        std::span(models).subspan(1, std::min(models.size() - 1, max_other_models_shown));
    text += printable(fmt::format("  and in {}", fmt::join(shown, ", ")));
    text += shown.size() + 1 < models.size()
                ? fmt::format(" and {} more\n", models.size() - 1 - shown.size())
                : "\n";
  }
  if (departure.since < departure.tick && departure.cause.empty()) {
    text += fmt::format(
        "  the file has no digest just before that, so it may have begun as early as tick {}\n",
        departure.since);
  }
  return text;
}

std::string describe_sameness(const ReplayVerdict& verdict, bool is_enough) {
  if (verdict.ticks == 0 && !is_enough) {
    return "no verdict: no tick was compared\n";
  }
  if (verdict.is_whole && is_enough) {
    return fmt::format("identical: {} tick{}\n", verdict.ticks, verdict.ticks == 1 ? "" : "s");
  }
  return fmt::format("{}: {} of {} ticks are known to be the same\n",
                     is_enough ? "identical so far" : "no verdict", verdict.ticks,
                     verdict.recorded_ticks);
}

std::string describe_verdict(const ReplayVerdict& verdict, bool is_enough) {
  auto text = verdict.departure ? describe_departure(*verdict.departure)
                                : describe_sameness(verdict, is_enough);
  for (const auto& file : verdict.changed_files) {
    text += file.describe() + '\n';
  }
  for (const auto& note : verdict.notes) {
    text += note + '\n';
  }
  return text;
}

/// `orrery replay`: one recorded run, from loading to the verdict.
class ReplayCommand {
 public:
  ReplayCommand(const Arguments& arguments, Output& output, std::shared_ptr<Replay> replay,
                std::optional<SimTime> until)
      : arguments_(arguments), output_(output), replay_(std::move(replay)), until_(until) {}

  int run() {
    RunRequest request{
        .source = replay_->source(),
        .overwrite = arguments_.has("--overwrite"),
        .records_all = std::ranges::none_of(arguments_.all("--set"), is_about_recording),
        .replay = replay_};
    if (arguments_.has("--record")) {
      request.record = arguments_.one("--record");
    }
    supervisor_.on_ended = [this](const Run& /*run*/) { on_ended(); };
    for (const auto& file : replay_->changed_files()) {
      ConsoleLog().write(
          {Severity::warning, "about to load a file that has changed since the run: " +
                                  printable(file.path.string())});
    }
    // The scheduler thread starts here, and so is confined. This one stays free for the socket.
    const auto loading = confinement_.run([&] {
      supervisor_.load(std::move(request),
                       [this](const LoadOutcome& outcome) { on_loaded(outcome); });
    });
    if (!loading) {
      return output_.fail(rpc_error(loading.error()));
    }
    supervisor_.forbid_loading("this is orrery replay, which has one run; start it again");

    const bool is_clean = process_.run([this](MonotonicTime now) { on_poll(now); });
    if (!exit_status_) {
      exit_status_ = output_.fail(rpc_error(Error{"the replay was interrupted", Blame::run}));
    }
    if (!is_clean) {
      process_.abandon(*exit_status_);
    }
    return *exit_status_;
  }

 private:
  [[nodiscard]] const SimulationMaster& master() const { return supervisor_.run()->master(); }

  /// Ticks that have run in a gap of the file, or could not run at all, are not known to be the
  /// same.
  [[nodiscard]] bool is_enough(const ReplayVerdict& verdict) const {
    const auto progress = master().progress();
    return verdict.has_evidence && (verdict.is_whole || (until_ && progress.time >= *until_ &&
                                                         verdict.ticks >= progress.ticks));
  }

  [[nodiscard]] ReplayVerdict verdict_so_far() const {
    auto verdict = replay_->verdict(master());
    if (const auto sentence = confinement_.describe_blocked()) {
      verdict.notes.push_back(*sentence);
    }
    return verdict;
  }

  /// For a replay that ends without a verdict, which may be why.
  void warn_of_blocked() {
    if (const auto sentence = confinement_.describe_blocked()) {
      log_.write({Severity::warning, *sentence});
    }
  }

  void on_loaded(const LoadOutcome& outcome) {
    if (process_.shutdown_reason()) {
      return;
    }
    if (!outcome) {
      warn_of_blocked();
      give_up(rpc_error(outcome.error()));
    } else if (until_ && *until_ < master().progress().time) {
      give_up(rpc_error(Error{fmt::format("--until: the recorded run began later, at {} s",
                                          format_seconds(master().progress().time))}));
    } else if (until_) {
      supervisor_.run()->submit(
          {[this](SimulationMaster& run) { return run.steering().run_until(*until_); },
           [this](const Result<Progress>& /*outcome*/) { on_arrival(); }, Job::Kind::halts});
    } else if (!arguments_.has("--socket") || listen()) {
      const auto refused = [this](const Error& error) { give_up(rpc_error(error)); };
      if (gdb_) {
        gdb_->start_run(process_, refused);
      } else {
        process_.start_run(false, refused);
      }
    }
  }

  /// The socket opens only now, so whoever finds it finds the run at that time.
  void on_arrival() {
    const auto progress = master().progress();
    if (has_arrived_ || process_.shutdown_reason() || progress.state == RunState::executing ||
        !listen()) {
      return;
    }
    has_arrived_ = true;
    waits_for_signal_ = has_ended(progress.state);
    log_.show_progress("");
    const auto verdict = verdict_so_far();
    std::istringstream so_far(describe_verdict(verdict, is_enough(verdict)));
    for (std::string line; std::getline(so_far, line);) {
      log_.write({.message = line});
    }
    log_.write({.message = fmt::format(
                    "{} at {} s; inspect it with: orrery status --socket {}; Ctrl-C ends it",
                    waits_for_signal_ ? "it has ended" : "standing by",
                    format_seconds(progress.time), socket_.string())});
  }

  bool listen() {
    const auto choose = [this]() -> Result<std::filesystem::path> {
      if (arguments_.has("--socket")) {
        return arguments_.one("--socket");
      }
      return ScratchFolder::create().map([this](ScratchFolder folder) {
        return scratch_.emplace(std::move(folder)).path() / "replay.sock";
      });
    };
    const auto listening = choose().and_then(
        [this](const std::filesystem::path& path) { return process_.listen(socket_ = path, {}); });
    if (!listening) {
      give_up(rpc_error(listening.error()));
    }
    return listening.has_value();
  }

  void on_poll(MonotonicTime now) {
    const auto* run = supervisor_.run();
    if (run == nullptr || process_.shutdown_reason()) {
      return;
    }
    // With --until, a model may well be standing at a breakpoint.
    if (run->stall() && run->stall()->is_past_timeout && !has_arrived_) {
      warn_of_blocked();
      exit_status_ = output_.fail(rpc_error(
          Error{fmt::format("the replay is stuck at {} s: {}",
                            format_seconds(master().progress().time), run->stall()->describe()),
                Blame::run}));
      supervisor_.abandon();
      process_.abandon(*exit_status_);
    }
    if (now >= next_progress_ && !has_arrived_) {
      next_progress_ = now + std::chrono::milliseconds(100);
      log_.show_progress(fmt::format("replaying  {} of {} ticks", master().progress().ticks,
                                     replay_->file().info().end.ticks));
    }
  }

  void on_ended() {
    if (until_) {
      on_arrival();
    }
    if (!exit_status_) {
      report();
    }
    if (!waits_for_signal_) {
      process_.shut_down("the replay has ended");
    }
  }

  void report() {
    log_.show_progress("");
    if (const auto error = replay_->error()) {
      exit_status_ = output_.fail(rpc_error(*error));
      return;
    }
    const auto verdict = verdict_so_far();
    const bool suffices = is_enough(verdict);
    auto json = verdict_json(verdict, suffices);
    if (const auto blocked = confinement_.blocked(); !blocked.empty()) {
      json["blocked"] = blocked;
    }
    const auto recording = supervisor_.run()->journal().status();
    const bool is_unwritten = recording && (!recording->error.empty() || !recording->is_closed);
    exit_status_ = output_.report(
        json, [&](const Json& /*json*/) { return describe_verdict(verdict, suffices); },
        !verdict.departure && suffices ? 0 : static_cast<int>(Blame::run));
    if (exit_status_ == 0 && is_unwritten) {
      exit_status_ = static_cast<int>(Blame::host);
    }
  }

  void give_up(const RpcError& error) {
    exit_status_ = output_.fail(error);
    process_.shut_down("abandoned");
  }

  const Arguments& arguments_;
  Output& output_;
  std::optional<GdbStart> gdb_ = GdbStart::of(arguments_);
  std::shared_ptr<Replay> replay_;
  std::optional<SimTime> until_;
  std::optional<ScratchFolder> scratch_;
  std::filesystem::path socket_;
  ModelConfinement confinement_{arguments_};
  ConsoleLog log_{ConsoleLog::Mode::never_waits};
  SimulatorProcess process_{log_};
  Supervisor& supervisor_ = process_.supervisor();
  MonotonicTime next_progress_;
  bool has_arrived_ = false;
  bool waits_for_signal_ = false;  ///< It had ended by the time of --until, and is left to look at.
  std::optional<int> exit_status_;
};

int replay_run_file(const Arguments& arguments, Output& output) {
  std::optional<SimTime> until;
  if (arguments.has("--until")) {
    const auto time = parse_duration(arguments.one("--until"));
    if (!time) {
      return output.fail(rpc_error(Error{"--until: " + time.error().message}));
    }
    until = SimTime(*time);
  }
  const auto file = arguments.one("FILE");
  if (std::error_code absent;
      arguments.has("--record") &&
      std::filesystem::equivalent(file, arguments.one("--record"), absent)) {
    return output.fail(rpc_error(Error{"--record: that is the file to replay; choose another"}));
  }
  const auto folders = arguments.all("--files");
  auto replay = Replay::open(
      file, {.overrides = arguments.all("--set"),
             .folders = {folders.begin(), folders.end()},
             .stops_at_departure = !until && !arguments.has("--set") && !arguments.has("--gdb") &&
                                   !arguments.has("--record")});
  return replay ? ReplayCommand(arguments, output, std::move(*replay), until).run()
                : output.fail(rpc_error(replay.error()));
}

}  // namespace

std::vector<Subcommand> replay_commands() {
  using Count = Argument::Count;
  return {{"replay",
           "Run a recorded run again without its bench, and say whether it is the same",
           {{"FILE", Count::one, "The run file"},
            {"--files", Count::any, "Where the models' files are now", "FOLDER"},
            set_argument,
            {"--until", Count::optional, "Stand by at this time, and serve the socket", "TIME"},
            {"--record", Count::optional, "Write a new run file, with every parameter", "FILE"},
            {"--overwrite", Count::flag, "Let that file replace another"},
            allow_io_argument,
            gdb_argument,
            gdb_at_argument,
            gdb_emulator_argument},
           replay_run_file}};
}

}  // namespace orrery
