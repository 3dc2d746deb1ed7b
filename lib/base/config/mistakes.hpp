#pragma once

#include <string>
#include <vector>

namespace orrery {

/// Where something was written. Line and column count from 1, and are 0 for a file as a whole.
struct Place {
  std::string file;
  int line = 0;
  int column = 0;

  bool operator==(const Place&) const = default;
};

struct Mistake {
  Place place;
  std::string message;

  /// `rack.yaml:14:5: unknown key "timout" in peers[0]; did you mean "timeout"?`
  [[nodiscard]] std::string describe() const;

  bool operator==(const Mistake&) const = default;
};

/// Collects what is wrong with a set of files, so that one attempt reports all of it.
class Mistakes {
 public:
  static constexpr std::size_t limit = 200;

  /// Past the limit, one last entry says that there are more. An exact repeat is dropped.
  void add(Place place, std::string message);
  void add(const Mistakes& others);

  [[nodiscard]] bool empty() const { return mistakes_.empty(); }

  /// Whether further mistakes would be dropped, so that looking for them is wasted.
  [[nodiscard]] bool full() const { return mistakes_.size() > limit; }

  /// By file, in the order of each file's first mistake, and then by line.
  [[nodiscard]] std::vector<Mistake> sorted() const;

 private:
  std::vector<Mistake> mistakes_;
};

}  // namespace orrery
