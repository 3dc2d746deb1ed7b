#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "orrery/config/node.hpp"
#include "orrery/core/labels.hpp"
#include "orrery/data/value.hpp"

namespace orrery {

/// What a scenario gives one model under `start`. The model says which type it expects, and the
/// names that it asks for are the names that exist. An item of a list is `name[0]`, and a key of a
/// mapping `name.key`.
///
/// A getter gives nothing if the name is not there, or after recording a mistake.
class StartParameters {
 public:
  StartParameters() = default;
  /// `labels` has those of the ports that go by these names.
  explicit StartParameters(const Node& node, LabelSource labels = {});

  std::optional<double> real(const std::string& name);
  std::optional<std::int64_t> integer(const std::string& name);
  std::optional<bool> boolean(const std::string& name);
  std::optional<Duration> time(const std::string& name);
  /// It lasts as long as this object, and a zero follows it.
  std::optional<std::string_view> text(const std::string& name);

  /// This instance's own seed for its random numbers, from `simulation.seed` and its id.
  [[nodiscard]] std::uint64_t seed() const { return seed_; }
  void set_seed(std::uint64_t seed) { seed_ = seed; }

  /// Records a mistake at the line of `name`, if it is there.
  void reject(const std::string& name, std::string message);

  [[nodiscard]] bool empty() const { return entries_.empty(); }

  /// The model has asked for all that it will: each other name is a mistake.
  void reject_the_rest();

  /// Hands the mistakes to the scenario, which is still being read. A worker's scenario is not the
  /// one that the user is told about, so there they make the error.
  Result<> report(bool is_in_worker);

 private:
  struct Entry {
    Node node;
    std::string text;
    bool is_taken = false;
    std::string mistake{};
  };

  void add(const std::string& name, const Node& node);

  template <class T>
  std::optional<T> parse(const std::string& name);

  std::map<std::string, Entry> entries_;
  std::vector<std::string> asked_;
  LabelSource labels_;
  std::uint64_t seed_ = 0;
};

}  // namespace orrery
