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

struct QemuMachine {
  std::string_view program;
  std::string_view package;
  std::vector<std::string> options;
};

QemuMachine qemu_machine(const Board& board) {
  const auto ram = fmt::format("{}M", board.ram.size >> 20U);
  switch (board.architecture) {
    case Architecture::arm:
      return {"qemu-system-arm", "qemu-system-arm", {"-M", "mps2-an385"}};
    case Architecture::riscv:
      // The empty windows of its PCI bridge would swallow each access.
      return {"qemu-system-riscv32",
              "qemu-system-misc",
              {"-M", "virt", "-m", ram, "-bios", "none", "-global",
               "gpex-pcihost.allow-unmapped-accesses=off"}};
    case Architecture::sparc:
      break;
  }
  // Without -bios, it would boot a u-boot.bin that happened to lie in the working directory.
  return {"qemu-system-sparc",
          "qemu-system-sparc",
          {"-M", "leon3_generic", "-m", ram, "-bios", "/dev/null"}};
}

Result<std::vector<std::string>> qemu_command(const Board& board,
                                              const std::filesystem::path& chosen) {
  const auto machine = qemu_machine(board);
  const auto program = chosen.empty() ? search_path(machine.program) : chosen;
  if (!is_program(program)) {
    return failure(
        fmt::format("the {} emulator needs {}; install the package {}", board.name(),
                    chosen.empty() ? std::string(machine.program) + ", which is not on the PATH"
                                   : printable(chosen.string()) + ", which is not a program",
                    machine.package),
        Blame::host);
  }
  const auto plugin = own_back_end("orrery-qemu.so");
  if (access(plugin.c_str(), R_OK) != 0) {
    return failure(printable(plugin.string()) + " is missing; build or install Orrery again",
                   Blame::host);
  }
  // clang-format off
  std::vector<std::string> command{
      program, "-no-user-config", "-nodefaults", "-display", "none",
      "-accel", "tcg,tb-size=64",
      "-icount", fmt::format("shift={},sleep=off", board.instruction_shift),
      // Neither the host's date nor its randomness reaches the program.
      "-rtc", "base=2000-01-01T00:00:00,clock=vm",
      "-seed", "1",
      "-plugin", "file=" + option_value(plugin),
      "-kernel", "/dev/stdin"};
  // clang-format on
  command.insert(command.end(), machine.options.begin(), machine.options.end());
  return command;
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
  return board.type == BoardType::erc32 ? sis_command(board, program)
                                        : qemu_command(board, program);
}

}  // namespace orrery
