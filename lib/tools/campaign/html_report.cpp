#include "orrery/campaign/html_report.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "orrery/campaign/html_case.hpp"
#include "orrery/campaign/spread.hpp"
#include "orrery/core/text.hpp"

namespace orrery::campaign {
namespace {

constexpr std::size_t max_unfolded = 5;
/// Beyond this, the cases that passed fold into one line, and folded cases are not printed whole.
constexpr std::size_t max_cases_in_full = 100;
/// A browser would labour under more.
constexpr std::size_t max_cases_shown = 2000;
constexpr std::size_t max_spread_rows = 200;

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

Markup section(std::string_view title, const Markup& body) {
  return body.empty() ? Markup() : Markup("<section><h2>{}</h2>\n{}</section>\n", title, body);
}

class Page {
 public:
  explicit Page(const Report& report) : report_(report), totals_(report.totals()) {
    for (const auto& result : report.cases) {
      shown_.push_back(&result);
    }
    std::ranges::stable_sort(shown_, {}, &CaseResult::verdict);
    shown_.resize(std::min(shown_.size(), max_cases_shown));
    is_shown_.insert(shown_.begin(), shown_.end());
  }

  [[nodiscard]] Markup write(const std::string& style) const {
    return Markup(
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        R"(<meta http-equiv="Content-Security-Policy" )"
        R"(content="default-src 'none'; style-src 'unsafe-inline'">)"
        R"(<meta name="viewport" content="width=device-width, initial-scale=1">)"
        "\n<title>{}: {}</title>\n<style>\n{}</style></head>\n<body class=\"{}\">\n"
        "{}{}{}{}{}{}<footer>Orrery {}. Paths of cases' files are relative to this page.</footer>\n"
        "</body></html>\n",
        report_.campaign, totals_.describe(), Markup::trusted(style),
        totals_.all() > max_cases_in_full ? "long" : "short", heading(),
        section("Requirements", requirements()), section("Spread of measurements", spreads()),
        section("Cases", cases()), section("Bench and timing", bench()),
        section("Warnings", warnings()), report_.orrery);
  }

