#include "daemon/cli/verb.hpp"

#include <cstdlib>

#include "orrery/core/text.hpp"
#include "orrery/data/labelled_value.hpp"
#include "orrery/rpc/label_json.hpp"
#include "orrery/rpc/socket_file.hpp"

namespace orrery {
namespace {

/// NAMES and --at become the parameters `names` and `at`. The daemon reads them by their types.
Json params_from(const std::vector<Argument>& declared, const Arguments& given) {
  auto params = Json::object();
  for (const auto& argument : declared) {
    if (given.has(argument.name)) {
      std::string name(argument.name.substr(argument.name.find_first_not_of('-')));
      std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
      params[name] = argument.count == Argument::Count::any ? Json(given.all(argument.name))
                                                            : Json(given.one(argument.name));
    }
  }
  return params;
}

}  // namespace

std::string socket_of(const Arguments& arguments) {
  if (arguments.has("--socket")) {
    return arguments.one("--socket");
  }
  const char* path = std::getenv("ORRERY_SOCKET");  // NOLINT(concurrency-mt-unsafe): one thread.
  return path != nullptr && *path != '\0' ? path : default_socket_path;
}

Json answer_of(Answer answer) {
  if (!answer) {
    throw RpcError(std::move(answer.error()));
  }
  return std::move(*answer);
}

Subcommand verb(std::string_view name, std::string_view summary,
                const std::vector<Argument>& arguments, const Action& action) {
  return {name, summary, arguments,
          [=](const Arguments& given, Output& output) {
            auto client = value_or_refuse(Client::connect(socket_of(given)));
            return action(client, params_from(arguments, given), output);
          },
          true};
}

Action call_and_view(std::string_view method, const Output::View& view) {
  return [=](Client& client, const Json& params, Output& output) {
    return output.report(answer_of(client.call(method, params)), view);
  };
}

Output::View with_labels(Client& client, const std::string& key, Output::View view) {
  std::map<std::string, Labels> by_name;
  for (const auto& port : answer_of(client.call("parameters.list", Json::object()))) {
    if (port.contains("labels")) {
      by_name.emplace(port["name"], labels_in(port["labels"]));
    }
  }
  return [key, by_name = std::move(by_name), view = std::move(view)](Json item) {
    for (const auto& each : item[key].items()) {
      const auto labels = by_name.find(each.key());
      if (auto& value = each.value(); labels != by_name.end() && value.is_number_integer()) {
        value = format_value(value.get<std::int64_t>(), labels->second);
      }
    }
    return view(item);
  };
}

int print_feed(Client& client, std::string_view method, Json params, Output& output,
               const std::function<Output::View()>& view_for_run) {
  auto left = parse_integer(params.value("count", "9223372036854775807")).value_or(0);
  if (left < 1) {
    throw RpcError{RpcCode::invalid_params, "--count takes a whole number of 1 or more"};
  }
  params.erase("count");
  while (left > 0) {  // Once for each run that the daemon loads.
    const auto view = view_for_run();
    answer_of(client.call(method, params));
    for (; left > 0; --left) {
      const auto notification = answer_of(client.receive());
      if (notification.value("method", "") == "subscription_ended") {
        break;
      }
      const auto& item = notification["params"];
      auto text = output.as_json() ? dump(item) : printable(view(item));
      if (!output.as_json() && item["dropped"] > 0) {
        text.insert(0, "(" + dump(item["dropped"]) + " dropped)\n");
      }
      if (!output.print(text + '\n')) {
        return static_cast<int>(Blame::host);
      }
    }
  }
  return 0;
}

}  // namespace orrery
