#pragma once

#include <string>
#include <utility>

namespace orrery {

/// Lasts while this thread runs a supplier's code, so that a crash or an exit() has a culprit.
class RunningModel {
 public:
  explicit RunningModel(const std::string& id) noexcept : outer_(std::exchange(innermost, &id)) {}
  RunningModel(const RunningModel&) = delete;
  RunningModel& operator=(const RunningModel&) = delete;
  ~RunningModel() { innermost = outer_; }

  /// Null if there is none. A signal handler may ask.
  [[nodiscard]] static const std::string* id() noexcept { return innermost; }

 private:
  static inline constinit thread_local const std::string* innermost = nullptr;

  const std::string* outer_;
};

}  // namespace orrery
