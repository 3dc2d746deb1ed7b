#pragma once

struct Elf;

namespace orrery {

/// The linker keeps the lines and call frames of code that it leaves out, at address 0. There they
/// may lie over real code, and libdw would mix the two. This moves them far from any, in the copy
/// of the sections that libdw has opened and not yet parsed.
void set_discarded_code_aside(Elf* elf);

}  // namespace orrery
