#include "orrery/sim/intake.hpp"

namespace orrery {

std::optional<Response> Question::ask(std::string_view source) noexcept {
  const auto ordinal = count();
  count_ = ordinal + 1;
  asked_at_ = intake_.scheduler_.now();
  const auto answer = intake_.environment().answer({source, topic_, ordinal});
  if (answer) {
    intake_.show(*answer);
  }
  return answer;
}

}  // namespace orrery
