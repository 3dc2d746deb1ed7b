#pragma once

// What /proc says of a Linux program's threads. Nothing here allocates.
namespace orrery {

/// The oldest thread that has not ended, or 0. A process outlives a first thread that calls
/// pthread_exit, but /proc then shows its files and memory only under the other threads' ids.
int live_thread_of(int process_id) noexcept;

bool is_traced(int process_id) noexcept;

/// GDB takes the threads one by one, and until it has the last, that one could run on.
bool is_wholly_traced(int process_id) noexcept;

}  // namespace orrery
