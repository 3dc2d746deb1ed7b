#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace orrery {

/// Makes room for `capacity` elements and touches it, so that filling it later neither allocates
/// nor takes a page fault.
template <class T>
void reserve_pool(std::vector<T>& pool, std::size_t capacity) {
  const auto size = pool.size();
  pool.reserve(capacity);
  pool.resize(std::max(size, capacity));
  pool.resize(size);
}

}  // namespace orrery
