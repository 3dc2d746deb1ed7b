// The commands for telecommands and telemetry.

#include <fmt/core.h>

#include "daemon/cli/database_arguments.hpp"
#include "daemon/cli/verb.hpp"
#include "daemon/cli/views.hpp"

namespace orrery {
namespace {

std::string describe_uplink(const Json& sent) {
  const auto fate = sent["lost"].is_null() ? "sent" : "lost, as " + view::cell(sent["lost"]) + ",";
  return fmt::format("request {} {} at {} s: {}\n", view::cell(sent["sequence"]), fate,
                     view::cell(sent["time"]), view::cell(sent["hex"]));
}

/// It fails if the packet is lost at once.
Action send_telecommand(std::string_view method) {
  return [=](Client& client, const Json& params, Output& output) {
    const auto sent = answer_of(client.call(method, params));
    return output.report(sent, describe_uplink,
                         sent["lost"].is_null() ? 0 : static_cast<int>(Blame::run));
  };
}

int send_by_name(Client& client, Json params, Output& output) {
  params["arguments"] = named_values(params.value("arguments", std::vector<std::string>()));
  return send_telecommand("packets.command")(client, params, output);
}

std::string describe_telemetry(const Json& report) {
  auto line =
      fmt::format("[{} s] TM({},{}) {}", view::cell(report["time"]), view::cell(report["service"]),
                  view::cell(report["subtype"]), view::cell(report["name"]));
  for (const auto& field : report["fields"].items()) {
    line += fmt::format("  {} = {}", field.key(), view::cell(field.value()));
  }
  return line;
}

int print_telemetry(Client& client, const Json& params, Output& output) {
  return print_feed(client, "packets.subscribe", params, output,
                    [&] { return with_labels(client, "fields", describe_telemetry); });
}

}  // namespace

std::vector<Subcommand> packet_commands() {
  using Count = Argument::Count;
  const Argument link{"--link", Count::optional, "A bus with a database; ground by default", "ID"};
  return {
      verb("packet command", "Send a telecommand of the scenario's database",
           {{"NAME", Count::one, "As in the database"},
            {"ARGUMENTS", Count::any, "Each as NAME=VALUE"},
            link},
           send_by_name),
      verb("packet list", "List the telecommands of the scenario's databases",
           {{"NAME", Count::optional, "Only those that fit this; * stands for any characters"},
            link},
           call_and_view("packets.commands", describe_commands)),
      verb("packet send", "Build a telecommand, and send it",
           {{"SERVICE", Count::one, "Such as 17"},
            {"SUBTYPE", Count::one, "Such as 1"},
            {"DATA", Count::optional, "The application data, in hexadecimal"},
            {"--apid", Count::optional, "The demo OBC's by default", "APID"},
            {"--ack", Count::optional, "The acknowledgement flags; 15 by default", "FLAGS"},
            link},
           send_telecommand("packets.send")),
      verb("packet raw", "Send bytes as they are",
           {{"HEX", Count::one, "The whole packet, in hexadecimal"}, link},
           send_telecommand("packets.raw")),
      verb("packet set", "Set an on-board parameter by TC(20,3)",
           {{"NAME", Count::one, "As in the SRDB"},
            {"VALUE", Count::one, "Read as its type; put -- before one like -.5"},
            link},
           send_telecommand("packets.set")),
      verb("packet watch", "Print telemetry, decoded; with --json, one document a line",
           {count_argument}, print_telemetry),
  };
}

}  // namespace orrery
