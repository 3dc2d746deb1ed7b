#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "orrery/sim/simulation.hpp"

namespace orrery::checks {

/// Every value as of one tick: in the two stores themselves, or in a copy of them.
struct Stores {
  static Stores of(const Simulation& simulation) noexcept;

  std::array<const Word*, 2> words;
  std::array<const SimTime*, 2> stamps;
};

/// Where one port is in Stores.
struct Probe {
  /// A name means its OUT port, or else its first IN port.
  static Result<Probe> find(const Simulation& simulation, const std::string& name);

  static Probe of(const Simulation& simulation, ParameterId output);
  static Probe of(const Simulation& simulation, InputId input);

  [[nodiscard]] bool is_input() const noexcept { return store == 1; }
  [[nodiscard]] const Word* words(const Stores& stores) const noexcept {
    return stores.words[store] + offset;
  }
  [[nodiscard]] SimTime stamp(const Stores& stores) const noexcept {
    return stores.stamps[store][index];
  }
  [[nodiscard]] ParameterEntry read(const Stores& stores) const noexcept {
    return {decode(type, words(stores)), written_at(stamp(stores)), slot->model_id};
  }

  const Slot* slot;
  ValueType type;
  std::size_t store;
  std::size_t index;
  std::size_t offset;
};

/// Limits, both of which are allowed, and the extremes that have been held against them.
template <class T>
struct Limits {
  using Numbers = std::numeric_limits<T>;
  static constexpr T bottom = Numbers::has_infinity ? -Numbers::infinity() : Numbers::min();
  static constexpr T top = Numbers::has_infinity ? Numbers::infinity() : Numbers::max();

  bool admit(T number) noexcept {
    least = std::min(least, number);
    most = std::max(most, number);
    return low <= number && number <= high;
  }

  T low = bottom;
  T high = top;
  T least = top;
  T most = bottom;
};

enum class Finding { met, unmet, not_a_number, stale, unwritten };

inline constexpr std::array<std::string_view, 5> finding_names{"met", "unmet", "nan", "stale",
                                                               "unwritten"};

/// What a check asks of one port. Every way of asking comes down to limits in the port's own type,
/// so that judging a tick is exact, and takes a few comparisons.
struct Condition {
  Finding judge(const Stores& stores, SimTime tick) noexcept {
    const auto stamp = probe.stamp(stores);
    if (stamp == SlotTable::unwritten) {
      if (!accepts_initial_value) {
        return Finding::unwritten;
      }
    } else if (tick - stamp > max_age) {
      return Finding::stale;
    }
    const auto* words = probe.words(stores);
    if (probe.type == ValueType::real) {
      const auto real = decode<double>(words);
      if (std::isnan(real)) {
        return wants_nan ? Finding::met : Finding::not_a_number;
      }
      return reals.admit(real) && !wants_nan && has_the_label(words) ? Finding::met
                                                                     : Finding::unmet;
    }
    const bool is_met = probe.type == ValueType::text
                            ? is_the_text(words)
                            : integers.admit(decode<std::int64_t>(words)) && has_the_label(words);
    return is_met ? Finding::met : Finding::unmet;
  }

  [[nodiscard]] bool is_the_text(const Word* words) const noexcept;
  [[nodiscard]] bool has_the_label(const Word* words) const noexcept {
    return label == nullptr || is_labelled_so(words);
  }
  [[nodiscard]] bool is_labelled_so(const Word* words) const noexcept;

  Probe probe;
  std::string name{};  ///< For the report.
  Duration max_age = Duration::max();
  bool accepts_initial_value = false;
  bool wants_nan = false;
  Limits<double> reals{};
  Limits<std::int64_t> integers{};  ///< For booleans too.
  FixedText text{};
  /// Only the values with this label will do. It is one of the port's.
  const std::string* label = nullptr;
};

}  // namespace orrery::checks
