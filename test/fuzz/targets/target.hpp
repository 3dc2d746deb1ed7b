#pragma once

#include <filesystem>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/config/read_file.hpp"

namespace orrery::fuzz {

using Inputs = std::vector<std::string>;

/// A parser, with what has to hold of it whatever it is given.
struct Target {
  std::string_view name;
  /// Whether the parser took the input as sound. Throws if something does not hold.
  bool (*run)(std::string_view input);
  /// Sound inputs, for the fuzzer to begin with.
  Inputs (*seeds)();
};

Target candump_target();
Target chapter10_target();
Target checkpoint_target();
Target dbc_target();
Target elf_target();
Target fmu_target();
Target icd_target();
Target mib_target();
Target peer_target();
Target pus_target();
Target request_target();
Target rmap_target();
Target scenario_target();
Target slcan_target();
Target ssdtp2_target();
Target time_target();
Target xtce_target();

inline std::vector<Target> all_targets() {
  return {candump_target(),  chapter10_target(), checkpoint_target(), dbc_target(),
          elf_target(),      fmu_target(),       icd_target(),        mib_target(),
          peer_target(),     pus_target(),       request_target(),    rmap_target(),
          scenario_target(), slcan_target(),     ssdtp2_target(),     time_target(),
          xtce_target()};
}

inline void require(bool holds, const std::string& what) {
  if (!holds) {
    throw std::logic_error("it does not hold that " + what);
  }
}

inline std::filesystem::path in_tree(std::string_view path) {
  return std::filesystem::path(SOURCE_FOLDER) / path;
}

inline std::string content_of(const std::filesystem::path& file) {
  return or_throw(config::read_file(file));
}

}  // namespace orrery::fuzz
