// What gfortran's code calls for STOP, ERROR STOP and a failed run-time check. The programs export
// these, so a model finds them ahead of libgfortran's, which would end the process.
//
// They cannot return. The exception passes through the model's frames as far as
// SmiEquipment::enter. They clean nothing up, so what they have allocated is lost.

#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include <fmt/core.h>

#include "orrery/smi/fortran_io.hpp"
#include "orrery/smi/smi_equipment.hpp"

namespace {

[[noreturn]] void leave_fortran(const std::string& reason) {
  if (orrery::SmiEquipment::current() != nullptr) {
    orrery::abandon_fortran_io();
    throw orrery::ModelFailure(std::string(orrery::trimmed(reason)));
  }
  orrery::end_process_for("Fortran code outside a model's services", "stopped: " + reason);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,cert-*): gfortran's names.
extern "C" {

[[noreturn]] void _gfortran_stop_string(const char* text, std::size_t size, bool /*quiet*/) {
  leave_fortran(fmt::format("STOP {}", std::string_view(text, size)));
}

[[noreturn]] void _gfortran_stop_numeric(int code, bool /*quiet*/) {
  leave_fortran(fmt::format("STOP {}", code));
}

[[noreturn]] void _gfortran_error_stop_string(const char* text, std::size_t size, bool /*quiet*/) {
  leave_fortran(fmt::format("ERROR STOP {}", std::string_view(text, size)));
}

[[noreturn]] void _gfortran_error_stop_numeric(int code, bool /*quiet*/) {
  leave_fortran(fmt::format("ERROR STOP {}", code));
}

[[noreturn]] void _gfortran_runtime_error_at(const char* where, const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  std::array<char, 512> message{};
  std::vsnprintf(message.data(), message.size(), format, arguments);
  va_end(arguments);
  leave_fortran(fmt::format("{}: {}", where, message.data()));
}

/// A failed ALLOCATE.
[[noreturn, gnu::alias("_gfortran_runtime_error_at")]] void _gfortran_os_error_at(
    const char* where, const char* format, ...);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,cert-*)
