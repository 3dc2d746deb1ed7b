// The methods for the flight computers.

#include <fmt/format.h>

#include "orrery/checks/real_units.hpp"
#include "orrery/core/text.hpp"
#include "orrery/emulator/emulator_calls.hpp"
#include "orrery/emulator/module.hpp"
#include "orrery/methods/conversation.hpp"
#include "orrery/methods/stream_feed.hpp"
#include "orrery/sim/guarded.hpp"

namespace orrery {
namespace {

/// Reading more than this could make the next tick late.
constexpr std::int64_t max_memory_read = 65'536;

/// Replies with what `shape` makes of the list of their statuses.
void report_statuses(Call& call, const std::vector<Emulator*>& emulators, Json (*shape)(Json all)) {
  const auto statuses = std::make_shared<std::vector<EmulatorStatus>>(emulators.size());
  call.perform(
      [statuses, emulators](SimulationMaster& /*master*/) {
        std::ranges::transform(emulators, statuses->begin(), &Emulator::status);
        return Attempt<>();
      },
      [statuses, emulators, shape](const Progress& /*progress*/) {
        auto all = Json::array();
        for (const auto& status : *statuses) {
          all.push_back({{"id", emulators[all.size()]->id()},
                         {"type", status.type},
                         {"state", status.state},
                         {"processor_time", time_json(status.processor_time)},
                         {"stops", status.stops},
                         {"accesses", status.accesses},
                         {"worst_overshoot_ns", status.worst_overshoot.count()}});
        }
        return shape(std::move(all));
      });
}

void list_emulators(Call& call) {
  if (call.simulation().emulators.empty()) {
    call.reply(Json::array());
  } else {
    report_statuses(call, call.simulation().emulators, [](Json all) { return all; });
  }
}

void report_emulator(Call& call) {
  report_statuses(call, {&emulator_of(call)}, [](Json all) { return std::move(all[0]); });
}

void follow_console(Call& call) {
  const auto& name = emulator_of(call).console_stream();
  const auto console = value_or_refuse(find_stream(call.simulation(), name));
  call.follow(std::make_shared<StreamFeed>(call, "console", std::vector{console}, Json()));
}

void read_bytes(Call& call) {
  const auto address = parse_integer(call.text("address")).value_or(-1);
  if (address < 0) {
    throw RpcError{RpcCode::invalid_params,
                   "address: expected a number from 0 to 0x7fffffffffffffff"};
  }
  const auto size = call.has("size") ? call.positive_integer("size") : 4;
  if (size > max_memory_read) {
    throw RpcError{RpcCode::invalid_params,
                   fmt::format("size: the limit is {} bytes at a time", max_memory_read)};
  }
  read_memory(call, address, size, [address](Json reply, std::span<const std::byte> bytes) {
    reply["address"] = address;
    reply["data"] = fmt::format("{:02x}", fmt::join(bytes, ""));
    return reply;
  });
}

}  // namespace

ChildEmulator& emulator_of(const Call& call) {
  const auto id = call.has("emulator") ? call.text("emulator") : "";
  auto* emulator = value_or_refuse(find_emulator(call.simulation(), id));
  if (call.conversation().hold()) {
    value_or_refuse(
        checks::check_not_replaced(call.simulation(), emulator->id(), "the flight software"));
  }
  return dynamic_cast<ChildEmulator&>(*emulator);
}

void read_memory(Call& call, std::uint64_t address, std::size_t size, MemoryReport report) {
  struct Reading {
    std::vector<std::byte> bytes;
    std::string_view state{};
    SimTime time{};
  };
  const auto reading = std::make_shared<Reading>(Reading{std::vector<std::byte>(size)});
  const bool must_run = call.has("fresh") ? call.flag("fresh") : bool(call.conversation().hold());
  call.perform(
      [&emulator = emulator_of(call), address, reading,
       must_run](SimulationMaster& master) -> Attempt<> {
        using enum ChildEmulator::State;
        if (must_run && emulator.state() != running && emulator.state() != off) {
          return refusal(
              "the computer is not running, so its memory is stale; to read it all the same, give "
              "fresh: false");
        }
        reading->time = emulator.memory_time();
        if (must_run && !master.speed() && reading->time > master.simulation().scheduler.now()) {
          return refusal(
              "one of several processors runs ahead within a quantum, so its memory is of a later "
              "time; read it at a tick or a multiple of the quantum, or give fresh: false");
        }
        try {
          reading->state = emulator.status().state;
          return emulator.read(address, reading->bytes);
        } catch (const Interruption&) {  // The emulator remembers why, and the run fails of that.
          return refusal("the emulator has failed; see the run's status");
        }
      },
      [reading, report = std::move(report)](const Progress& /*progress*/) {
        return report({{"time", time_json(reading->time)}, {"state", reading->state}},
                      reading->bytes);
      });
}

std::vector<Method> emulator_methods() {
  using enum Job::Kind;
  using Type = MethodParameter::Type;
  return {
      {"emulator.list",
       reads,
       "Lists the flight computers.",
       {},
       "A list of what `emulator.status` gives.",
       list_emulators},
      {"emulator.status",
       reads,
       "Shows whether a flight computer runs, and how closely it follows simulation time.",
       {emulator_parameter},
       "`{id, type, state, processor_time, stops, accesses, worst_overshoot_ns}`",
       report_emulator},
      {"emulator.console",
       reads,
       "Subscribes to the lines that the flight software prints from now on.",
       {emulator_parameter},
       "`{subscription}`, and then notifications `console` with `time`, `text` and `dropped`.",
       follow_console},
      // It changes nothing, but has to wait for the processor to stand still.
      {"emulator.read",
       changes,
       "Reads a flight computer's memory.",
       {{"address", Type::value, "A number, or a string such as `0x40000000`."},
        {"size", Type::integer, "In bytes, up to 65536; 4 by default.", false},
        emulator_parameter,
        fresh_parameter},
       "`{time, state, address, data}`, with two hexadecimal digits for each byte.",
       read_bytes,
       Method::Access::watchers},
  };
}

}  // namespace orrery
