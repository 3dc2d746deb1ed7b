#pragma once

#include <cstdint>

namespace orrery {

/// From now on, counts what the calling thread allocates and frees.
void watch_heap_on_this_thread();

/// The calls that watched threads have made to malloc(), free() and their kin.
std::int64_t watched_heap_calls();

}  // namespace orrery
