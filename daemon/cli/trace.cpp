// `orrery trace`: the overruns of a run file or of the daemon's run, and the frames around one.

#include <fmt/core.h>

#include "daemon/cli/output_file.hpp"
#include "daemon/cli/table.hpp"
#include "daemon/cli/verb.hpp"
#include "daemon/cli/views.hpp"
#include "orrery/core/text.hpp"
#include "orrery/methods/trace_json.hpp"

namespace orrery {
namespace {

Json ask_the_daemon(const Arguments& arguments, std::string_view method, const Json& params) {
  return answer_of(value_or_refuse(Client::connect(socket_of(arguments))).call(method, params));
}

Json overruns_of(const Arguments& arguments) {
  if (!arguments.has("FILE")) {
    return ask_the_daemon(arguments, "overruns.list", Json::object());
  }
  return overruns_json(
      value_or_refuse(list_overruns(value_or_refuse(RunReader::open(arguments.one("FILE"))))));
}

Json trace_of(const Arguments& arguments) {
  std::optional<std::int64_t> tick;
  if (arguments.has("--tick")) {
    tick = value_or_refuse(parse_tick(arguments.one("--tick")));
  }
  if (!arguments.has("FILE")) {
    return ask_the_daemon(arguments, "overruns.trace",
                          tick ? Json{{"tick", *tick}} : Json::object());
  }
  return perfetto_json(
      value_or_refuse(read_trace(value_or_refuse(RunReader::open(arguments.one("FILE"))), tick)));
}

std::string view_overruns(const Json& list) {
  const std::int64_t count = list["count"];
  if (count == 0) {
    return "no overruns\n";
  }
  Table table({"TIME", "OVERRUN"});
  std::int64_t listed = 0;
  for (const auto& overrun : list["overruns"]) {
    const std::int64_t backlog = overrun["backlog"];
    listed += 1 + backlog;
    table.add({view::cell(overrun["time"]),
               view::cell(overrun["message"]) +
                   (backlog > 0 ? fmt::format(" (and {} more, catching up)", backlog) : "")});
  }
  return fmt::format("{}\n{} overrun{}{}; --out FILE writes the frames around the worst\n",
                     table.text(), count, count == 1 ? "" : "s",
                     listed < count ? fmt::format(", of which {} are listed", listed) : "");
}

std::string view_trace(const Json& written) {
  const auto& overrun = written["overrun"];
  return fmt::format(
      "{}\nwrote ticks {} to {} to {}; open it in Perfetto\n",
      overrun.is_null() ? "no overruns" : printable(overrun["message"].get<std::string>()),
      view::cell(written["first_tick"]), view::cell(written["last_tick"]),
      printable(written["file"].get<std::string>()));
}

int trace_overruns(const Arguments& arguments, Output& output) {
  if (!arguments.has("--out")) {
    if (arguments.has("--tick")) {
      throw RpcError{RpcCode::invalid_params, "--tick chooses the frames to write; add --out FILE"};
    }
    return output.report(overruns_of(arguments), view_overruns);
  }
  OutputFile file(arguments.one("--out"), arguments.has("--overwrite"),
                  arguments.has("FILE") ? arguments.one("FILE") : "", output);
  const auto trace = trace_of(arguments);
  value_or_refuse(file.write(dump(trace) + '\n'));
  file.finish();
  auto written = trace["otherData"];
  written["file"] = arguments.one("--out");
  return file.is_standard_output() ? 0 : output.report(written, view_trace);
}

}  // namespace

std::vector<Subcommand> trace_commands() {
  using enum Argument::Count;
  return {{"trace",
           "List a run's overruns, or write the frames around one for Perfetto",
           {{"FILE", optional, "A run file; without one, the daemon's run"},
            {"--out", optional, "Write a trace to this file, or with - to standard output", "FILE"},
            {"--tick", optional, "Around the overrun of this tick, and not the worst", "N"},
            overwrite_output_argument},
           trace_overruns}};
}

}  // namespace orrery
