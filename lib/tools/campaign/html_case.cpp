#include "orrery/campaign/html_case.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include <fmt/core.h>

#include "orrery/campaign/plot.hpp"
#include "orrery/data/labelled_value.hpp"

namespace orrery::campaign {
namespace {

/// Of the checks that passed, and of the log. report.json has the rest.
constexpr std::size_t max_rows_shown = 200;

/// A relative path as a link, which can then have no scheme.
std::string link_to(std::string_view path) {
  std::string link = "./";
  for (const unsigned char letter : path) {
    const bool is_plain = std::isalnum(letter) != 0 || letter == '/' || letter == '.';
    link += is_plain ? std::string(1, static_cast<char>(letter)) : fmt::format("%{:02X}", letter);
  }
  return link;
}

std::string measured_text(const Check& check) {
  if (check.actual.is_null()) {
    return "none";
  }
  const auto value = value_text(check.actual);
  return (check.label.empty() ? value : labelled(check.label, value)) +
         (check.unit.empty() ? "" : ' ' + check.unit);
}

Markup measured(const Check& check) {
  Markup html("{}", measured_text(check));
  if (check.least != check.most) {
    html.add(R"(<small class="quiet">{} to {}</small>)", brief_text(plotted(check.least)),
             brief_text(plotted(check.most)));
  }
  return html;
}

Markup check_rows(const Check& check) {
  const bool is_span = !check.from.empty() && check.from != check.time;
  Markup html(
      R"(<tr><td>{}</td><td><code>{}</code></td><td data-label="Expected">{}</td>)"
      R"(<td class="n" data-label="Measured">{}</td><td class="n time" data-label="Time, s">)"
      R"({}</td><td class="n" data-label="Line">{}</td></tr>)",
      html_badge(name_of(check.verdict)), check.name, check.expected, measured(check),
      is_span ? check.from + " – " + check.time : check.time, line_text(check.helper, check.line));
  if (check.verdict == Verdict::pass) {
    return html;
  }
  Markup more = plot(check);
  if (check.verdict == Verdict::invalid) {
    more.add("<p>The values alone gave {}, but {}.</p>", name_of(check.raw),
             joined(check.invalid_because, "; "));
  }
  return more.empty() ? html
                      : html.add(R"(<tr class="more"><td></td><td colspan="5">{}</td></tr>)", more);
}

Markup rows_left_out(std::size_t count) {
  return count <= max_rows_shown ? Markup()
                                 : Markup(R"(<p class="quiet">{} more are in report.json.</p>)",
                                          count - max_rows_shown);
}

Markup checks_table(const std::vector<Check>& checks) {
  Markup rows;
  std::string_view step;
  std::size_t passed = 0;
  for (const auto& check : checks) {
    if (check.verdict == Verdict::pass && ++passed > max_rows_shown) {
      continue;
    }
    if (std::exchange(step, check.step) != check.step) {
      rows.add(R"(<tr class="step"><th colspan="6">{}</th></tr>)", step);
    }
    rows.add("{}\n", check_rows(check));
  }
  if (rows.empty()) {
    return {};
  }
  return Markup(
      R"(<table class="checks stacks"><thead><tr><th>Check</th><th>Of</th><th>Expected</th>)"
      R"(<th class="n">Measured</th><th class="n">Time, s</th><th class="n">Line</th>)"
      "</tr></thead><tbody>\n{}</tbody></table>{}",
      rows, rows_left_out(passed));
}

Markup log_table(const std::vector<Entry>& log) {
  Markup rows;
  for (std::size_t index = 0; index < std::min(log.size(), max_rows_shown); ++index) {
    const auto& entry = log[index];
    rows.add(R"(<tr><td class="n">{}</td><td class="quiet">{}</td><td class="wide">{}</td>)"
             "<td class=\"n\">{}</td></tr>\n",
             entry.time, entry.event, entry.text, line_text(entry.helper, entry.line));
  }
  if (rows.empty()) {
    return {};
  }
  return Markup(R"(<table><thead><tr><th class="n">Time, s</th><th colspan="2">As run</th>)"
                "<th class=\"n\">Line</th></tr></thead><tbody>\n{}</tbody></table>{}",
                rows, rows_left_out(log.size()));
}

std::string pairs_text(const Json& values) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : values.items()) {
    pairs.push_back(name + " = " + value_text(value));
  }
  return joined(pairs);
}

std::string run_text(const CaseResult& result) {
  const auto& bench = result.bench;
  if (bench.scenario.empty()) {
    return "";
  }
  auto text = bench.joined_at.empty()
                  ? fmt::format("{} ticks to {} s", bench.ticks, result.time)
                  : fmt::format("joined at {} s and left at {} s", bench.joined_at, result.time);
  text += ", " + pace_text(bench);
  if (bench.paced) {
    text += fmt::format("; {} overruns, lateness p99 {} and at most {}", bench.overruns,
                        format_rounded(Duration(bench.lateness_p99_ns)),
                        format_rounded(Duration(bench.lateness_max_ns)));
  }
  return text;
}

Markup code_unless_empty(const std::string& text) {
  return text.empty() ? Markup() : Markup("<code>{}</code>", text);
}

Markup replay_text(const CaseResult& result) {
  auto html = code_unless_empty(result.run_file.empty() ? "" : replay_command(result, ""));
  if (result.is_lean && !html.empty()) {
    html.add(R"(<small class="quiet">To get all samples, add <code>--record FILE</code>.</small>)");
  }
  return html;
}

