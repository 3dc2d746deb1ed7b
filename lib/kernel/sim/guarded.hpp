#pragma once

#include <stdexcept>
#include <string>

#include "orrery/core/time.hpp"

namespace orrery {

/// Ends a run from deep inside an instant. The message is the run's whole reason.
class Interruption : public std::runtime_error {
 public:
  explicit Interruption(const std::string& message, Blame whose = Blame::run)
      : std::runtime_error(message), blame(whose) {}

  Blame blame;
};

/// A wait that the instant cannot do without was cancelled by a stop.
class Cancellation : public Interruption {
 public:
  using Interruption::Interruption;
};

/// Describes the exception that is being handled, for the sentence "X threw ...".
inline std::string current_exception_text() {
  try {
    throw;
  } catch (const std::exception& exception) {
    return std::string("an exception: ") + exception.what();
  } catch (...) {
    return "something that is not a std::exception";
  }
}

/// The reason of a run that ends by the exception that is being handled.
inline std::string describe_exception(SimTime now, const std::string& who) {
  return "at " + format_seconds(now) + " s, " + who + " threw " + current_exception_text();
}

/// Calls a model's code while loading or ending, and turns an exception out of it into an error.
template <class Call>
Result<> guarded(const std::string& who, Blame blame, Call call) {
  try {
    return call();
  } catch (const Interruption& interruption) {
    return failure(interruption.what(), interruption.blame);
  } catch (...) {
    return failure(who + " threw " + current_exception_text(), blame);
  }
}

}  // namespace orrery
