// The methods for the emulated processor.

#include "orrery/methods/methods.hpp"

#include <fmt/format.h>

#include "orrery/checks/real_units.hpp"
#include "orrery/core/text.hpp"
#include "orrery/emulator/module.hpp"
#include "orrery/methods/conversation.hpp"
#include "orrery/methods/stream_feed.hpp"
#include "orrery/sim/emulator.hpp"
#include "orrery/sim/guarded.hpp"

namespace orrery {
namespace {

/// Reading more than this could make the next tick late.
constexpr std::int64_t max_memory_read = 65'536;

Emulator& emulator_of(const Call& call) {
  auto* emulator = value_or_refuse(find_emulator(call.simulation(), ""));
  if (call.conversation().hold()) {
    value_or_refuse(checks::check_emulator_not_replaced(call.simulation(), emulator->id()));
  }
  return *emulator;
}

void report_emulator(Call& call) {
  const auto status = std::make_shared<EmulatorStatus>();
  call.perform(
      [status, &emulator = emulator_of(call)](SimulationMaster& /*master*/) {
        *status = emulator.status();
        return Attempt<>();
      },
      [status](const Progress& /*progress*/) -> Json {
        return {{"type", status->type},
                {"processor_time", time_json(status->processor_time)},
                {"stops", status->stops},
                {"accesses", status->accesses},
                {"worst_overshoot_ns", status->worst_overshoot.count()}};
      });
}

void follow_console(Call& call) {
  emulator_of(call);
  const auto console = value_or_refuse(find_stream(call.simulation(), "console"));
  call.follow(std::make_shared<StreamFeed>(call, "console", std::vector{console}, Json()));
}

void read_memory(Call& call) {
  auto& emulator = emulator_of(call);
  const auto address = parse_integer(call.text("address")).value_or(-1);
  if (address < 0 || address > UINT32_MAX) {
    throw RpcError{RpcCode::invalid_params, "address: expected a number from 0 to 0xffffffff"};
  }
  const auto size = call.has("size") ? call.positive_integer("size") : 4;
  if (size > max_memory_read) {
    throw RpcError{RpcCode::invalid_params,
                   fmt::format("size: the limit is {} bytes at a time", max_memory_read)};
  }
  const auto bytes = std::make_shared<std::vector<std::uint8_t>>(size);
  call.perform(
      [&emulator, address, bytes](SimulationMaster& /*master*/) -> Attempt<> {
        try {
          return emulator.read(address, std::as_writable_bytes(std::span(*bytes)));
        } catch (const Interruption&) {  // The emulator remembers why, and the run fails of that.
          return refusal("the emulator has failed; see the run's status");
        }
      },
      [address, bytes](const Progress& progress) -> Json {
        return {{"time", time_json(progress.time)},
                {"address", address},
                {"data", fmt::format("{:02x}", fmt::join(*bytes, ""))}};
      });
}

}  // namespace

std::vector<Method> emulator_methods() {
  using enum Job::Kind;
  using Type = MethodParameter::Type;
  return {
      {"emulator.status",
       reads,
       "Shows how closely the emulated processor follows simulation time.",
       {},
       "`{type, processor_time, stops, accesses, worst_overshoot_ns}`",
       report_emulator},
      {"emulator.console",
       reads,
       "Subscribes to the lines that the flight software prints from now on.",
       {},
       "`{subscription}`, and then notifications `console` with `time`, `text` and `dropped`.",
       follow_console},
      // It changes nothing, but has to wait for the processor to stand still.
      {"emulator.read",
       changes,
       "Reads the emulated processor's RAM or ROM.",
       {{"address", Type::value, "A number, or a string such as `0x40000000`."},
        {"size", Type::integer, "In bytes, up to 65536; 4 by default.", false}},
       "`{time, address, data}`, with two hexadecimal digits for each byte.",
       read_memory,
       Method::Access::watchers},
  };
}

}  // namespace orrery
