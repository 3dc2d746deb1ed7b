#include "orrery/emulator/back_end.hpp"

#include <cstdlib>
#include <sstream>

#include <fmt/core.h>
#include <unistd.h>

#include "orrery/core/text.hpp"
#include "orrery/system/installed_file.hpp"

namespace orrery {
namespace {

std::filesystem::path own_back_end(std::string_view name) {
  return installed_file("libexec/orrery") / name;
}

bool is_program(const std::filesystem::path& file) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0;
}

std::filesystem::path search_path(std::string_view name) {
  const char* path = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe): nobody sets it.
  std::istringstream folders(path != nullptr ? path : "/usr/local/bin:/usr/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (auto file = std::filesystem::path(folder) / name; file.is_absolute() && is_program(file)) {
      return file;
    }
  }
  return {};
}

/// In one of QEMU's options, a comma is doubled.
std::string option_value(const std::string& text) {
  std::string value;
  for (const char character : text) {
    value.append(character == ',' ? 2 : 1, character);
  }
  return value;
}

Result<std::vector<std::string>> qemu_command(const Board& board,
                                              const std::filesystem::path& chosen) {
  const auto program = chosen.empty() ? search_path("qemu-system-sparc") : chosen;
  if (!is_program(program)) {
    return failure(
        fmt::format("the leon3 emulator needs {}; install the package qemu-system-sparc",
                    chosen.empty() ? "qemu-system-sparc, which is not on the PATH"
                                   : printable(chosen.string()) + ", which is not a program"),
        Blame::host);
  }
  const auto plugin = own_back_end("orrery-leon3.so");
  if (access(plugin.c_str(), R_OK) != 0) {
    return failure(printable(plugin.string()) + " is missing; build or install Orrery again",
                   Blame::host);
  }
  // clang-format off
  return std::vector<std::string>{
      program, "-no-user-config", "-nodefaults", "-display", "none",
      "-M", "leon3_generic",
      "-m", fmt::format("{}M", board.ram.size >> 20U),
      "-accel", "tcg,tb-size=64",
      "-icount", fmt::format("shift={},sleep=off", board.instruction_shift),
      "-plugin", "file=" + option_value(plugin),
      // Otherwise it would boot a u-boot.bin that happened to lie in the working directory.
      "-bios", "/dev/null",
      "-kernel", "/dev/stdin"};
  // clang-format on
}

Result<std::vector<std::string>> sis_command(const Board& board,
                                             const std::filesystem::path& chosen) {
  const auto program = chosen.empty() ? own_back_end("orrery-erc32") : chosen;
  if (!is_program(program)) {
    return failure(fmt::format("the erc32 emulator needs {}, which is not there; install the "
                               "package gdb-source, and build Orrery again",
                               printable(program.string())),
                   Blame::host);
  }
  return std::vector<std::string>{program, std::to_string(board.megahertz)};
}

}  // namespace

Result<std::vector<std::string>> back_end_command(const Board& board,
                                                  const std::filesystem::path& program) {
  return board.type == BoardType::leon3 ? qemu_command(board, program)
                                        : sis_command(board, program);
}

}  // namespace orrery
