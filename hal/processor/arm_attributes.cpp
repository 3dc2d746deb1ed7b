#include "orrery/emulator/arm_attributes.hpp"

#include <algorithm>

namespace orrery {
namespace {

// From "Addenda to, and Errata in, the ABI for the Arm Architecture".
enum Tag : char {
  tag_raw_cpu_name = 4,
  tag_cpu_name,
  tag_architecture,
  tag_profile,
  tag_fpu = 10,
  tag_no_defaults = 64,
  tag_conformance = 67,
};

/// The version, a size, the vendor "aeabi", the tag for the whole file, and another size.
constexpr std::size_t header_size = 16;

}  // namespace

/// A linker writes the tags in rising order, but for two that come first. Each of those that are
/// read here has a text, or a number of one byte.
ArmAttributes ArmAttributes::parse(std::string_view section) {
  ArmAttributes found;
  if (section.size() < header_size || section[0] != 'A' || section.substr(5, 5) != "aeabi") {
    return found;
  }
  for (auto rest = section.substr(header_size); rest.size() >= 2;) {
    const char tag = rest[0];
    if (tag > tag_fpu && tag != tag_no_defaults && tag != tag_conformance) {
      break;
    }
    const bool is_text = tag == tag_raw_cpu_name || tag == tag_cpu_name || tag == tag_conformance;
    const auto value = rest.substr(1, is_text ? rest.substr(1).find('\0') : 1);
    if (tag == tag_cpu_name) {
      found.cpu = value;
    } else if (tag == tag_architecture) {
      found.architecture = static_cast<unsigned char>(value[0]);
    } else if (tag == tag_profile) {
      found.profile = value[0];
    } else if (tag == tag_fpu) {
      found.uses_fpu = value[0] != 0;
    }
    rest.remove_prefix(std::min(rest.size(), value.size() + (is_text ? 2 : 1)));
  }
  return found;
}

}  // namespace orrery
