// The way to the real kernel. Every other system call of the process is the program's, and traps.
#pragma once

#include <array>
#include <cerrno>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <sys/syscall.h>

extern "C" {
/// The filter lets the calls through that are made in the `gate_size` bytes from here.
long orrery_gate(long number, const long* arguments);
}

namespace orrery::hosted {

inline constexpr std::uintptr_t gate_size = 128;
inline constexpr long syscall_size = 2;

using Arguments = std::array<long, 6>;

/// A result for a call that a signal has interrupted, and that SA_RESTART would begin again. As in
/// the kernel, the program never sees it.
inline constexpr long restart = -512;
inline constexpr long restart_always = -513;

template <class T>
long to_register(T value) {
  if constexpr (std::is_null_pointer_v<T>) {
    return 0;
  } else if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<long>(value);
  } else {
    return static_cast<long>(value);
  }
}

template <class T>
T from_register(long value) {
  if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<T>(value);  // NOLINT(performance-no-int-to-ptr)
  } else {
    return static_cast<T>(value);
  }
}

/// An error is its number, negated. `errno` is the program's, and stays as it is.
template <class... Values>
long kernel(long number, Values... values) {
  const Arguments arguments{to_register(values)...};
  return orrery_gate(number, arguments.data());
}

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// Zeroed pages. The program's heap is not ours to use: a thread may trap while it holds its lock.
void* allocate(std::size_t size);
void release(void* memory, std::size_t size);

/// While loading: ends the process, and Orrery shows the words to the user.
void require(bool holds, const char* otherwise);

}  // namespace orrery::hosted
