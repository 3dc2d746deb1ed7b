#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace orrery {

/// The null-terminated list that exec takes.
inline std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

}  // namespace orrery
