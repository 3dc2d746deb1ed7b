#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "orrery/core/calendar.hpp"
#include "orrery/core/text.hpp"
#include "orrery/export/export.hpp"
#include "orrery/inputs/input_reader.hpp"
#include "orrery/run_file/trace.hpp"

namespace orrery {
namespace {

/// Always with three decimals, so that the column is even.
std::string date_in_a_column(ZuluTime wall) {
  const auto second = floor<std::chrono::seconds>(wall);
  auto text = format_date(second);
  text.pop_back();
  return fmt::format("{}.{:03}Z", text, (wall - second) / std::chrono::milliseconds(1));
}

/// Merges the file's events with its inputs, overruns and gaps, each of which is in order already.
class AsRunLog {
 public:
  AsRunLog(const RunReader& reader, TimeRange range, const ExportSink& sink)
      : reader_(reader),
        info_(reader.info()),
        range_(range),
        buffer_(sink),
        inputs_(reader),
        overruns_(reader, range),
        gaps_(info_.gaps) {
    std::erase_if(gaps_,
                  [&](const Gap& gap) { return !range.meets(gap.first_time, gap.last_time); });
    std::ranges::stable_sort(gaps_, std::greater(), &Gap::first_time);
  }

  Result<Exported> write() {
    write_the_run();
    buffer_.write("\nWHAT HAPPENED\n");
    take_input();
    take_overrun();
    const auto read =
        reader_.each_event([this](const auto& event) { return write_event(event); }, range_);
    write_up_to(never);
    write_the_outcome();
    std::vector<std::string> streams;
    for (const auto& gap : info_.gaps) {
      streams.push_back(gap.stream);
    }
    return read.and_then([this] { return outcome_; })
        .and_then([this] { return buffer_.flush(); })
        .map([&] {
          return Exported{entries_, shortfalls(info_, streams, range_)};
        });
  }

 private:
  void write_fact(std::string_view name, std::string_view text) {
    buffer_.write(fmt::format("  {:<10} {}\n", name, printable(text)));
  }

  void write_entry(SimTime time, std::optional<ZuluTime> wall, std::string_view kind,
                   std::string_view text) {
    ++entries_;
    const auto date = wall ? date_in_a_column(*wall) : "";
    is_taken_ = buffer_.write(fmt::format("{:>12} s  {:<24}  {:<7}  {}\n", format_seconds(time),
                                          date, printable(kind), printable(text)));
  }

  void write_the_run() {
    buffer_.write("THE RUN\n");
    write_fact("name", info_.name);
    write_fact("scenario", (info_.directory / info_.scenario).string());
    for (const auto& assignment : info_.overrides) {
      write_fact("--set", assignment);
    }
    for (const auto* name : {"created", "host", "version", "dt", "seed", "maths"}) {
      write_fact(name, info_.fact(name));
    }
    write_fact("speed", info_.fact("speed").empty() ? "flat out" : info_.fact("speed"));
    for (const auto& unit : info_.units) {
      if (unit.is_real) {
        write_fact("real", fmt::format("{} ({})", unit.id, unit.kind));
      }
    }
    for (const auto& file : info_.files) {
      write_fact("file", fmt::format("{:<32}  {}", file.hash, file.path.string()));
    }
    if (range_.from != TimeRange().from) {
      write_fact("shown from", format_seconds(range_.from) + " s");
    }
    if (range_.to != TimeRange().to) {
      write_fact("shown to", format_seconds(range_.to) + " s");
    }
  }

  /// Data that flows at every tick is only counted.
  void take_input() {
    for (input_ = inputs_.next(); input_ && input_->time <= range_.to; input_ = inputs_.next()) {
      if (input_->time < range_.from) {
        continue;
      }
      if (input_->is_action()) {
        return;
      }
      ++flows_[std::string(input_->source)];
    }
    input_.reset();
    if (const auto& error = inputs_.error()) {
      outcome_ = failure(*error);
    }
  }

