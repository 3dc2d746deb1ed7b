#include "orrery/emulator/module.hpp"

#include "orrery/emulator/emulator_keys.hpp"
#include "orrery/scenario/registry.hpp"

namespace orrery {

void processor_module(Registry& registry) {
  registry.parts.push_back(
      {.name = "emulator", .read = read_emulators, .passed_over = {"console"}});
  registry.codecs.push_back(&console_codec);
  registry.methods.push_back(emulator_methods);
  registry.methods.push_back(debug_methods);
}

}  // namespace orrery
