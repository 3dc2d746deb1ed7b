// What libFuzzer calls. scripts/fuzz runs it as: fuzzer --TARGET CORPUS [OPTION...]

#include <algorithm>
#include <cstdint>
#include <fstream>

#include "fuzz/targets/target.hpp"

namespace {

orrery::fuzz::Target chosen{};

}  // namespace

// libFuzzer passes over options with two dashes.
extern "C" int choose_target(const int* count, char*** arguments) asm("LLVMFuzzerInitialize");
extern "C" int try_input(const char* bytes, std::size_t size) asm("LLVMFuzzerTestOneInput");

int choose_target(const int* count, char*** arguments) {
  const std::vector<std::string> words(*arguments, *arguments + *count);
  const auto targets = orrery::fuzz::all_targets();
  const auto found = std::find_if(targets.begin(), targets.end(), [&](const auto& target) {
    return words.size() > 2 && words[1] == "--" + std::string(target.name);
  });
  orrery::fuzz::require(found != targets.end(), "the arguments are --TARGET and a corpus");
  chosen = *found;
  if (const std::filesystem::path corpus = words[2]; is_directory(corpus)) {
    int number = 0;
    for (const auto& seed : chosen.seeds()) {
      std::ofstream(corpus / ("seed-" + std::to_string(++number)), std::ios::binary) << seed;
    }
  }
  return 0;
}

int try_input(const char* bytes, std::size_t size) {
  chosen.run({bytes, size});
  return 0;
}
