// The part of Encoding that lies between a raw number and its value.

#include "orrery/layout/encoding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

#include "orrery/layout/formula.hpp"
#include "orrery/layout/raw_numbers.hpp"

namespace orrery {
namespace {

constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

Result<> check_width(const Encoding& encoding) {
  const auto width = encoding.width;
  const auto require = [](bool holds, const char* rule) {
    return holds ? Result<>() : failure(rule);
  };
  switch (encoding.kind) {
    case Encoding::Kind::floating:
      return require(width == 16 || width == 32 || width == 64, "a float has 16, 32 or 64 bits");
    case Encoding::Kind::mil_1750a:
      return require(width == 32 || width == 48, "a MIL-STD-1750A float has 32 or 48 bits");
    case Encoding::Kind::bcd:
      return require(width >= 8 && width <= 64 && width % 8 == 0,
                     "BCD has 1 to 8 digits of 8 bits");
    case Encoding::Kind::packed_bcd:
      return require(width >= 4 && width <= 64 && width % 4 == 0,
                     "packed BCD has 1 to 16 digits of 4 bits");
    default:
      return require(width >= 1 && width <= 64, "an integer has 1 to 64 bits");
  }
}

double polynomial_at(const std::vector<double>& factors, double x) noexcept {
  return std::accumulate(factors.rbegin(), factors.rend(), 0.0,
                         [x](double sum, double factor) { return sum * x + factor; });
}

double points_at(const Encoding& encoding, double raw) noexcept {
  const auto& points = encoding.points;
  if (std::isnan(raw) ||
      (!encoding.extrapolates && (raw < points.front().first || raw > points.back().first))) {
    return no_value;
  }
  const auto above = std::upper_bound(points.begin() + 1, points.end() - 1, raw,
                                      [](double x, auto point) { return x < point.first; });
  const auto below = above - 1;
  if (encoding.has_steps) {
    return raw < above->first ? below->second : above->second;
  }
  return std::lerp(below->second, above->second,
                   (raw - below->first) / (above->first - below->first));
}

double calibration_at(const Encoding& encoding, double raw) noexcept {
  if (!encoding.polynomial.empty()) {
    return polynomial_at(encoding.polynomial, raw);
  }
  if (!encoding.points.empty()) {
    return points_at(encoding, raw);
  }
  if (!encoding.formula.empty()) {
    return evaluate_formula(encoding.formula, raw);
  }
  const auto value = raw > 0 ? 1 / polynomial_at(encoding.logarithmic, std::log(raw)) : no_value;
  return std::isfinite(value) ? value : no_value;
}

/// Doubles as whole numbers in the same order, and back. Halving these finds any double in 64
/// steps.
std::int64_t in_order_of_size(std::int64_t bits) noexcept {
  return bits < 0 ? std::numeric_limits<std::int64_t>::min() - bits : bits;
}

std::int64_t rank_of(double number) noexcept {
  return in_order_of_size(std::bit_cast<std::int64_t>(number));
}

double of_rank(std::int64_t rank) noexcept {
  return std::bit_cast<double>(in_order_of_size(rank));
}

/// The raw numbers that can have a value.
std::pair<double, double> domain_of(const Encoding& encoding) noexcept {
  auto [low, high] = encoding.raw_range();
  if (!encoding.points.empty() && !encoding.extrapolates) {
    return {std::clamp(encoding.points.front().first, low, high),
            std::clamp(encoding.points.back().first, low, high)};
  }
  // So that a polynomial of a double stays finite.
  return {std::max(low, -0x1p128), std::min(high, 0x1p128)};
}

/// Gives `visit` pieces of the domain in which a calibration is not expected to turn, until it
/// returns true. They join the points; or else go outwards from zero, in ever larger steps.
void for_each_piece(const Encoding& encoding, auto visit) {
  const auto [low, high] = domain_of(encoding);
  if (!encoding.points.empty()) {
    auto from = low;
    for (const auto& point : encoding.points) {
      const auto to = std::clamp(point.first, low, high);
      if (visit(std::exchange(from, to), to)) {
        return;
      }
    }
    visit(from, high);
    return;
  }
  for (double from = 0, to = encoding.is_float() ? 0x1p-64 : 1; from < std::max(high, -low);) {
    if ((from < high && visit(from, std::min(to, high))) ||
        (-from > low && visit(std::max(-to, low), -from))) {
      return;
    }
    from = std::exchange(to, encoding.is_float() ? 2 * to : std::ceil(1.25 * to));
  }
}

/// By bisection, if the values at `low` and `high` lie on both sides of it.
std::optional<double> root_between(const Encoding& encoding, double value, double low,
                                   double high) noexcept {
  const auto at = [&](double raw) { return calibration_at(encoding, raw); };
  const auto first = at(low);
  const auto last = at(high);
  if (first == value) {
    return low;
  }
  const bool rises = first < value && value <= last;
  if (!rises && !(first > value && value >= last)) {
    return std::nullopt;
  }
  auto below = rank_of(low);
  auto above = rank_of(high);
  const bool is_continuous = !encoding.polynomial.empty() || !encoding.points.empty();
  // Between two neighbouring raw numbers, the value at their middle decides.
  if (is_continuous && !encoding.is_float() && high - low < 0x1p52) {
    auto [first_raw, last_raw] = std::pair(std::floor(low + 0.5), std::floor(high + 0.5));
    while (first_raw < last_raw) {
      const auto middle = std::floor(std::midpoint(first_raw, last_raw));
      (at(middle + 0.5) < value) == rises ? first_raw = middle + 1 : last_raw = middle;
    }
    return first_raw;
  }
  while (below + 1 < above) {
    const auto middle = std::midpoint(below, above);
    ((at(of_rank(middle)) < value) == rises ? below : above) = middle;
  }
  if (is_continuous) {
    return of_rank(encoding.is_float() && at(of_rank(above)) == value ? above : below);
  }
  // These can pass the value by a jump or a pole.
  for (const auto raw : {of_rank(above), of_rank(below)}) {
    if (std::abs(at(raw) - value) <= 1e-9 * (1 + std::abs(value))) {
      return raw;
    }
  }
  return std::nullopt;
}

Fit<double> raw_of_step(const Encoding& encoding, double value) noexcept {
  const auto nearest = std::ranges::min(encoding.points, {},
                                        [&](auto point) { return std::abs(point.second - value); });
  const auto raw = encoding.is_float() ? nearest.first : std::ceil(nearest.first);
  return {raw, points_at(encoding, raw) == value};
}

/// A raw number that has the value, or else that of the least value or the greatest.
Fit<double> uncalibrated(const Encoding& encoding, double value) noexcept {
  if (!std::isfinite(value) && (encoding.is_float() || std::isnan(value))) {
    return {value, std::isnan(value)};
  }
  if (encoding.has_steps && !encoding.points.empty()) {
    return raw_of_step(encoding, value);
  }
  if (encoding.polynomial.size() == 2 && encoding.polynomial[1] != 0) {
    const auto raw = (value - encoding.polynomial[0]) / encoding.polynomial[1];
    return {raw, std::isfinite(raw)};
  }
  const auto at = [&](double raw) { return calibration_at(encoding, raw); };
  const auto [low, high] = domain_of(encoding);
  auto root = root_between(encoding, value, low, high);
  std::pair least(std::numeric_limits<double>::infinity(), low);  // A value, and its raw number.
  std::pair most(-least.first, high);
  if (!root) {
    for_each_piece(encoding, [&](double from, double to) {
      for (const auto& seen : {std::pair(at(from), from), std::pair(at(to), to)}) {
        least = seen.first < least.first ? seen : least;
        most = seen.first > most.first ? seen : most;
      }
      root = root_between(encoding, value, from, to);
      return root.has_value();
    });
  }
  if (root) {
    return {*root, true};
  }
  const auto nearest = value < std::midpoint(least.first, most.first) ? least.second : most.second;
  // Half a step beyond the last raw number still rounds to it.
  const auto step = std::abs(at(nearest) - at(nearest + (nearest == high ? -1 : 1)));
  return {nearest, !encoding.is_float() && encoding.extrapolates &&
                       (nearest == low || nearest == high) &&
                       std::abs(value - at(nearest)) < step / 2};
}

[[gnu::noinline]] Fit<std::uint64_t> bits_of_calibrated(const Encoding& encoding,
                                                        double value) noexcept {
  const auto [raw, is_found] = uncalibrated(encoding, value);
  auto encoded = bits_of_raw(encoding, raw);
  // Rounding can lead to a raw number that has no value.
  encoded.fits &=
      is_found && std::isnan(real_of(encoding.decode(encoded.value))) == std::isnan(value);
  return encoded;
}

}  // namespace

Result<> Encoding::check() const {
  if (auto checked = check_width(*this); !checked) {
    return checked;
  }
  if (!std::isnormal(scale) || !std::isfinite(offset)) {
    return failure("scale and offset are finite numbers, and scale is not zero");
  }
  const auto are_given = {scale != 1 || offset != 0, !polynomial.empty(), !points.empty(),
                          !logarithmic.empty(), !formula.empty()};
  if (std::ranges::count(are_given, true) > 1) {
    return failure("give only one of a scale with its offset, a polynomial, and points");
  }
  const auto is_finite = [](double number) { return std::isfinite(number); };
  if (!std::ranges::all_of(polynomial, is_finite) || !std::ranges::all_of(logarithmic, is_finite) ||
      !std::ranges::all_of(formula, is_finite, &Term::number) ||
      !std::ranges::all_of(points, is_finite,
                           [](auto point) { return point.first + point.second; })) {
    return failure("a calibration is made of finite numbers");
  }
  const auto is_out_of_order = [](auto a, auto b) { return a.first >= b.first; };
  if (points.size() == 1 || std::ranges::adjacent_find(points, is_out_of_order) != points.end()) {
    return failure("a calibration has two points or more, whose raw values ascend");
  }
  return formula.empty() ? Result<>() : check_formula(formula);
}

bool Encoding::is_invertible() const {
  if (!is_calibrated()) {
    return true;
  }
  auto samples = points;
  if (points.empty()) {
    const auto sample = [&](double raw) {
      if (const auto value = calibrated(raw); !std::isnan(value)) {
        samples.emplace_back(raw, value);
      }
    };
    for_each_piece(*this, [&](double from, double to) {
      for (int part = 0; part <= 64; ++part) {
        const auto raw = std::lerp(from, to, part / 64.0);
        sample(is_float() ? raw : std::round(raw));
      }
      return false;
    });
    std::ranges::sort(samples);
  }
  const auto value = &std::pair<double, double>::second;
  if (has_steps && !points.empty()) {
    std::ranges::sort(samples, {}, value);
    return std::ranges::adjacent_find(samples, {}, value) == samples.end();
  }
  return !samples.empty() && samples.front().second != samples.back().second &&
         (std::ranges::is_sorted(samples, {}, value) ||
          std::ranges::is_sorted(samples, std::greater(), value));
}

Fit<std::uint64_t> Encoding::encode(const Number& value) const noexcept {
  if (is_plain()) {
    return encode_raw(value);
  }
  const auto real = real_of(value);
  if (is_calibrated()) {
    return bits_of_calibrated(*this, real);
  }
  const auto raw = (real - offset) / scale;
  if (std::isinf(raw) && std::isfinite(real)) {
    return {bits_of_raw(*this, std::copysign(std::numeric_limits<double>::max(), raw)).value,
            false};
  }
  return bits_of_raw(*this, raw);
}

double Encoding::calibrated(double raw) const noexcept {
  return calibration_at(*this, raw);
}

}  // namespace orrery
