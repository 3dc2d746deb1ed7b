#include "orrery/xtce/calibrators.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery::xtce {
namespace {

constexpr std::int64_t max_exponent = 32;

void read_polynomial(Element calibrator, Encoding& encoding) {
  calibrator.allow("Term");
  std::vector<double> factors;
  for (const auto term : calibrator.children("Term")) {
    term.allow("coefficient exponent");
    const auto exponent = term.integer("exponent");
    if (exponent < 0 || exponent > max_exponent) {
      term.fail(fmt::format("an exponent is 0 to {}", max_exponent));
    }
    factors.resize(std::max<std::size_t>(factors.size(), exponent + 1));
    factors[exponent] += term.real("coefficient");
  }
  if (factors.empty()) {
    calibrator.fail("a polynomial needs a Term");
  }
  while (factors.size() > 1 && factors.back() == 0) {
    factors.pop_back();
  }
  if (factors.size() == 2 && std::isnormal(factors[1])) {
    encoding.offset = factors[0];
    encoding.scale = factors[1];
  } else {
    encoding.polynomial = std::move(factors);
  }
}

void read_spline(Element calibrator, Encoding& encoding) {
  calibrator.allow("SplinePoint order extrapolate");
  const auto order = calibrator.integer("order", 1);
  if (order != 0 && order != 1) {
    calibrator.fail(fmt::format("a spline of order {} is not supported, only 0 and 1", order));
  }
  encoding.has_steps = order == 0;
  encoding.extrapolates = calibrator.flag("extrapolate", false);
  for (const auto point : calibrator.children("SplinePoint")) {
    point.allow("raw calibrated order");
    if (point.integer("order", order) != order) {
      point.fail("a point with another order than its spline's is not supported");
    }
    encoding.points.emplace_back(point.real("raw"), point.real("calibrated"));
    if (!std::isfinite(encoding.points.back().first + encoding.points.back().second)) {
      point.fail("a point is made of finite numbers");
    }
  }
  if (encoding.points.empty()) {
    calibrator.fail("a spline needs two points or more");
  }
  std::ranges::sort(encoding.points);
}

void read_formula(Element calibrator, Encoding& encoding) {
  constexpr std::string_view steps =
      "ValueOperand ThisParameterOperand Operator ParameterInstanceRefOperand";
  calibrator.allow(steps);
  for (const auto step : calibrator.children(steps)) {
    if (step.tag() == "ValueOperand") {
      encoding.formula.push_back({"number", step.checked(parse_real(step.text()), step.tag())});
    } else if (step.tag() == "ThisParameterOperand") {
      encoding.formula.push_back({"raw"});
    } else if (step.tag() == "Operator") {
      if (is_among(step.text(), "raw number")) {
        step.fail(fmt::format("unknown operator {}", quoted(step.text())));
      }
      encoding.formula.push_back({step.text()});
    } else {
      throw step.unsupported();
    }
  }
  if (encoding.formula.empty()) {
    calibrator.fail("a MathOperationCalibrator needs an operand");
  }
}

}  // namespace

Encoding read_calibrator(Element holder, const Encoding& raw) {
  constexpr std::string_view kinds =
      "PolynomialCalibrator SplineCalibrator MathOperationCalibrator";
  holder.allow(kinds);
  const auto calibrator = holder.required(kinds);
  Encoding encoding{.kind = raw.kind, .width = raw.width};
  if (calibrator.tag() == "PolynomialCalibrator") {
    read_polynomial(calibrator, encoding);
  } else if (calibrator.tag() == "SplineCalibrator") {
    read_spline(calibrator, encoding);
  } else {
    read_formula(calibrator, encoding);
  }
  if (holder.word("name", "") == inverse_calibrator_name) {
    if (!encoding.polynomial.empty() || !encoding.formula.empty() || encoding.has_steps) {
      holder.fail("only a line or points can lead from the value to the raw value");
    }
    encoding = inverse_of(std::move(encoding));
  }
  return checked_encoding(calibrator, std::move(encoding));
}

void check_direction(Element holder, const Encoding& encoding, bool file_names_yamcs) {
  if (!holder || is_among(holder.word("name", ""), "value_to_raw raw_to_value")) {
    return;
  }
  const auto& points = encoding.points;
  const auto step = points.empty() ? real_of(encoding.decode(1)) - real_of(encoding.decode(0))
                                   : (points.back().second - points.front().second) /
                                         (points.back().first - points.front().first);
  // Most raw values are finer than their unit, so a coarser one suggests the other direction.
  if (file_names_yamcs || (!encoding.is_float() && std::abs(step) > 1)) {
    holder.fail(
        "XTCE applies this calibrator from the raw value to the value, and Yamcs the other way; "
        "say which is meant, with name=\"raw_to_value\" or name=\"value_to_raw\"");
  }
}

Encoding inverse_of(Encoding encoding) {
  encoding.offset = encoding.offset == 0 ? 0 : -encoding.offset / encoding.scale;
  encoding.scale = 1 / encoding.scale;
  for (auto& [from, to] : encoding.points) {
    std::swap(from, to);
  }
  std::ranges::sort(encoding.points);
  auto& points = encoding.points;
  const auto is_level = [](auto one, auto other) { return one.first == other.first; };
  points.erase(std::unique(points.begin(), points.end(), is_level), points.end());
  return encoding;
}

Encoding checked_encoding(Element where, Encoding encoding) {
  if (const auto good = encoding.check(); !good) {
    where.fail(good.error().message);
  }
  return encoding;
}

}  // namespace orrery::xtce
