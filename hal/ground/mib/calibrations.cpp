#include "orrery/mib/calibrations.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/mib/parameter_type.hpp"

namespace orrery::mib {
namespace {

constexpr auto most_of_label = std::numeric_limits<std::int64_t>::max();

Encoding uncalibrated(const mission::Parameter& parameter, const Row& definition) {
  if (definition.whole("PTC", 1, 13) > 6 || parameter.kind == mission::Parameter::Kind::blob) {
    throw definition.mistake("PTC", "cannot have a calibration");
  }
  return {parameter.encoding.kind, parameter.encoding.width};
}

Encoding checked(Encoding encoding, const Row& row, std::string_view column) {
  if (const auto outcome = encoding.check(); !outcome) {
    throw row.mistake(column, "cannot be used: " + outcome.error().message);
  }
  return encoding;
}

std::vector<std::pair<double, double>> points_of(Draft& draft, const Row& curve,
                                                 std::string_view table, std::string_view raw,
                                                 std::string_view value) {
  const char radix = curve.letter("RAWFMT", "UIR") == 'U' ? curve.letter("RADIX", "DHO") : 'D';
  std::vector<std::pair<double, double>> points;
  for (const auto* point : parts_of(draft, curve, "NCURVE", table)) {
    points.emplace_back(point->real(raw, radix), point->real(value));
  }
  std::ranges::sort(points);
  points.erase(std::unique(points.begin(), points.end()), points.end());
  return points;
}

std::vector<double> coefficients_of(const Row& row) {
  std::vector<double> coefficients{row.real("POL1")};
  for (const auto* column : {"POL2", "POL3", "POL4", "POL5"}) {
    coefficients.push_back(row.has(column) ? row.real(column) : 0);
  }
  while (coefficients.size() > 2 && coefficients.back() == 0) {
    coefficients.pop_back();
  }
  return coefficients;
}

Labels labels_of(Draft& draft, const mission::Parameter& parameter, const Row& set,
                 std::string_view table, std::string_view low, std::string_view high) {
  if (!is_whole(parameter)) {
    throw set.mistake("NUMBR", "gives texts to " + parameter.name +
                                   ", which is no whole number; that is not supported");
  }
  std::vector<std::pair<std::int64_t, const Row*>> rows;
  for (const auto* row : parts_of(draft, set, "NALIAS", table)) {
    rows.emplace_back(row->whole(low, -most_of_label, most_of_label), row);
  }
  std::ranges::sort(rows);
  Labels labels;
  for (const auto& [first, row] : rows) {
    const auto last = row->whole(high, first, most_of_label, first);
    if (const auto added = labels.add({first, last, std::string(row->text("ALTXT"))}); !added) {
      throw row->mistake(low, "cannot be used: " + added.error().message);
    }
  }
  return labels;
}

}  // namespace

Table::Rows parts_of(Draft& draft, const Row& owner, std::string_view count,
                     std::string_view table) {
  const auto rows = draft[table].rows_of(owner.text("NUMBR"));
  if (rows.empty()) {
    throw owner.mistake("NUMBR", fmt::format("has no rows in {}.dat", table));
  }
  if (owner.whole(count, 0, 1'000'000, 0) > std::ssize(rows)) {
    throw owner.mistake(count,
                        fmt::format("is more than its {} rows in {}.dat", rows.size(), table));
  }
  draft.spend(rows.size());
  return rows;
}

Encoding telemetry_calibration(Draft& draft, const mission::Parameter& parameter, const Row& pcf,
                               const Row& row, std::string_view column) {
  auto encoding = uncalibrated(parameter, pcf);
  const auto* curve = draft["caf"].find(row.text(column));
  const auto* polynomial = draft["mcf"].find(row.text(column));
  const auto* logarithmic = draft["lgf"].find(row.text(column));
  const auto absent = std::ranges::count(std::array{curve, polynomial, logarithmic}, nullptr);
  if (absent != 2) {
    throw row.mistake(column, fmt::format("is in {} of caf.dat, mcf.dat and lgf.dat",
                                          absent == 3 ? "none" : "more than one"));
  }
  if (curve != nullptr) {
    encoding.points = points_of(draft, *curve, "cap", "XVALS", "YVALS");
    encoding.extrapolates = (curve->has("INTER") ? *curve : pcf).letter("INTER", "FP") == 'P';
  } else if (polynomial != nullptr) {
    encoding.polynomial = coefficients_of(*polynomial);
  } else {
    encoding.logarithmic = coefficients_of(*logarithmic);
  }
  return checked(std::move(encoding), row, column);
}

Labels telemetry_labels(Draft& draft, const mission::Parameter& parameter, const Row& pcf) {
  return labels_of(draft, parameter, draft["txf"].named_by(pcf, "CURTX"), "txp", "FROM", "TO");
}

Encoding command_calibration(Draft& draft, const mission::Parameter& parameter, const Row& cpc) {
  auto encoding = uncalibrated(parameter, cpc);
  const auto& curve = draft["cca"].named_by(cpc, "CCAREF");
  encoding.points = points_of(draft, curve, "ccs", "YVALS", "XVALS");
  encoding.extrapolates = false;
  if (!checked(encoding, curve, "NUMBR").is_invertible()) {
    throw curve.mistake("NUMBR", "gives more than one raw value for a value");
  }
  return encoding;
}

Labels command_labels(Draft& draft, const mission::Parameter& parameter, const Row& cpc) {
  return labels_of(draft, parameter, draft["paf"].named_by(cpc, "PAFREF"), "pas", "ALVAL", "ALVAL");
}

std::vector<mission::Range> values_of_label(const Labels& labels, const Row& row,
                                            std::string_view column) {
  const auto first = labels.value_of(row.text(column));
  if (!first) {
    throw row.mistake(column, "is none of the parameter's texts");
  }
  std::vector<mission::Range> values;
  const auto& text = *labels.text_of(*first);
  for (const auto& label : labels) {
    if (label.text == text) {
      values.push_back({static_cast<double>(label.low), static_cast<double>(label.high)});
    }
  }
  return values;
}

}  // namespace orrery::mib
