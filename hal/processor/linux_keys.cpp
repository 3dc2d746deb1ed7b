#include "orrery/emulator/emulator_keys.hpp"

namespace orrery {

std::unique_ptr<ChildEmulator> read_linux_program(EmulatorKeys& keys) {
  keys.type = 0;
  return read_processor(keys);
}

}  // namespace orrery
