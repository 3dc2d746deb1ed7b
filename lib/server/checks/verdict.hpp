#pragma once

#include "orrery/checks/criterion.hpp"
#include "orrery/checks/cursor_wait.hpp"
#include "orrery/checks/readings.hpp"

// The checks of a reply, as a report lists them.
namespace orrery::checks {

struct Measurement {
  bool has_passed;
  std::string name;
  Json actual;
  std::string found;  ///< "x is 3 at 1 s"
  std::string expected;
};

/// `doubts` are why the bench cannot be trusted from `from` to `time`.
Json check_json(const Measurement& measurement, SimTime from, SimTime time,
                const std::vector<std::string>& doubts);

/// Adds `passed`, `tick`, `conditions`, `checks` and `notes` to the reply about a wait.
void add_findings(Json& reply, const CursorWait& wait, std::span<const Criterion> criteria,
                  const std::string& span_words);

/// The reply about a value of the script's own. Refuses a pass that no sound reading supports.
Json verify(const std::string& label, const Json& value, const Criterion& criterion,
            Readings& readings, SimTime time);

/// As a procedure's value.
Json procedure_value(const Value& value);

}  // namespace orrery::checks
