#pragma once

#include <vector>

#include "orrery/debug/stopped_processor.hpp"
#include "orrery/debug/symbol_file.hpp"

namespace orrery {

/// An address in the instruction under way, and one in each call that has led to it. The list ends
/// where a caller is not known for sure. ARM and RISC-V need the call frame information of -g.
std::vector<std::uint64_t> unwind(StoppedProcessor& processor, const SymbolFile& image);

}  // namespace orrery
