#pragma once

#include "daemon/cli/output.hpp"
#include "daemon/cli/subcommand.hpp"
#include "orrery/rpc/client.hpp"

// What the commands that go over the control socket are made of.
namespace orrery {

/// Gets the arguments as parameters, returns the exit status, and may throw RpcError.
using Action = std::function<int(Client&, Json params, Output&)>;

Subcommand verb(std::string_view name, std::string_view summary,
                const std::vector<Argument>& arguments, const Action& action);

/// --socket, else $ORRERY_SOCKET, else the service's.
std::string socket_of(const Arguments& arguments);

/// Throws the error, if it is one.
Json answer_of(Answer answer);

/// Calls a method, and prints its result.
Action call_and_view(std::string_view method, const Output::View& view);

inline constexpr Argument count_argument{"--count", Argument::Count::optional,
                                         "End after this many", "N"};

/// Subscribes with `method`, and prints a line for each notification, from one run to the next,
/// until count_argument is reached.
int print_feed(Client& client, std::string_view method, Json params, Output& output,
               const std::function<Output::View()>& view_for_run);

/// Shows `view` each item with labels put to the parameters' values that it has under `key`.
Output::View with_labels(Client& client, const std::string& key, Output::View view);

}  // namespace orrery
