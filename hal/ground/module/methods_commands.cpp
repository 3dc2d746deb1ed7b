// The methods for the telecommands of a database.

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/ground_module/command_json.hpp"
#include "orrery/ground_module/module.hpp"
#include "orrery/methods/methods.hpp"
#include "orrery/mission/contents.hpp"
#include "orrery/packets/command_route.hpp"
#include "orrery/packets/packet_names.hpp"
#include "orrery/packets/typed_arguments.hpp"

namespace orrery {
namespace {

constexpr auto upwards = mission::Direction::telecommand;

/// Those with a database, or the one that `link` names. The ground link comes first.
std::vector<CommandRoute*> routes_for(const Call& call) {
  auto routes = command_routes(call.simulation());
  if (call.has("link")) {
    routes = {value_or_refuse(find_command_route(call.simulation(), call.text("link")))};
  }
  std::erase_if(routes, [](const CommandRoute* route) { return !route->database; });
  std::stable_partition(routes.begin(), routes.end(),
                        [](const CommandRoute* route) { return route->id == "ground"; });
  return routes;
}

std::pair<CommandRoute*, mission::ContainerId> find_command(const Call& call) {
  const auto name = call.text("name");
  std::vector<std::pair<CommandRoute*, mission::ContainerId>> found;
  std::vector<std::string> links;
  std::optional<Error> refusal;
  for (auto* route : routes_for(call)) {
    if (const auto command = mission::find_container(*route->database, upwards, name)) {
      found.emplace_back(route, *command);
      links.push_back(route->id);
    } else if (!refusal || !refusal->message.ends_with('?')) {  // One with a suggestion is best.
      refusal = command.error();
    }
  }
  if (found.empty()) {
    throw RpcError{RpcCode::invalid_params,
                   refusal ? refusal->message
                           : "a telecommand by name needs an XTCE or MIB `database`, on its bus or "
                             "under `ground`"};
  }
  if (found.size() > 1 && links.front() != "ground") {
    throw RpcError{RpcCode::invalid_params,
                   fmt::format("{} is a command of {}; say which `link` it takes", quoted(name),
                               some_of(links))};
  }
  return found.front();
}

mission::Arguments arguments_of(const Call& call) {
  const auto& given = call.json("arguments");
  if (!given.is_null() && !given.is_object()) {
    throw RpcError{RpcCode::invalid_params, "arguments: expected an object, by their names"};
  }
  mission::Arguments arguments;
  for (const auto& [name, value] : given.items()) {
    auto& texts = arguments[name];
    for (const auto& item : value.is_array() ? value : Json::array({value})) {
      if (!item.is_primitive() || item.is_null()) {
        throw RpcError{RpcCode::invalid_params,
                       fmt::format("{}: expected a value, or a list of values", quoted(name))};
      }
      texts.push_back(item.is_string() ? item.get<std::string>() : dump(item));
    }
  }
  return arguments;
}

void send_command(Call& call) {
  const auto [route, command] = find_command(call);
  const auto& database = *route->database;
  auto packet = encode_typed(database, command, arguments_of(call), route->crc);
  if (!packet) {
    throw RpcError{RpcCode::invalid_params, packet.error().message};
  }
  auto how = mission::finish_of(database, command, route->crc);
  const auto size = packet->size();
  if (size + (how.crc == mission::PacketCrc::appended ? 2 : 0) > Uplink::capacity) {
    throw RpcError{RpcCode::invalid_params,
                   fmt::format("a telecommand has at most {} bytes", Uplink::capacity)};
  }
  how.sequence = how.is_space_packet ? route->next_sequence(apid_of(*packet)) : 0;
  packet->resize(size + 2);
  packet->resize(mission::finish(*packet, size, how));
  send_telecommand(call, *route, *packet);
}

void list_commands(Call& call) {
  auto commands = Json::array();
  for (const auto* route : routes_for(call)) {
    for (auto& command :
         commands_json(*route->database, upwards, call.has("name") ? call.text("name") : "*")) {
      command["link"] = route->id;
      commands.push_back(std::move(command));
    }
  }
  call.reply(object_of({{"commands", std::move(commands)}}));
}

}  // namespace

std::vector<Method> command_methods() {
  using enum Job::Kind;
  using Type = MethodParameter::Type;
  const MethodParameter link{"link", Type::text, "`ground`, or the id of a bus.", false};
  return {{"packets.command",
           changes,
           "Sends a telecommand of a database, by its name.",
           {{"name", Type::text, "As in the database."},
            {"arguments", Type::object, "By name: a value, a label or a list of them.", false},
            link},
           "As `packets.send`.",
           send_command},
          {"packets.commands",
           reads,
           "Lists the telecommands of the databases.",
           {{"name", Type::text, "Only those that fit this; `*` stands for any characters.", false},
            link},
           "`{commands}`, each with `name`, `path`, `link`, `description`, `flaw` and `arguments`.",
           list_commands}};
}

}  // namespace orrery
