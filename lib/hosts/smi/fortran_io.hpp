#pragma once

namespace orrery {

/// Ends the READ, WRITE and PRINT statements that this thread's Fortran code is in the middle of.
/// Each has its unit locked, so the next statement to use that unit would wait for ever.
void abandon_fortran_io() noexcept;

}  // namespace orrery
