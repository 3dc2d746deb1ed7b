#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>

namespace orrery::checks {

/// A coroutine of the I/O thread. It begins at once, and another may await it. To destroy it is to
/// give it up, with those that it awaits.
///
/// GCC 12 can destroy an aggregate twice that is made inside a `co_await` expression, so such an
/// argument is a variable.
template <class T>
class [[nodiscard]] Task {
 public:
  struct Promise {
    struct HandOver : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> done) const noexcept {
        return done.promise().caller;
      }
    };

    explicit Promise() = default;  // An aggregate would be made of the coroutine's arguments.

    Task get_return_object() { return Task(std::coroutine_handle<Promise>::from_promise(*this)); }
    std::suspend_never initial_suspend() const noexcept { return {}; }
    HandOver final_suspend() const noexcept { return {}; }
    void return_value(T result) { value.emplace(std::move(result)); }
    void unhandled_exception() { error = std::current_exception(); }

    std::coroutine_handle<> caller = std::noop_coroutine();
    std::optional<T> value;
    std::exception_ptr error;
  };
  using promise_type = Promise;

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  ~Task() {
    if (handle_) {
      handle_.destroy();
    }
  }

  /// Whether it has ended.
  [[nodiscard]] bool await_ready() const noexcept { return handle_.done(); }
  void await_suspend(std::coroutine_handle<> caller) noexcept { handle_.promise().caller = caller; }

  /// Gives what it has returned, or throws what it has thrown.
  T await_resume() {
    if (const auto error = handle_.promise().error) {
      std::rethrow_exception(error);
    }
    return std::move(*handle_.promise().value);
  }

 private:
  explicit Task(std::coroutine_handle<Promise> handle) : handle_(handle) {}

  std::coroutine_handle<Promise> handle_;
};

}  // namespace orrery::checks
