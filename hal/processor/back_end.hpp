#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "orrery/emulator/board.hpp"

namespace orrery {

/// The command that starts a board's emulator, or which package is missing. `program` may be empty,
/// or name one to use in place of QEMU or orrery-erc32.
Result<std::vector<std::string>> back_end_command(const Board& board,
                                                  const std::filesystem::path& program = {});

}  // namespace orrery
