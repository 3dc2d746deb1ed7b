// The methods that look into a flight program by its own names.

#include <fmt/format.h>

#include "orrery/emulator/emulator_calls.hpp"
#include "orrery/emulator/module.hpp"
#include "orrery/emulator/variable_json.hpp"
#include "orrery/methods/conversation.hpp"
#include "orrery/methods/hold.hpp"

namespace orrery {
namespace {

/// Reading more than this could make the next tick late.
constexpr std::uint64_t max_variable_size = 65'536;

ProgramVariable variable_of(const Call& call) {
  auto variable = value_or_refuse(emulator_of(call).symbols().find(call.text("name")));
  if (variable.is_unplaced) {
    throw rpc_error(Error{"the flight program is not running", Blame::run});
  }
  if (variable.type.size > max_variable_size) {
    throw RpcError{RpcCode::invalid_params,
                   fmt::format("name: that has {} bytes, and the limit is {}; read a part of it",
                               variable.type.size, max_variable_size)};
  }
  if (!call.has("type")) {
    return variable;
  }
  return value_or_refuse(variable.viewed_as(call.text("type")).map_error([](const Error& error) {
    return Error{"type: " + error.message};
  }));
}

void read_variable(Call& call) {
  const auto variable = variable_of(call);
  read_memory(call, variable.address, variable.type.size,
              [variable](Json reply, std::span<const std::byte> bytes) {
                const auto& type = variable.type;
                reply.update({{"address", variable.address},
                              {"size", type.size},
                              {"type", type.name.empty() ? Json() : Json(type.name)},
                              {"shape", shape_json(type)},
                              {"value", variable_json(bytes, type)}});
                return reply;
              });
}

/// Anyone may look into a procedure's run, but only its holder decides what stays armed.
void invite_debugger(Call& call) {
  if (const auto hold = call.supervisor().hold.lock();
      hold && hold != call.conversation().hold() && call.flag("keep_armed")) {
    throw RpcError{RpcCode::refused,
                   fmt::format("the procedure {} holds the bench; until it ends, others cannot "
                               "keep the bench armed at a breakpoint",
                               hold->name()),
                   {{"held_by", hold->name()}}};
  }
  auto& debugger = emulator_of(call).debugger();
  const auto target = value_or_refuse(debugger.prepare());
  call.perform(
      [&debugger, keeps_armed = call.flag("keep_armed")](SimulationMaster& /*master*/) {
        return debugger.invite({.keeps_armed = keeps_armed});
      },
      [target](const Progress& /*progress*/) { return gdb_target_json(target); });
}

}  // namespace

Json gdb_target_json(const GdbTarget& target) {
  std::error_code unknown;
  const auto image = absolute(target.image, unknown).string();
  return target.socket.empty() ? Json{{"image", image}, {"pid", target.process_id}}
                               : Json{{"image", image}, {"socket", target.socket.string()}};
}

std::vector<Method> debug_methods() {
  using Type = MethodParameter::Type;
  return {
      {"emulator.variable",
       Job::Kind::changes,
       "Reads a global or static variable of the flight software.",
       {{"name", Type::text, "Such as `counter`, `state.axes[2]` or `aocs.c:mode`."},
        {"type", Type::text, "Reads its bytes as that type, such as `uint16`.", false},
        emulator_parameter,
        fresh_parameter},
       "`{time, state, address, size, type, shape, value}`",
       read_variable,
       Method::Access::watchers},
      // It is served in a wait too, since the run may be waiting for GDB.
      {"emulator.debug",
       Job::Kind::reads,
       "Lets GDB attach to a flight computer.",
       {emulator_parameter,
        {"keep_armed", Type::boolean, "Leaves real outputs on at a breakpoint.", false}},
       "`{image, socket}` for a processor, or `{image, pid}` for a Linux program.",
       invite_debugger},
  };
}

}  // namespace orrery
