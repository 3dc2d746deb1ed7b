// `orrery checkpoint save`, `restore` and `show`.

#include <fmt/core.h>

#include "daemon/cli/verb.hpp"
#include "daemon/cli/views.hpp"
#include "orrery/core/text.hpp"
#include "orrery/methods/checkpoint_json.hpp"

namespace orrery {
namespace {

constexpr Argument checkpoint_argument{"FILE", Argument::Count::one, "The checkpoint"};

std::string describe_checkpoint(const Json& checkpoint) {
  const auto text = [](const Json& value) { return printable(view::cell(value)); };
  auto lines = fmt::format("{}: {} s, {} ticks, {} inputs, digest {}\n", text(checkpoint["path"]),
                           text(checkpoint["time"]), text(checkpoint["ticks"]),
                           text(checkpoint["inputs"]), text(checkpoint["digest"]));
  if (!checkpoint["unsaved"].empty()) {
    lines += "Restoring it replays the run, since these could not be saved:\n";
  }
  for (const auto& part : checkpoint["unsaved"]) {
    lines += fmt::format("  {}: {}\n", text(part["part"]), text(part["reason"]));
  }
  return lines;
}

/// The daemon has another working directory.
Action call_with_file(std::string_view method, const Output::View& view) {
  return [=](Client& client, Json params, Output& output) {
    const auto file = params["file"].get<std::string>();
    params.erase("file");
    params["path"] = file.empty() ? file : std::filesystem::absolute(file).string();
    return call_and_view(method, view)(client, params, output);
  };
}

int show_checkpoint(const Arguments& arguments, Output& output) {
  const auto stored = value_or_refuse(StoredCheckpoint::open(arguments.one("FILE")));
  return output.report(checkpoint_json(stored.file.path(), stored.checkpoint), describe_checkpoint);
}

}  // namespace

std::vector<Subcommand> checkpoint_commands() {
  return {
      verb("checkpoint save", "Save the run as it stands",
           {checkpoint_argument,
            {"--overwrite", Argument::Count::flag, "Replace the file if it exists"}},
           call_with_file("checkpoint.save", describe_checkpoint)),
      verb("checkpoint restore", "Go back to a checkpoint, and stand by", {checkpoint_argument},
           call_with_file("checkpoint.restore", view::status)),
      {"checkpoint show", "Say what a checkpoint holds", {checkpoint_argument}, show_checkpoint},
  };
}

}  // namespace orrery
