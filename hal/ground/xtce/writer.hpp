#pragma once

#include "orrery/mission/database.hpp"

namespace orrery::xtce {

struct Written {
  std::string text;
  std::size_t parameters = 0;
  std::size_t packets = 0;
  std::size_t telecommands = 0;
  std::vector<Mistake> omissions{};  ///< What the text lacks, or has only in part.
};

/// As one space system of XTCE 1.2. It uses only what Yamcs reads rightly.
Written write(const mission::Database& database);

}  // namespace orrery::xtce
