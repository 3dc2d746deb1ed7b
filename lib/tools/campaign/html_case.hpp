#pragma once

#include <string>
#include <vector>

#include "orrery/campaign/markup.hpp"
#include "orrery/campaign/report.hpp"

namespace orrery::campaign {

/// One line, which unfolds into all that is known of the case. `id` is what links to it.
Markup html_case(const CaseResult& result, std::size_t id, bool is_unfolded);

// What the rest of the page words in the same way.

/// A verdict, PARTIAL or UNCOVERED, in its colour.
Markup html_badge(std::string_view status);

/// A row of a list of facts; nothing if `value` is empty.
Markup html_fact(std::string_view term, const Markup& value);
Markup html_fact(std::string_view term, const std::string& value);

Markup html_warnings(const std::vector<Warning>& warnings);

/// "flat out", "paced, in real time"
std::string pace_text(const BenchRecord& bench);
/// "12" in the procedure, and "_lib/wheel.mjs:12" elsewhere.
std::string line_text(const std::string& helper, int line);
std::string brief_text(double number);
std::string wall_text(double seconds);
std::string date_text(const std::string& date);

/// With a capital and a full stop.
std::string sentence(std::string text);

template <class Texts>
std::string joined(const Texts& texts, std::string_view separator = ", ") {
  std::string all;
  for (const auto& text : texts) {
    all.append(all.empty() ? "" : separator).append(text);
  }
  return all;
}

}  // namespace orrery::campaign
