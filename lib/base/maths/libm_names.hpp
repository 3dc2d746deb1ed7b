#pragma once

namespace orrery {

/// Has to return before any thread uses Maths::host. Only the first call does anything.
void find_host_maths() noexcept;

}  // namespace orrery
