#pragma once

#include <memory>

#include "orrery/config/node.hpp"
#include "orrery/emulator/child_emulator.hpp"
#include "orrery/sim/assembly.hpp"

namespace orrery {

/// One computer of a scenario, once the keys that all types have are read.
struct EmulatorKeys {
  Mapping& keys;
  Assembly& assembly;
  std::size_t type;  ///< Its place among the boards' names.
  Node image_node;
  std::optional<std::filesystem::path> image;
  EmulatorSettings settings;
};

/// Reads `emulator` and `bench.emulator`.
void read_emulators(const Node& node, const Node& bench, Assembly& assembly);

// After a mistake nothing will run, but those who use the computer still have theirs to find. So
// these always give one.

std::unique_ptr<ChildEmulator> read_processor(EmulatorKeys& keys);
std::unique_ptr<ChildEmulator> read_linux_program(EmulatorKeys& keys);

/// Reads an item of `io`, which joins a port of one of those kinds.
void read_join(Mapping& item, std::span<const PortKind> kinds, ChildEmulator& emulator,
               Assembly& assembly);

}  // namespace orrery
