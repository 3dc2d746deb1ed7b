// What gfortran's code calls for OPEN, and to begin and to end a READ, WRITE or PRINT. The programs
// export these, and pass each call on to libgfortran. So an error that the model does not handle
// fails the run, where libgfortran would end the process.

#include "orrery/smi/fortran_io.hpp"

#include <array>
#include <cstdint>
#include <vector>

#include <dlfcn.h>
#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/smi/smi_equipment.hpp"

namespace orrery {

/// libgfortran's st_parameter_common, as it is since GCC 8. It lies in the statement's frame.
struct FortranStatement {
  std::uint32_t flags;
  std::int32_t unit;
  const char* file;
  std::int32_t line;
  std::size_t message_size;
  char* message;
  std::int32_t* status;
};

namespace {

/// The lowest two flags are the outcome: 0, or an error, the end of the file or that of the record.
/// The next three say which of those the statement has a label for.
constexpr std::uint32_t io_outcome = 3;
constexpr std::uint32_t io_error = 1;
constexpr std::uint32_t io_has_status = 1U << 5U;
constexpr std::uint32_t io_has_message = 1U << 6U;

using IoFunction = void (*)(FortranStatement*);

struct IoEntry {
  IoFunction function;
  bool has_known_layout;
};

struct IoUnderWay {
  FortranStatement* statement;
  IoFunction end;
};

/// The innermost is last: a function among the items of one may begin another.
thread_local std::vector<IoUnderWay> io_under_way;
thread_local std::int32_t lent_status;
thread_local std::array<char, 256> lent_message;

/// A process can hold several builds of libgfortran, so it has to be the one that `caller` needs.
IoEntry find_io_entry(const void* caller, const char* name) {
  Dl_info info{};
  void* library =
      dladdr(caller, &info) != 0 ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) {
    end_process_for("Fortran code", "is not linked with libgfortran");
  }
  const bool has_known_layout = dlvsym(library, name, "GFORTRAN_8") == function;
  dlclose(library);
  return {reinterpret_cast<IoFunction>(function), has_known_layout};
}

/// Lends a model's statement the `iostat` and the `iomsg` that it lacks.
void call_io_entry(IoEntry entry, FortranStatement& statement) {
  if (entry.has_known_layout && SmiEquipment::current() != nullptr &&
      (statement.flags & io_has_status) == 0) {
    if ((statement.flags & io_has_message) == 0) {
      statement.message = lent_message.data();
      statement.message_size = lent_message.size();
    }
    statement.status = &lent_status;
    statement.flags |= io_has_status | io_has_message;
  }
  entry.function(&statement);
}

void fail_if_unhandled(const FortranStatement& statement) {
  const auto outcome = statement.flags & io_outcome;
  if (outcome != 0 && (statement.flags & 2U << outcome) == 0 &&
      (statement.flags & io_has_status) != 0 && statement.status == &lent_status) {
    abandon_fortran_io();
    throw ModelFailure(
        fmt::format("At line {} of file {}: {}", statement.line, statement.file,
                    trimmed(std::string_view(statement.message, statement.message_size))));
  }
}

void begin_transfer(FortranStatement& statement, const void* caller, const char* begin,
                    const char* end) {
  io_under_way.push_back({&statement, find_io_entry(caller, end).function});
  call_io_entry(find_io_entry(caller, begin), statement);
}

/// False for one that was abandoned, because a service that its items called has failed.
bool end_transfer(FortranStatement& statement) {
  if (io_under_way.empty() || io_under_way.back().statement != &statement) {
    return false;
  }
  const auto end = io_under_way.back().end;
  io_under_way.pop_back();
  end(&statement);
  return true;
}

}  // namespace

void abandon_fortran_io() noexcept {
  while (!io_under_way.empty()) {
    auto& statement = *io_under_way.back().statement;
    statement.flags |= io_error;  // libgfortran then passes over what is left of it.
    end_transfer(statement);
  }
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming,cert-*): gfortran's names.
extern "C" {

void _gfortran_st_open(FortranStatement* statement) {
  call_io_entry(find_io_entry(__builtin_return_address(0), __func__), *statement);
  fail_if_unhandled(*statement);
}

void _gfortran_st_read(FortranStatement* statement) {
  begin_transfer(*statement, __builtin_return_address(0), __func__, "_gfortran_st_read_done");
}

void _gfortran_st_write(FortranStatement* statement) {
  begin_transfer(*statement, __builtin_return_address(0), __func__, "_gfortran_st_write_done");
}

void _gfortran_st_read_done(FortranStatement* statement) {
  if (end_transfer(*statement)) {
    fail_if_unhandled(*statement);
  }
}

[[gnu::alias("_gfortran_st_read_done")]] void _gfortran_st_write_done(FortranStatement* statement);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming,cert-*)

}  // namespace orrery
