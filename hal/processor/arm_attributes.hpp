#pragma once

#include <string_view>

namespace orrery {

/// What the section .ARM.attributes says that a program needs.
struct ArmAttributes {
  /// What is absent or damaged reads as no need at all.
  static ArmAttributes parse(std::string_view section);

  std::string_view cpu;  ///< "7E-M"; it may be empty.
  int architecture = 0;  ///< Tag_CPU_arch
  char profile = 0;      ///< 'A', 'R' or 'M'; or 'S' for either of the first two.
  bool uses_fpu = false;
};

}  // namespace orrery
