// The scenario's keys for a Linux program.

#include "orrery/core/text.hpp"
#include "orrery/emulator/emulator_keys.hpp"
#include "orrery/emulator/linux_program.hpp"

namespace orrery {
namespace {

void read_environment(const Node& node, LinuxImage& image) {
  for (const auto& [name, value] : Mapping(node).entries()) {
    if (name.empty() || name.find('=') != std::string::npos) {
      value.reject(quoted(name) + " is no name for a variable");
    } else if (name == "LD_PRELOAD") {
      value.reject("Orrery preloads its own libraries; link the program with yours");
    }
    image.environment[name] = value.text().value_or("");
  }
}

void read_folder(const Node& node, const std::filesystem::path& console, LinuxImage& image) {
  const auto folder = node.ingredient();
  if (!folder || !node.accept(image.choose_folder(*folder)) || console.empty()) {
    return;
  }
  std::error_code ignored;
  if (image.has_in_folder(weakly_canonical(absolute(console, ignored), ignored))) {
    node.reject(
        "the console is written into it, so no two runs would begin alike; move one of them");
  }
}

}  // namespace

std::unique_ptr<ChildEmulator> read_linux_program(EmulatorKeys& keys) {
  LinuxImage image;
  for (const auto& argument : keys.keys.optional("args").items()) {
    image.arguments.push_back(argument.text().value_or(""));
  }
  read_environment(keys.keys.optional("environment"), image);
  read_folder(keys.keys.optional("folder"), keys.settings.console.file, image);
  if (keys.image && !keys.image_node.accept(image.choose_file(*keys.image))) {
    image.file.clear();
  }
  auto program = std::make_unique<LinuxProgram>(keys.assembly.master, std::move(keys.settings),
                                                std::move(image));
  for (const auto& item : keys.keys.optional("io").items()) {
    Mapping entry(item);
    read_join(entry, std::array{port_device, port_udp, port_tcp, port_can}, *program,
              keys.assembly);
  }
  return program;
}

}  // namespace orrery
