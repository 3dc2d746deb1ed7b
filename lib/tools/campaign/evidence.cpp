#include "orrery/campaign/evidence.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "orrery/campaign/plot.hpp"
#include "orrery/core/envelope.hpp"
#include "orrery/run_file/sample_cursor.hpp"

namespace orrery::campaign {
namespace {

constexpr std::size_t max_plots = 20;
constexpr std::size_t plot_columns = 120;

/// How much is plotted before a check and after it: at least so many ticks.
constexpr std::int64_t ticks_before = 200;
constexpr std::int64_t ticks_after = 20;

/// As Check::samples.
Json samples_of(Envelope& envelope) {
  const auto points = envelope.finish();
  return points.empty() ? Json() : Json(points);
}

Json thinned(const Json& samples) {
  if (!samples.is_array() || samples.empty()) {
    return {};
  }
  Envelope envelope(plotted(samples.back().at(0)) - plotted(samples.front().at(0)), plot_columns);
  for (const auto& sample : samples) {
    envelope.add(plotted(sample.at(0)), plotted(sample.at(1)));
  }
  return samples_of(envelope);
}

/// Null if what it checked is not a number that was recorded.
Result<Json> samples_around(const Check& check, const RunReader& reader) {
  const auto& info = reader.info();
  const auto parameter = info.find_parameter(check.name);
  const auto time = parse_duration(check.time);
  if (!check.is_parameter || !parameter || !time) {
    return Json();
  }
  const auto from = SimTime(parse_duration(check.from).value_or(*time));
  const auto span = SimTime(*time) - from;
  const auto ticks = [&](std::int64_t count) {
    return std::min(info.dt, Duration::max() / count) * count;
  };
  const TimeRange range{
      from - std::min(std::max(span / 2, ticks(ticks_before)), from - info.start_time),
      std::min(after(SimTime(*time), std::max(span / 4, ticks(ticks_after))), info.end.time)};

  Envelope envelope(to_seconds(range.to - range.from), plot_columns);
  SampleCursor cursor(reader, std::span(&*parameter, 1), range);
  auto has_more = cursor.next();
  for (; has_more.value_or(false); has_more = cursor.next()) {
    const auto value = cursor.value(0);
    if (const auto number = value ? number_of(*value) : std::nullopt) {
      envelope.add(to_seconds(cursor.time().time_since_epoch()), *number);
    }
  }
  return has_more.map([&](bool /*no more*/) { return samples_of(envelope); });
}

}  // namespace

std::vector<std::filesystem::path> run_files_from(const std::filesystem::path& first) {
  std::vector<std::filesystem::path> files;
  std::error_code ignored;
  for (auto file = first; exists(file, ignored);) {
    files.push_back(file);
    file.replace_filename(fmt::format("{}-{}{}", first.stem().string(), files.size() + 1,
                                      first.extension().string()));
  }
  return files;
}

Result<> check_recording(const std::filesystem::path& run_file, bool allows_gaps) {
  const auto reader = RunReader::open(run_file);
  if (!reader) {
    return failure("the recording cannot be read: " + reader.error().message);
  }
  const auto& info = reader->info();
  if (const auto gap = std::ranges::find_if(info.gaps, &Gap::is_loss);
      gap != info.gaps.end() && !allows_gaps) {
    return failure(fmt::format("the recording has lost data, first of {} from {} s to {} s ({})",
                               gap->stream, format_seconds(gap->first_time),
                               format_seconds(gap->last_time), gap->cause));
  }
  if (!info.has_its_end()) {
    return failure("the recording was never closed, so its end may be missing");
  }
  return {};
}

void examine_recordings(std::span<const std::filesystem::path> run_files, Findings& findings) {
  if (run_files.empty()) {
    return;
  }
  // The daemon has held each check to that budget.
  const bool allows_gaps = plotted(findings.result.budget.value("gaps", Json(0))) > 0;
  // A disk that is full may not take even the news of that, so the daemon's word counts too.
  for (const auto& warning : findings.result.warnings) {
    if (warning.kind == "recording_failed" || (warning.kind == "recording_gap" && !allows_gaps)) {
      findings.evidence_is_lost("the recording has lost data: " + warning.message);
      return;
    }
  }
  for (const auto& file : run_files) {
    if (const auto checked = check_recording(file, allows_gaps); !checked) {
      findings.evidence_is_lost(checked.error().message);
      return;
    }
  }
}

void plot_failures(std::span<const std::filesystem::path> run_files, CaseResult& result) {
  std::size_t plots = 0;
  for (auto& check : result.checks) {
    const auto brought = std::exchange(check.samples, nullptr);
    if (check.verdict == Verdict::pass || ++plots > max_plots) {
      continue;
    }
    check.samples = thinned(brought);
    if (check.run < run_files.size()) {
      const auto recorded =
          RunReader::open(run_files[check.run]).and_then([&](const RunReader& reader) {
            return samples_around(check, reader);
          });
      if (!recorded) {
        result.notes.push_back("a plot cannot be made: " + recorded.error().message);
      } else if (!recorded->is_null()) {
        check.samples = *recorded;
      }
    }
  }
}

}  // namespace orrery::campaign
