#include "orrery/config/mistakes.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "orrery/core/text.hpp"

namespace orrery {

std::string Mistake::describe() const {
  auto where = printable(place.file);
  if (place.line > 0) {
    where += fmt::format(":{}", place.line);
    where += place.column > 0 ? fmt::format(":{}", place.column) : "";
  }
  return where.empty() ? message : where + ": " + message;
}

void Mistakes::add(Place place, std::string message) {
  Mistake mistake{std::move(place), std::move(message)};
  if (full() || std::ranges::find(mistakes_, mistake) != mistakes_.end()) {
    return;
  }
  if (mistakes_.size() == limit) {
    mistake = {{mistake.place.file}, fmt::format("there are more mistakes than these {}", limit)};
  }
  mistakes_.push_back(std::move(mistake));
}

void Mistakes::add(const Mistakes& others) {
  for (const auto& [place, message] : others.mistakes_) {
    add(place, message);
  }
}

std::vector<Mistake> Mistakes::sorted() const {
  std::map<std::string_view, std::size_t> file_order;
  for (const auto& mistake : mistakes_) {
    file_order.try_emplace(mistake.place.file, file_order.size());
  }
  const auto order = [&](const Mistake& mistake) {
    return std::tuple(file_order.at(mistake.place.file), mistake.place.line, mistake.place.column);
  };
  auto result = mistakes_;
  // The entry that says there are more stays last.
  std::stable_sort(result.begin(), result.end() - (full() ? 1 : 0),
                   [&](const Mistake& a, const Mistake& b) { return order(a) < order(b); });
  return result;
}

}  // namespace orrery
