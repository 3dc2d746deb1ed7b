// UDUNITS-2 does not fit: it lacks deg, Nm, Ah and kB, takes a radian for 1, and reads nmi as a
// nanomile. A run's digest would also depend on the host's copy of its database.

#include "orrery/data/units.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

constexpr std::array<std::string_view, 10> base_units{"rad", "m",   "g",  "s",   "A",
                                                      "K",   "mol", "cd", "bit", "dBW"};

/// A multiple of a product of the base units. The factor is kept in parts that are exact.
struct ScaledUnit {
  std::array<int, base_units.size()> powers{};
  double numerator = 1;
  double denominator = 1;
  int power_of_ten = 0;
  int power_of_pi = 0;
  double zero = 0;  ///< Of a temperature or a level: how far up its zero is, in its hundredths.
};

enum class Spelling : std::uint8_t {
  unprefixed,
  prefixed,
  run_together,  ///< Takes a prefix but no exponent, since Nm2 is not the square of Nm.
};

struct NamedUnit {
  std::string_view names;
  std::string_view multiple_of;
  Spelling spelling = Spelling::unprefixed;
  double numerator = 1;
  double denominator = 1;
  int power_of_pi = 0;
  double zero = 0;
};

using enum Spelling;

// The factors are the defining ones of the SI brochure, of NIST SP 811 and of IAU 2012 B2.
constexpr auto named_units = std::to_array<NamedUnit>({
    {"% percent", "1", unprefixed, 1, 100},
    {"ppm", "1", unprefixed, 1, 1e6},
    {"sec second seconds", "s", prefixed},
    {"min minute minutes", "s", unprefixed, 60},
    {"h hr hour hours", "s", unprefixed, 3600},
    {"d day days", "s", unprefixed, 86400},
    {"Hz", "1/s", prefixed},
    {"radian radians", "rad"},
    {"deg ° degree degrees", "rad", prefixed, 1, 180, 1},
    {"arcmin", "deg", unprefixed, 1, 60},
    {"arcsec", "deg", prefixed, 1, 3600},
    {"mas", "marcsec"},
    {"rev r", "rad", unprefixed, 2, 1, 1},
    {"rpm RPM", "rev/min"},
    {"rps", "rev/s"},
    {"dps", "deg/s", prefixed},
    {"sr", "rad2"},
    {"meter meters metre metres", "m"},
    {"in inch", "m", unprefixed, 254, 1e4},
    {"ft feet", "in", unprefixed, 12},
    {"mi", "ft", unprefixed, 5280},
    {"nmi", "m", unprefixed, 1852},
    {"au AU", "m", unprefixed, 149'597'870'700},
    {"L l", "dm3", prefixed},
    {"lbm", "kg", unprefixed, 45'359'237, 1e8},
    {"g0 gn", "m/s2", prefixed, 980'665, 1e5},
    {"N", "kg.m/s2", prefixed},
    {"lbf", "lbm.g0"},
    {"Pa", "N/m2", prefixed},
    {"bar", "Pa", prefixed, 1e5},
    {"atm", "Pa", unprefixed, 101'325},
    {"Torr torr", "atm", prefixed, 1, 760},
    {"psi", "lbf/in2"},
    {"J", "N.m", prefixed},
    {"W", "J/s", prefixed},
    {"C", "A.s", prefixed},
    {"V", "W/A", prefixed},
    {"Ohm ohm Ω Ω", "V/A", prefixed},  // The letter omega, and the ohm sign.
    {"F", "C/V", prefixed},
    {"Wb", "V.s", prefixed},
    {"H", "Wb/A", prefixed},
    {"T", "Wb/m2", prefixed},
    {"G gauss Gauss", "T", prefixed, 1, 1e4},
    {"Nm", "N.m", run_together},
    {"Ns", "N.s", run_together},
    {"Nms", "N.m.s", run_together},
    {"Am2", "A.m2", run_together},
    {"kgm2", "kg.m2", run_together},
    {"As", "A.s", run_together},
    {"Ah", "A.h", run_together},
    {"Wh", "W.h", run_together},
    {"kelvin", "K"},
    {"degC °C ℃ celsius Celsius", "K", unprefixed, 1, 1, 0, 27'315},
    {"degF °F", "K", unprefixed, 5, 9, 0, 45'967},
    {"dBm", "dBW", unprefixed, 1, 1, 0, -3000},
    {"bits", "bit", prefixed},
    {"B byte bytes", "bit", prefixed, 8},
    {"KiB", "B", unprefixed, 1024},
    {"MiB", "KiB", unprefixed, 1024},
    {"GiB", "MiB", unprefixed, 1024},
    {"bps", "bit/s", prefixed},
});

struct UnitPrefix {
  std::string_view name;
  int power_of_ten;
};

// Micro is written with the micro sign, the letter mu, or a u.
constexpr auto unit_prefixes = std::to_array<UnitPrefix>({{"p", -12},
                                                          {"n", -9},
                                                          {"µ", -6},
                                                          {"μ", -6},
                                                          {"u", -6},
                                                          {"m", -3},
                                                          {"c", -2},
                                                          {"d", -1},
                                                          {"h", 2},
                                                          {"k", 3},
                                                          {"M", 6},
                                                          {"G", 9},
                                                          {"T", 12}});

/// In a product a temperature is a difference, so the zero is dropped.
ScaledUnit times(ScaledUnit unit, const ScaledUnit& factor, int exponent) {
  for (std::size_t base = 0; base < unit.powers.size(); ++base) {
    unit.powers[base] += exponent * factor.powers[base];
  }
  for (int count = 0; count < std::abs(exponent); ++count) {
    unit.numerator *= exponent > 0 ? factor.numerator : factor.denominator;
    unit.denominator *= exponent > 0 ? factor.denominator : factor.numerator;
  }
  unit.power_of_ten += exponent * factor.power_of_ten;
  unit.power_of_pi += exponent * factor.power_of_pi;
  unit.zero = 0;
  return unit;
}

std::optional<ScaledUnit> read_unit(std::string_view text);

/// A name without a prefix, and how it may be spelt.
std::optional<std::pair<ScaledUnit, Spelling>> look_up_unit(std::string_view name) {
  if (const auto* base = std::ranges::find(base_units, name); base != base_units.end()) {
    ScaledUnit unit;
    unit.powers[base - base_units.begin()] = 1;
    return std::pair(unit, name == "dBW" ? unprefixed : prefixed);
  }
  const auto word = ' ' + std::string(name) + ' ';
  for (const auto& named : named_units) {
    if ((' ' + std::string(named.names) + ' ').find(word) != std::string::npos) {
      auto unit = times({.numerator = named.numerator,
                         .denominator = named.denominator,
                         .power_of_pi = named.power_of_pi},
                        read_unit(named.multiple_of).value(), 1);
      unit.zero = named.zero;
      return std::pair(unit, named.spelling);
    }
  }
  return std::nullopt;
}

/// A whole name beats a prefix: min is no milli-inch.
std::optional<std::pair<ScaledUnit, Spelling>> read_unit_name(std::string_view name) {
  if (auto whole = look_up_unit(name)) {
    return whole;
  }
  for (const auto& [prefix, power_of_ten] : unit_prefixes) {
    auto rest = name.starts_with(prefix) ? look_up_unit(name.substr(prefix.size())) : std::nullopt;
    if (rest && rest->second != unprefixed) {
      rest->first.power_of_ten += power_of_ten;
      return rest;
    }
  }
  return std::nullopt;
}

/// "km", "s-2", "(kg.K)"
std::optional<ScaledUnit> read_unit_factor(std::string_view text) {
  if (text == "1") {
    return ScaledUnit();
  }
  if (text.starts_with('(') && text.ends_with(')')) {
    return read_unit(text.substr(1, text.size() - 2));
  }
  if (const auto named = read_unit_name(text)) {
    return named->first;
  }
  const auto digits = std::min(text.find_first_of("-123456789"), text.size());
  const auto named = read_unit_name(text.substr(0, digits));
  int exponent = 0;
  const auto* const last = text.data() + text.size();
  if (!named || named->second == run_together ||
      std::from_chars(text.data() + digits, last, exponent).ptr != last || exponent == 0 ||
      exponent < -9 || exponent > 9) {
    return std::nullopt;
  }
  return times({}, named->first, exponent);
}

std::size_t end_of_unit_factor(std::string_view text) {
  int depth = 0;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (text[index] == '(' || text[index] == ')') {
      depth += text[index] == '(' ? 1 : -1;
    } else if (depth == 0 && (text[index] == '.' || text[index] == '/')) {
      return index;
    }
  }
  return text.size();
}

/// Factors between dots, and then divisors after slashes. W/m2.K could mean two things, so it is
/// not read.
std::optional<ScaledUnit> read_unit(std::string_view text) {
  auto end = end_of_unit_factor(text);
  auto unit = read_unit_factor(text.substr(0, end));
  for (bool has_divided = false; unit && end < text.size();) {
    const bool divides = text[end] == '/';
    text.remove_prefix(end + 1);
    end = end_of_unit_factor(text);
    const auto factor = read_unit_factor(text.substr(0, end));
    if (!factor || (has_divided && !divides)) {
      return std::nullopt;
    }
    unit = times(*unit, *factor, divides ? -1 : 1);
    has_divided = divides;
  }
  return unit;
}

/// "kg * m^2 / s²" becomes "kg.m2/s2".
std::string in_plain_notation(std::string_view text) {
  using Replacement = std::pair<std::string_view, std::string_view>;
  constexpr auto replacements = std::to_array<Replacement>({{"deg C", "degC"},
                                                            {"deg F", "degF"},
                                                            {"**", ""},
                                                            {"^", ""},
                                                            {"¹", "1"},
                                                            {"²", "2"},
                                                            {"³", "3"},
                                                            {"⁻", "-"},
                                                            {"*", "."},
                                                            {"·", "."},
                                                            {"⋅", "."},
                                                            {" ", "."},
                                                            {"..", "."},
                                                            {"./", "/"},
                                                            {"/.", "/"},
                                                            {"N-m", "N.m"}});
  std::string written(trimmed(text));
  for (const auto& [old, replacement] : replacements) {
    for (auto place = written.find(old); place != std::string::npos; place = written.find(old)) {
      written.replace(place, old.size(), replacement);
    }
  }
  return written;
}

std::optional<ScaledUnit> read_unit_definition(std::string_view text) {
  const auto at = std::min(text.find('@'), text.size());
  const auto space = std::min(text.find(' '), at);
  const auto factor = parse_real(text.substr(0, space));
  const auto offset = at < text.size() ? parse_real(trimmed(text.substr(at + 1))) : 0.0;
  const auto bases = in_plain_notation(text.substr(space, at - space));
  auto unit = bases.empty() ? ScaledUnit() : read_unit(bases);
  if (!factor || !offset || !unit) {
    return std::nullopt;
  }
  unit->numerator *= *factor;
  unit->zero = 100 * *offset;
  return unit;
}

/// The name is preferred, since definitions round their factors and may leave out the angle.
std::optional<ScaledUnit> meaning_of(const UnitOfMeasure& unit) {
  constexpr std::size_t longest = 128;  // Which also bounds the nesting of brackets.
  auto named = unit.name.size() <= longest ? read_unit(in_plain_notation(unit.name)) : std::nullopt;
  if (named && named->powers.back() != 0 && !look_up_unit(trimmed(unit.name))) {
    named.reset();  // A level is a logarithm, so dBm/kHz is no multiple of dBm/Hz.
  }
  const auto defined =
      unit.definition.size() <= longest ? read_unit_definition(unit.definition) : std::nullopt;
  if (!named || !defined) {
    return named ? named : defined;
  }
  auto powers = named->powers;
  powers.front() = defined->powers.front() == 0 ? 0 : powers.front();
  return powers == defined->powers ? named : defined;
}

/// Puts the whole factor in a numerator and a denominator, in lowest terms where they are exact.
UnitConversion as_fraction(const ScaledUnit& ratio) {
  UnitConversion fraction{ratio.numerator, ratio.denominator};
  const auto raise = [&](double base, int exponent) {
    for (int count = 0; count < std::abs(exponent); ++count) {
      (exponent > 0 ? fraction.multiplier : fraction.divisor) *= base;
    }
  };
  raise(10, ratio.power_of_ten);
  if (fraction.multiplier == fraction.divisor) {
    fraction = {};
  } else if (std::max(fraction.multiplier, fraction.divisor) < 0x1p53) {
    const auto common = static_cast<double>(std::gcd(static_cast<std::int64_t>(fraction.multiplier),
                                                     static_cast<std::int64_t>(fraction.divisor)));
    fraction = {fraction.multiplier / common, fraction.divisor / common};
  }
  raise(std::numbers::pi, ratio.power_of_pi);
  return fraction;
}

}  // namespace

bool UnitConversion::keeps_integers() const noexcept {
  return divisor == 1 && multiplier < 0x1p53 && std::trunc(multiplier) == multiplier &&
         std::trunc(offset) == offset;
}

std::string UnitConversion::describe() const {
  std::string text = "x";
  text += multiplier != 1 ? " * " + format_real(multiplier) : "";
  text += divisor != 1 ? " / " + format_real(divisor) : "";
  return offset == 0 ? text : text + (offset < 0 ? " - " : " + ") + format_real(std::abs(offset));
}

std::optional<UnitConversion> find_conversion(const UnitOfMeasure& from, const UnitOfMeasure& to) {
  if (from.name == to.name || from.name.empty() || to.name.empty()) {
    return UnitConversion();
  }
  const auto source = meaning_of(from);
  const auto sink = meaning_of(to);
  if (!source || !sink || source->powers != sink->powers) {
    return std::nullopt;
  }
  auto conversion = as_fraction(times(*source, *sink, -1));
  if (!from.is_difference && !to.is_difference) {
    conversion.offset = (source->zero * conversion.multiplier - sink->zero * conversion.divisor) /
                        (100 * conversion.divisor);
  }
  return std::isnormal(conversion.multiplier / conversion.divisor) ? std::optional(conversion)
                                                                   : std::nullopt;
}

}  // namespace orrery
