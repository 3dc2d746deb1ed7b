#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "orrery/core/result.hpp"
#include "orrery/core/time.hpp"

namespace orrery {

struct ChildOptions {
  /// Its `shared` descriptor is a listening socket, which it is told of as systemd would tell it.
  bool is_socket_activated = false;
  /// When its owner dies it gets SIGTERM, not SIGKILL: it has things to make safe first.
  bool ends_gently = false;
  /// Whatever is left of its process group is killed when it ends.
  bool takes_its_group_along = false;
};

/// A child that never outlives its owner: the kernel kills it when the thread that started it ends.
/// It has a process group of its own, so Ctrl-C reaches the parent only.
class ChildProcess {
 public:
  /// The parent's descriptors that a child is given. A negative one is none.
  struct Descriptors {
    static constexpr int shared_number = 3;

    int output;  ///< In place of the parent's standard output and error.
    int shared;  ///< The child has it as shared_number.
  };

  /// `command` starts with the program's path. `input` is all that it reads on standard input.
  static Result<ChildProcess> start(std::vector<std::string> command, std::string_view input = {},
                                    Descriptors descriptors = {-1, -1}, ChildOptions options = {});

  /// Does `work` in a copy of this process, which has to have one thread only.
  static Result<ChildProcess> copy(const std::function<void()>& work);

  ChildProcess(ChildProcess&& other) noexcept;
  ChildProcess& operator=(ChildProcess&&) = delete;
  ~ChildProcess() { kill(); }

  /// How it ended, once it has: "was killed by SIGSEGV". Waits for that for up to `timeout`.
  const std::optional<std::string>& fate(Duration timeout = {});

  /// Whether it is known to have exited with status 0.
  [[nodiscard]] bool has_succeeded() const { return has_succeeded_; }

  /// Sends SIGTERM.
  void ask_to_end() const noexcept;

  void kill() noexcept;

 private:
  ChildProcess(int pid, ChildOptions options) : pid_(pid), options_(options) {}

  bool reap();

  int pid_;  ///< Zero once it has been reaped.
  ChildOptions options_;
  std::optional<std::string> fate_;
  bool has_succeeded_ = false;
};

/// A program that is installed beside this one.
std::filesystem::path sibling_program(std::string_view name);

}  // namespace orrery
