#pragma once

#include <cstddef>
#include <type_traits>

namespace orrery {

/// Handles are enumerations without enumerators: distinct types that each index a flat array.
template <class Handle>
requires std::is_enum_v<Handle>
constexpr std::size_t index_of(Handle handle) noexcept {
  return static_cast<std::size_t>(handle);
}

}  // namespace orrery
