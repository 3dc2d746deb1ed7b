#pragma once

#include <map>
#include <string>

#include "orrery/rpc/json.hpp"

// Reports for people. Each is made from the JSON form of the same report, so the two always agree.
namespace orrery::view {

using Units = std::map<std::string, std::string>;

/// A JSON scalar without its quotes, and null as a dash.
std::string cell(const Json& value);

/// The `value` of an object, with its `label` if it has one.
std::string labelled_cell(const Json& entry);

/// For the status and the summary.
std::string status(const Json& status);
std::string brief_status(const Json& status);
std::string values(const Json& values, const Units& units);
std::string parameters(const Json& list);
std::string equipment(const Json& list);
std::string events(const Json& list);
std::string faults(const Json& list);
std::string services(const Json& list);
std::string latencies(const Json& quantiles);

}  // namespace orrery::view
