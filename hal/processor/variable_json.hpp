#pragma once

#include "orrery/debug/program_variable.hpp"
#include "orrery/rpc/json.hpp"

namespace orrery {

/// A structure is an object, and an array a list. What JSON cannot hold as a number is a string,
/// as in value_json(); so are bytes, in hexadecimal.
Json variable_json(std::span<const std::byte> data, const DataType& type);

/// Tells those strings apart: "integer", "integer64", "real", "boolean", "text" or "bytes"; a list
/// of the one shape of an array's elements; or an object with those of a structure's members.
Json shape_json(const DataType& type);

}  // namespace orrery
