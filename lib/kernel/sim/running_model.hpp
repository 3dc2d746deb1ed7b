#pragma once

#include <string>
#include <utility>

#include "orrery/sim/model_adapter.hpp"

namespace orrery {

/// Lasts while this thread runs a model's code, so that a crash or an exit() has a culprit, and a
/// call from that code a caller.
class RunningModel {
 public:
  explicit RunningModel(ModelAdapter* model) noexcept : outer_(std::exchange(innermost, model)) {}
  RunningModel(const RunningModel&) = delete;
  RunningModel& operator=(const RunningModel&) = delete;
  ~RunningModel() { innermost = outer_; }

  /// Null if there is none.
  [[nodiscard]] static ModelAdapter* model() noexcept { return innermost; }

  /// Likewise. A signal handler may ask.
  [[nodiscard]] static const std::string* id() noexcept {
    return innermost != nullptr ? &innermost->model_id() : nullptr;
  }

  /// Has the model's throw_failure() called as soon as its code returns. The flag is the thread's
  /// and not the model's, so that code which does not fail leaves the model's object untouched.
  static void fail() noexcept { has_failed = true; }

  /// Goes on to `model`, and runs code of its that is known as `who`.
  template <class Code>
  [[gnu::always_inline]] void run(ModelAdapter& model, const std::string& who, Code code) const {
    innermost = &model;
    try {
      code();
    } catch (...) {
      model.hold_exception();
    }
    if (has_failed) [[unlikely]] {
      has_failed = false;
      model.throw_failure(who);
    }
  }

 private:
  static inline constinit thread_local ModelAdapter* innermost = nullptr;
  static inline constinit thread_local bool has_failed = false;

  ModelAdapter* outer_;
};

}  // namespace orrery
