#pragma once

#include <deque>
#include <memory>
#include <unordered_map>

#include "orrery/layout/bit_lanes.hpp"
#include "orrery/mission/contents.hpp"
#include "orrery/mission/reading.hpp"
#include "orrery/mission/values.hpp"

namespace orrery::mission {

struct Block;

/// Numbers that follow each other whatever the packet says, and are read in one go.
struct Run {
  struct Watched {
    std::size_t index;
    Values::Slot slot;
  };

  BitLanes lanes;
  std::vector<Reading> readings;  ///< One for each lane, and each step. They start as the lanes do.
  std::vector<Watched> watched;
  Entry::Origin origin;  ///< That their starts count from.
  std::int64_t last_end;
  std::int64_t end;
};

/// An entry, with what it takes to follow it.
struct Step {
  const Entry* entry;
  const Block* parts = nullptr;  ///< Of a group or an included container.
  std::size_t cost = 1;          ///< It grows with the comparisons that it can need.
  std::unique_ptr<Run> run{};    ///< That begins with this step.
};

struct Block {
  std::vector<Step> steps;
  std::vector<Step> closing;  ///< Those that follow the steps of derived containers too.
  std::size_t most_values = 0;
  bool has_constant = false;
  /// Any bytes give the same readings but for their bits, if there are enough.
  bool is_fixed = true;
};

/// The entries of some containers, made ready to be followed.
class Plan {
 public:
  explicit Plan(const Database& database) : database_(database), values_(database) {}

  /// Its own entries. All that they refer to is watched from now on.
  const Block& add(ContainerId container);

  /// Once all is watched.
  void find_runs();

  [[nodiscard]] Values& values() noexcept { return values_; }
  [[nodiscard]] const Values& values() const noexcept { return values_; }

  /// What to say when an amount depends on a parameter that has no value.
  [[nodiscard]] const Mistake& lack_of(const Amount& amount) const noexcept {
    return lacks_.find(amount.value->parameter)->second;
  }

 private:
  Block& add(const std::vector<Entry>& entries);
  std::size_t watch(const Parameter& parameter);
  void watch(const Amount& amount);
  [[nodiscard]] std::unique_ptr<Run> run_from(std::span<const Step> steps) const;

  const Database& database_;
  Values values_;
  std::deque<Block> blocks_;
  std::unordered_map<ContainerId, const Block*> containers_;
  std::unordered_map<ParameterId, Mistake> lacks_;
};

}  // namespace orrery::mission
