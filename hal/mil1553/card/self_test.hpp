#pragma once

#include <string>
#include <vector>

#include "orrery/core/clock.hpp"
#include "orrery/mil1553/card.hpp"

namespace orrery::mil1553 {

struct SelfTestCheck {
  std::string name;
  Line line;
  std::string problem;  ///< Empty if it passed.
};

/// Has a card that is not open talk to itself over its internal loop: each of the ten formats and a
/// time-out with its retry, on each line. An error means that the test could not be run.
Result<std::vector<SelfTestCheck>> self_test(Card& card, Clock& clock);

}  // namespace orrery::mil1553