Markup folder_link(const std::string& folder) {
  return folder.empty() ? Markup() : Markup(R"(<a href="{}/">{}</a>)", link_to(folder), folder);
}

Markup attempts_text(const CaseResult& result) {
  Markup html;
  for (const auto& attempt : result.earlier_attempts) {
    html.add("<div>{}: {}</div>", folder_link(attempt.folder), attempt.describe());
  }
  return html;
}

Markup case_facts(const CaseResult& result) {
  const auto started =
      result.started.empty() ? "" : date_text(result.started) + " on " + result.bench.host;
  Markup html;
  for (const auto& fact : {html_fact("Procedure", code_unless_empty(result.file)),
                           html_fact("Requirements", joined(result.requirements)),
                           html_fact("Parameters", pairs_text(result.parameters)),
                           html_fact("Overrides", code_unless_empty(joined(result.set, "  "))),
                           html_fact("Started", started), html_fact("Run", run_text(result)),
                           html_fact("Bench budget", pairs_text(result.budget)),
                           html_fact("Real", joined(result.bench.real)),
                           html_fact("Digest", code_unless_empty(result.digest)),
                           html_fact("Files", folder_link(result.folder)),
                           html_fact("Earlier attempts", attempts_text(result)),
                           html_fact("Replay", replay_text(result)),
                           html_fact("Repeat", code_unless_empty(result.repeat))}) {
    html.add("{}", fact);
  }
  return Markup("<dl>{}</dl>", html);
}

std::string earlier_text(const CaseResult& result) {
  const auto& earlier = result.earlier_verdicts;
  return earlier.empty() ? "" : "Rerun after " + verdicts_text(earlier) + ". ";
}

Markup case_body(const CaseResult& result) {
  Markup html;
  if (!result.description.empty()) {
    html.add("<p>{}</p>", result.description);
  }
  for (const auto& reason : result.reasons) {
    html.add(R"(<p class="reason">{}</p>)", reason);
  }
  for (const auto& note : result.notes) {
    html.add(R"(<p class="note">{}</p>)", sentence(note));
  }
  html.add("{}{}{}", checks_table(result.checks), log_table(result.log),
           html_warnings(result.warnings));
  if (!result.output.empty()) {
    html.add("<h4>What the script printed last</h4><pre>{}</pre>", result.output);
  }
  return html.add("{}", case_facts(result));
}

}  // namespace

Markup html_case(const CaseResult& result, std::size_t id, bool is_unfolded) {
  const auto gist = !result.reasons.empty() ? result.reasons.front()
                    : result.number > 0     ? pairs_text(result.parameters)
                                            : result.description;
  const auto checks = result.checks.size();
  return Markup(
      R"(<details class="case {}"{}><summary>{}<b>{}</b><span class="gist">{}<i>{}</i></span>)"
      R"(<span class="n">{} check{}</span><span class="n">{}</span></summary>)"
      "<div id=\"case-{}\">{}</div></details>\n",
      name_of(result.verdict), is_unfolded ? " open" : "", html_badge(name_of(result.verdict)),
      result.name, earlier_text(result), gist, checks, checks == 1 ? "" : "s",
      result.started.empty() ? "" : wall_text(result.wall_seconds), id, case_body(result));
}

Markup html_badge(std::string_view status) {
  return Markup(R"(<span class="badge {}">{}</span>)", status, status);
}

Markup html_fact(std::string_view term, const Markup& value) {
  return value.empty() ? Markup() : Markup("<dt>{}</dt><dd>{}</dd>", term, value);
}

Markup html_fact(std::string_view term, const std::string& value) {
  return html_fact(term, Markup("{}", value));
}

Markup html_warnings(const std::vector<Warning>& warnings) {
  Markup rows;
  for (const auto& warning : warnings) {
    rows.add(R"(<tr><td><code>{}</code></td><td class="wide">{}</td><td class="n">{}</td></tr>)",
             warning.kind, warning.message, warning.count);
  }
  if (rows.empty()) {
    return {};
  }
  return Markup(R"(<table><thead><tr><th colspan="2">Warning</th><th class="n">Times</th></tr>)"
                "</thead><tbody>{}</tbody></table>",
                rows);
}

std::string pace_text(const BenchRecord& bench) {
  if (!bench.paced) {
    return "flat out";
  }
  return bench.realtime ? "paced at real-time priority" : "paced without real-time priority";
}

std::string line_text(const std::string& helper, int line) {
  return line == 0 ? helper : helper + (helper.empty() ? "" : ":") + std::to_string(line);
}

std::string brief_text(double number) {
  return fmt::format("{:.6g}", number);
}

std::string wall_text(double seconds) {
  if (seconds < 60) {
    return fmt::format("{:.2f} s", seconds);
  }
  const auto minutes = std::floor(seconds / 60);
  return seconds < 3600
             ? fmt::format("{:.0f} min {:.0f} s", minutes, std::floor(std::fmod(seconds, 60)))
             : fmt::format("{:.0f} h {:.0f} min", std::floor(minutes / 60), std::fmod(minutes, 60));
}

std::string date_text(const std::string& date) {
  auto text = date.substr(0, date.find('Z'));
  std::ranges::replace(text, 'T', ' ');
  return text + " UTC";
}

std::string sentence(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') {
    text[0] = static_cast<char>(text[0] - 'a' + 'A');
  }
  return text + '.';
}

}  // namespace orrery::campaign
