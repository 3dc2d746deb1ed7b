#pragma once

#include <string_view>
#include <vector>

namespace orrery {

class Call;
struct CommandRoute;
struct Method;
struct Registry;

/// Telecommands and telemetry: the ground link, the stream `telemetry` and the `packets` methods.
void ground_module(Registry& registry);

std::vector<Method> packet_methods();
std::vector<Method> command_methods();

/// Answers the call with what has come of it. The packet has at most Uplink::capacity bytes.
void send_telecommand(Call& call, const CommandRoute& route, std::string_view packet);

}  // namespace orrery
