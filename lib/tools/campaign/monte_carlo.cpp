#include "orrery/campaign/monte_carlo.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery::campaign {
namespace {

using Distribution = std::function<Json(RandomStream&)>;

constexpr std::string_view seed_key = "simulation.seed";

/// Beyond these, a script's numbers would not be exact, or arithmetic on them would overflow.
constexpr std::int64_t max_drawn_integer = std::int64_t{1} << 53U;
constexpr double max_drawn_real = 1e300;

/// Rounds to about a millionth of `spread`, in decimal. The value is then short enough to read, and
/// the last bit of a logarithm, which differs between C libraries, is gone from it.
double rounded_within(double spread, double value) {
  const auto scientific = fmt::format("{:e}", spread);
  const auto exponent = parse_integer(scientific.substr(scientific.find('e') + 1)).value_or(0);
  const auto decimals = std::max<std::int64_t>(6 - exponent, 0);
  return parse_real(fmt::format("{:.{}f}", value, decimals)).value_or(value);
}

std::optional<double> read_finite(const Node& node) {
  const auto number = node.real();
  if (number && !(std::abs(*number) <= max_drawn_real)) {
    node.reject("expected a finite number, within 1e300");
    return std::nullopt;
  }
  return number;
}

template <class Number, class Read>
std::pair<Number, Number> read_ends(const Node& node, Read read) {
  const auto items = node.items();
  if (items.size() != 2) {
    node.reject("expected two numbers, as [LOW, HIGH]");
    return {};
  }
  const std::optional<Number> low = read(items[0]);
  const std::optional<Number> high = read(items[1]);
  if (low && high && *low > *high) {
    node.reject("the lower end comes first");
  }
  return {low.value_or(0), high.value_or(0)};
}

Distribution read_uniform(const Node& node) {
  return [ends = read_ends<double>(node, read_finite)](RandomStream& random) {
    const auto [low, high] = ends;
    return std::clamp(rounded_within(high - low, low + (high - low) * random.uniform()), low, high);
  };
}

Distribution read_normal(const Node& node) {
  Mapping keys(node);
  const auto mean = read_finite(keys.required("mean")).value_or(0);
  const auto sigma_node = keys.required("sigma");
  const auto sigma = read_finite(sigma_node).value_or(1);
  const auto low = read_finite(keys.optional("min")).value_or(-HUGE_VAL);
  const auto high = read_finite(keys.optional("max")).value_or(HUGE_VAL);
  if (sigma <= 0) {
    sigma_node.reject("expected more than 0");
  } else if (low > mean || high < mean || high - low < sigma / 10) {
    node.reject("min and max have to lie around the mean, at least a tenth of sigma apart");
  }
  // Drawn again, not clamped, which would heap cases up on the limits.
  return [=](RandomStream& random) {
    for (;;) {
      const auto value = rounded_within(sigma, mean + sigma * random.normal());
      if (value >= low && value <= high) {
        return value;
      }
    }
  };
}

Distribution read_integers(const Node& node) {
  const auto read = [](const Node& end) {
    return end.integer(-max_drawn_integer, max_drawn_integer);
  };
  return [ends = read_ends<std::int64_t>(node, read)](RandomStream& random) {
    const auto count = static_cast<std::uint64_t>(ends.second - ends.first) + 1;
    return ends.first + static_cast<std::int64_t>(random.next() % count);
  };
}

/// No key says which type is expected of an option, so its spelling does.
Json typed_option(const std::string& text) {
  auto json = Json::parse(text, nullptr, false);
  if (json.is_number_integer()) {
    return parse_integer(text).map(exact_json).value_or(text);
  }
  return json.is_number() || json.is_boolean() ? json : Json(text);
}

Distribution read_options(const Node& node) {
  std::vector<Json> options;
  for (const auto& item : node.items()) {
    options.push_back(typed_option(item.text().value_or("")));
  }
  if (options.empty()) {
    node.reject("expected a list of one or more values");
  }
  return [options](RandomStream& random) { return options[random.next() % options.size()]; };
}

constexpr std::array<std::pair<std::string_view, Distribution (*)(const Node&)>, 4> distributions{
    {{"uniform", read_uniform},
     {"normal", read_normal},
     {"integer", read_integers},
     {"choice", read_options}}};

Dispersion read_dispersion(const std::string& name, const Node& node) {
  Mapping keys(node);
  Dispersion dispersion{name};
  int given = 0;
  for (const auto& [kind, read] : distributions) {
    if (const auto arguments = keys.optional(kind)) {
      dispersion.draw = read(arguments);
      ++given;
    }
  }
  if (given != 1) {
    node.reject("expected exactly one of uniform, normal, integer and choice");
  }
  if (name == "seed") {
    node.reject("every case has a seed of its own already; choose another name");
  }
  for (const auto& item : keys.optional("set").one_or_more()) {
    dispersion.keys.push_back(item.text().value_or(""));
    if (dispersion.keys.back().find('=') != std::string::npos) {
      item.reject("give the key alone; the value that is drawn is put there");
    }
  }
  return dispersion;
}

}  // namespace

Draw MonteCarlo::draw(std::int64_t number) const {
  Draw result;
  for (const auto& dispersion : dispersions) {
    RandomStream random(seed, dispersion.name);
    random.stir(number);
    const auto& value = result.parameters[dispersion.name] = dispersion.draw(random);
    for (const auto& key : dispersion.keys) {
      result.overrides.push_back(key + '=' + dump(value));
    }
  }
  return result;
}

bool MonteCarlo::sets(std::string_view key) const {
  return std::ranges::any_of(dispersions, [key](const Dispersion& dispersion) {
    return std::ranges::count(dispersion.keys, key) > 0;
  });
}

std::vector<std::string> MonteCarlo::script_parameters() const {
  std::vector<std::string> names;
  for (const auto& dispersion : dispersions) {
    if (dispersion.keys.empty()) {
      names.push_back(dispersion.name);
    }
  }
  return names;
}

MonteCarlo read_monte_carlo(const Node& node) {
  Mapping keys(node);
  MonteCarlo monte_carlo;
  monte_carlo.cases = keys.required("cases").integer(1, max_cases).value_or(1);
  monte_carlo.seed = keys.optional("seed").integer(0).value_or(0);
  // 48 bits, which a script holds exactly and no two cases are likely to share.
  monte_carlo.dispersions.push_back(
      {"seed", [](RandomStream& random) { return random.next() >> 16U; }, {std::string(seed_key)}});
  for (const auto& [name, dispersion] : Mapping(keys.optional("vary")).entries()) {
    auto read = read_dispersion(name, dispersion);
    for (const auto& key : read.keys) {
      if (key != seed_key && monte_carlo.sets(key)) {
        dispersion.reject(quoted(key) + " is set by another name too, whose value would be lost");
      }
    }
    monte_carlo.dispersions.push_back(std::move(read));
  }
  return monte_carlo;
}

}  // namespace orrery::campaign
