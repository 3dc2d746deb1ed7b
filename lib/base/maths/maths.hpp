#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace orrery {

/// What sin(), exp() and their like are, in a program that links this layer and in every library
/// that it loads. Each thread has its own choice, and begins with that of the thread that made it.
enum class Maths : std::uint8_t {
  portable,  ///< The same bits on every machine. The first thread begins with this.
  host,      ///< The system's libm.
};

/// As scenarios and run files spell them.
inline constexpr std::array<std::string_view, 2> maths_names{"portable", "host"};

inline std::string_view name_of(Maths maths) noexcept {
  return maths_names[static_cast<std::size_t>(maths)];
}

/// The calling thread's choice.
class ThreadMaths {
 public:
  [[nodiscard]] static Maths get() noexcept { return chosen; }

  /// The process's first choice of `host` looks libm's functions up, under the linker's lock.
  static void set(Maths maths) noexcept {
    if (maths != chosen) [[unlikely]] {
      change(maths);
    }
  }

 private:
  static void change(Maths maths) noexcept;

  static inline constinit thread_local Maths chosen = Maths::portable;
};

/// A hash of what the functions give here for some thousands of arguments, which tells one release
/// of a library from another, and one processor's code from another's. The first call takes a few
/// milliseconds.
std::uint64_t fingerprint_of(Maths maths);

}  // namespace orrery
