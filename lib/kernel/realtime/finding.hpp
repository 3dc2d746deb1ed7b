#pragma once

#include <string>

namespace orrery {

enum class Grade {
  ok,
  warning,  ///< Real time works, with more jitter than it need have.
  problem,  ///< Real time does not work.
};

/// What one of the doctor's checks saw.
struct Finding {
  std::string check;
  Grade grade = Grade::ok;
  std::string found;
  std::string fix;  ///< Empty exactly when the grade is ok.
};

}  // namespace orrery