 private:
  [[nodiscard]] Markup link(const CaseResult& result, const std::string& text) const {
    return is_shown_.contains(&result) ? Markup(R"(<a href="#case-{}">{}</a>)", id_of(result), text)
                                       : Markup("{}", text);
  }

  [[nodiscard]] std::size_t id_of(const CaseResult& result) const {
    return &result - report_.cases.data() + 1;
  }

  [[nodiscard]] std::string outcome() const {
    const auto all = totals_.all();
    if (report_.has_passed()) {
      return all == 1 ? "The case passed" : fmt::format("All {} cases passed", all);
    }
    return all == 1 ? "The case did not pass"
                    : fmt::format("{} of {} cases did not pass", all - totals_[Verdict::pass], all);
  }

  [[nodiscard]] Markup heading() const {
    Markup figures;
    Markup bar;
    for (const auto verdict : verdicts) {
      const auto count = totals_[verdict];
      figures.add(R"(<div class="{}"><b>{}</b>{}</div>)", count > 0 ? name_of(verdict) : "none",
                  count, name_of(verdict));
      if (count > 0) {
        bar.add(R"(<i class="{}" style="flex-grow:{}"></i>)", name_of(verdict), count);
      }
    }
    Markup html(R"(<header><p class="kicker">Test report · {}</p><h1>{}</h1>)"
                R"(<p class="outcome">{}</p><div class="bar">{}</div><div class="totals">{}</div>)",
                date_text(report_.started), report_.campaign, outcome(), bar, figures);
    for (const auto& note : report_.all_notes()) {
      html.add(R"(<p class="note">{}</p>)", sentence(note));
    }
    return html.add("</header>\n");
  }

  /// A link for each procedure, to its gravest case.
  [[nodiscard]] Markup verifiers(const Coverage& row) const {
    std::map<std::string_view, std::pair<const CaseResult*, Totals>> by_procedure;
    for (const auto* result : row.cases) {
      auto& [gravest, totals] = by_procedure[result->procedure];
      gravest = gravest == nullptr || result->verdict < gravest->verdict ? result : gravest;
      totals.add(result->verdict);
    }
    Markup html;
    for (const auto& [procedure, tally] : by_procedure) {
      const auto& [gravest, totals] = tally;
      const auto verdict = gravest->verdict == Verdict::pass ? "" : name_of(gravest->verdict);
      html.add(R"(<div>{} <span class="quiet">{}</span></div>)", link(*gravest, gravest->procedure),
               totals.all() > 1 ? totals.describe() : std::string(verdict));
    }
    if (!row.left_out.empty()) {
      html.add(R"(<div class="quiet">Left out, or in part: {}</div>)", joined(row.left_out));
    }
    return html;
  }

  [[nodiscard]] Markup requirements() const {
    const auto matrix = report_.matrix();
    if (matrix.empty()) {
      return {};
    }
    Markup rows;
    for (const auto& row : matrix) {
      const bool is_stray = !row.is_listed && !report_.listed_requirements.empty();
      rows.add(R"(<tr><td>{}</td><td class="id">{}</td><td class="{}">{}</td>)"
               "<td class=\"cases\">{}</td></tr>\n",
               html_badge(row.status()), row.requirement.id, is_stray ? "quiet" : "",
               is_stray ? "Not in the campaign's list" : row.requirement.text, verifiers(row));
    }
    const auto with = [&](std::string_view status) {
      return std::ranges::count(matrix, status, &Coverage::status);
    };
    const auto also = [&](std::string_view status, std::string_view words) {
      return with(status) > 0 ? fmt::format(", {} {}", with(status), words) : "";
    };
    return Markup(
        R"(<p class="quiet">{} of {} verified{}{}.</p><table class="stacks"><thead><tr>)"
        R"(<th>Status</th><th colspan="2">Requirement</th><th>Tested by</th></tr></thead>)"
        "<tbody>\n{}</tbody></table>",
        with("PASS"), matrix.size(), also("PARTIAL", "only partly tested"),
        also("UNCOVERED", "uncovered"), rows);
  }

  [[nodiscard]] Markup cases() const {
    Markup troubled;
    Markup passed;
    // One draw of a procedure is enough: the next most likely says the same.
    std::set<std::string_view> unfolded;
    for (const auto* result : shown_) {
      const bool has_passed = result->verdict == Verdict::pass;
      const bool is_telling = has_passed ? shown_.size() == 1 : !result->started.empty();
      const bool is_unfolded =
          is_telling && unfolded.size() < max_unfolded && unfolded.insert(result->procedure).second;
      (has_passed ? passed : troubled).add("{}", html_case(*result, id_of(*result), is_unfolded));
    }
    if (totals_[Verdict::pass] > max_cases_in_full && !passed.empty()) {
      passed = Markup("<details class=\"rest\"><summary>{}<b>{}</b></summary>\n{}</details>",
                      html_badge("PASS"), counted(totals_[Verdict::pass], "case"), passed);
    }
    if (const auto left_out = totals_.all() - shown_.size(); left_out > 0) {
      passed.add(R"(<p class="quiet">{} more are in report.json.</p>)", left_out);
    }
    return troubled.add("{}", passed);
  }

  [[nodiscard]] Markup spreads() const {
    const auto all = spreads_of(report_);
    Markup rows;
    for (std::size_t index = 0; index < std::min(all.size(), max_spread_rows); ++index) {
      rows.add("{}\n", spread_row(all[index]));
    }
    if (all.size() > max_spread_rows) {
      rows.add(R"(<tr><td class="quiet" colspan="7">{} more are not shown.</td></tr>)",
               all.size() - max_spread_rows);
    }
    return rows.empty()
               ? rows
               : Markup(R"(<table class="stacks"><thead><tr><th>Check</th><th>Of</th>)"
                        R"(<th>Expected</th>)"
                        R"(<th class="n">Times</th><th class="n">Least</th><th class="n">Mean</th>)"
                        "<th class=\"n\">Greatest</th></tr></thead><tbody>\n{}</tbody></table>",
                        rows);
  }

  [[nodiscard]] Markup spread_row(const Spread& spread) const {
    const auto& check = *spread.check;
    return Markup(
        R"(<tr><td>{}{}{}</td><td><code>{}</code> <span class="quiet">{}</span></td>)"
        R"(<td data-label="Expected">{}</td><td class="n" data-label="Times">{}{}</td>)"
        R"(<td class="n" data-label="Least">{}</td><td class="n" data-label="Mean">{}</td>)"
        R"(<td class="n" data-label="Greatest">{}</td></tr>)",
        spread.least_in->procedure, check.helper.empty() ? ":" : ", ",
        line_text(check.helper, check.line), check.name, check.unit,
        spread.is_expected_alike ? check.expected : "differs from case to case", spread.count,
        spread.not_a_number > 0 ? fmt::format(", {} NaN", spread.not_a_number) : "",
        link(*spread.least_in, brief_text(spread.least)), brief_text(spread.mean),
        link(*spread.greatest_in, brief_text(spread.greatest)));
  }

  /// What `texts_of` gives for the cases that ran, each text once.
  template <class TextsOf>
  [[nodiscard]] std::string distinct(TextsOf texts_of) const {
    std::set<std::string> texts;
    for (const auto& result : report_.cases) {
      if (!result.bench.scenario.empty()) {
        const std::vector<std::string> more{std::invoke(texts_of, result.bench)};
        texts.insert(more.begin(), more.end());
      }
    }
    return joined(texts);
  }

  [[nodiscard]] std::string lateness() const {
    const CaseResult* worst = nullptr;
    std::size_t overran = 0;
    for (const auto& result : report_.cases) {
      const auto& bench = result.bench;
      if (bench.paced &&
          (worst == nullptr || bench.lateness_max_ns > worst->bench.lateness_max_ns)) {
        worst = &result;
      }
      overran += bench.overruns > 0 ? 1 : 0;
    }
    return worst == nullptr ? ""
                            : fmt::format("at most {}, in {}; {} with overruns",
                                          format_rounded(Duration(worst->bench.lateness_max_ns)),
                                          worst->name, counted(overran, "case"));
  }

  [[nodiscard]] Markup bench() const {
    const auto scenarios = distinct(&BenchRecord::scenario);
    if (scenarios.empty()) {
      return {};
    }
    const auto real = distinct(&BenchRecord::real);
    const auto& longest = *std::ranges::max_element(report_.cases, {}, &CaseResult::wall_seconds);
    const Markup wall("{} with {}; the longest case, {}, took {}", wall_text(report_.wall_seconds),
                      counted(report_.jobs, "job"), link(longest, longest.name),
                      wall_text(longest.wall_seconds));
    return Markup("<dl>{}{}{}{}{}{}{}{}</dl>",
                  html_fact("Scenario", Markup("<code>{}</code>", scenarios)),
                  html_fact("Real", real.empty() ? "no hardware" : real),
                  html_fact("Peers", distinct(&BenchRecord::peers)),
                  html_fact("Models", distinct(&BenchRecord::models)),
                  html_fact("Tick", distinct([](const BenchRecord& bench) {
                              return bench.dt + " s, " + pace_text(bench);
                            })),
                  html_fact("Lateness", lateness()),
                  html_fact("Host", distinct(&BenchRecord::host)), html_fact("Wall time", wall));
  }

  [[nodiscard]] Markup warnings() const {
    std::map<std::pair<std::string_view, std::string_view>, std::vector<const Warning*>> alike;
    for (const auto& result : report_.cases) {
      for (const auto& warning : result.warnings) {
        alike[{warning.kind, warning.name}].push_back(&warning);
      }
    }
    std::vector<Warning> sums;
    for (const auto& [subject, all] : alike) {
      auto& sum = sums.emplace_back(*all.front());
      sum.message += " (in " + counted(all.size(), "case") + ')';
      sum.count = 0;
      for (const auto* warning : all) {
        sum.count += warning->count;
      }
    }
    return sums.empty() ? Markup(R"(<p class="quiet">There were none.</p>)") : html_warnings(sums);
  }

  const Report& report_;
  Totals totals_;
  std::vector<const CaseResult*> shown_;  ///< The gravest first.
  std::set<const CaseResult*> is_shown_;
};

}  // namespace

std::string html_report(const Report& report, const std::string& style) {
  return Page(report).write(style).text();
}

}  // namespace orrery::campaign
