#pragma once

#include <elfutils/libdw.h>

#include "orrery/debug/program_variable.hpp"

namespace orrery {

/// The type of the variable that `entry` describes. What cannot be read for sure is Kind::bytes.
DataType read_dwarf_type(Dwarf_Die entry, ByteOrder native);

/// Those directly below `parent`.
std::vector<Dwarf_Die> children_of(Dwarf_Die parent);

/// An attribute that is a constant; or `otherwise`.
std::uint64_t number_of(Dwarf_Die entry, unsigned attribute, std::uint64_t otherwise = 0);

}  // namespace orrery
