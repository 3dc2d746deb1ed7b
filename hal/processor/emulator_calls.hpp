#pragma once

#include <span>

#include "orrery/emulator/child_emulator.hpp"
#include "orrery/methods/methods.hpp"

// What the socket's methods for flight computers share.
namespace orrery {

inline constexpr MethodParameter emulator_parameter{
    "emulator", MethodParameter::Type::text, "The computer's id, if there are several.", false};

inline constexpr MethodParameter fresh_parameter{
    "fresh", MethodParameter::Type::boolean,
    "Whether to refuse a computer that does not run. By default, only for a procedure.", false};

/// The computer that `emulator_parameter` names.
ChildEmulator& emulator_of(const Call& call);

/// Makes the `time` and `state` of a reading into the whole reply.
using MemoryReport = std::function<Json(Json reply, std::span<const std::byte> bytes)>;

/// Reads once the computer stands still, by `fresh_parameter`, and replies.
void read_memory(Call& call, std::uint64_t address, std::size_t size, MemoryReport report);

/// The result of `emulator.debug`.
Json gdb_target_json(const GdbTarget& target);

}  // namespace orrery