  void take_overrun() {
    auto next = overruns_.next();
    overrun_ = next.value_or(std::nullopt);
    if (!next) {
      outcome_ = failure(next.error());
    }
  }

  void write_input() {
    write_entry(input_->time, {}, "input",
                fmt::format("{}: {}", input_->source, input_->describe(labels_)));
    take_input();
  }

  /// All but the events. At one time inputs come first, as they do in the run; but if more requests
  /// may follow at `limit`, an operator's input waits for its own.
  void write_up_to(SimTime limit, bool may_requests_follow = false) {
    const auto has_input = [&] {
      return input_ && !(may_requests_follow && input_->time == limit && !input_->method().empty());
    };
    while (is_taken_ && (has_input() || overrun_ || !gaps_.empty())) {
      const auto time =
          std::min({has_input() ? input_->time : never, overrun_ ? overrun_->time : never,
                    gaps_.empty() ? never : gaps_.back().first_time});
      if (time > limit) {
        return;
      }
      if (has_input() && input_->time == time) {
        write_input();
      } else if (overrun_ && overrun_->time == time) {
        write_entry(time, {}, "overrun", overrun_->sentence);
        last_overrun_ = overrun_->sentence;
        take_overrun();
      } else {
        write_entry(time, {}, "gap", describe_gap(gaps_.back()));
        gaps_.pop_back();
      }
    }
  }

  bool write_event(const RecordedEvent& event) {
    // A request comes before the input that it becomes.
    const bool is_request = event.kind == "request" && event.time > SimTime::min();
    write_up_to(is_request ? event.time - Duration(1) : event.time,
                !is_request && event.kind != "end");
    if (last_overrun_.empty() || event.kind != "warning" ||
        !event.message.starts_with(last_overrun_)) {
      write_entry(event.time, event.wall, event.kind, event.message);
    }
    const auto method = input_ && input_->time == event.time ? input_->method() : "";
    if (is_request && !method.empty() && event.subject.starts_with(method) &&
        event.message.find(" was refused: ") == std::string::npos) {
      write_input();
    }
    return is_taken_;
  }

  [[nodiscard]] std::string ending() const {
    return info_.reason.empty()                     ? info_.result
           : info_.reason.starts_with(info_.result) ? info_.reason
                                                    : info_.result + ": " + info_.reason;
  }

  void write_the_outcome() {
    buffer_.write("\nTHE OUTCOME\n");
    for (const auto& [source, count] : flows_) {
      write_fact("data", fmt::format("{} more inputs from {}", count, source));
    }
    for (const auto& warning : info_.warnings) {
      write_fact("warning",
                 fmt::format("{} x {}: {}", warning.count, warning.kind, warning.message));
    }
    write_fact("overruns", std::to_string(info_.end.overruns));
    write_fact("record", info_.gaps.empty() && info_.has_its_end() ? "whole" : "NOT whole");
    write_fact("time", fmt::format("{} s, after {} ticks", format_seconds(info_.end.time),
                                   info_.end.ticks));
    write_fact("digest", fmt::format("{:016x}", info_.end.digest));
    write_fact("result", info_.is_closed() ? ending() : "none: the run is going on, or was killed");
  }

  const RunReader& reader_;
  const RunInfo& info_;
  TimeRange range_;
  ExportBuffer buffer_;
  bool is_taken_ = true;
  Result<> outcome_;  ///< Of reading.

  InputReader inputs_;
  std::optional<InputRecord> input_;
  OverrunCursor overruns_;
  std::optional<OverrunRecord> overrun_;
  std::vector<Gap> gaps_;  ///< The next is the last.

  std::string last_overrun_;  ///< Its warning would only say it again.
  std::map<std::string, std::int64_t> flows_;
  LabelSource labels_ = info_.label_source();
  std::int64_t entries_ = 0;
};

}  // namespace

Result<Exported> export_log(const RunReader& reader, const ExportOptions& options,
                            const ExportSink& sink) {
  return AsRunLog(reader, options.range, sink).write();
}

}  // namespace orrery
