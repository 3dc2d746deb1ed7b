#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "orrery/emulator/protocol.h"
#include "orrery/realtime/priority_guard.hpp"
#include "orrery/sim/timeline.hpp"
#include "orrery/system/child_process.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery {

class Debugger;

/// An emulator's process, and Orrery's side of the protocol. Whatever waits for the child throws an
/// Interruption if it dies or does not answer.
class EmulatorProcess {
 public:
  /// `name` is as in "the leon3 emulator".
  EmulatorProcess(std::string name, Timeline& timeline, Duration timeout)
      : name_(std::move(name)), timeline_(timeline), timeout_(timeout) {}
  EmulatorProcess(const EmulatorProcess&) = delete;
  EmulatorProcess& operator=(const EmulatorProcess&) = delete;
  ~EmulatorProcess() { kill(); }

  [[nodiscard]] const std::string& name() const noexcept { return name_; }

  /// Returns once the processor stands at reset. An earlier process is killed.
  Result<> start(std::vector<std::string> command, std::string_view image,
                 std::span<const ChannelPort> ports);
  void kill() noexcept;

  Message exchange(const Message& request);

  /// Whether it has started, is not known to have failed, and is not in the middle of a request.
  [[nodiscard]] bool is_listening() const noexcept { return is_listening_; }

  /// Throws if it has failed, even while nothing was asked of it.
  void check_health();

  /// Kills it, and throws: "at 1.5 s, the leon3 emulator `what`".
  [[noreturn]] void fail(std::string_view what);

  /// To be touched only while it listens, or once it is dead.
  [[nodiscard]] Channel* channel() const noexcept { return channel_.get(); }

  /// Once it has not answered in time, and before it is killed: what it is doing, or nothing.
  std::function<std::string()> explain_silence = [] { return std::string(); };

  /// While that controls the child, there is no time-out. It is set before the first start.
  Debugger* debugger = nullptr;

  /// Of the thread that runs the processor, or of a program's first.
  [[nodiscard]] int thread_id() const noexcept { return thread_id_; }

  // These are about the thread that runs the processor. False, with errno set, if refused.

  /// Gives it a CPU of its own.
  [[nodiscard]] bool place_on(int cpu);

  /// It is real-time whenever the guarded thread is, and on that one's CPU unless it has its own.
  [[nodiscard]] bool follow(PriorityGuard& guard, int priority) noexcept;

 private:
  struct Unmap {
    void operator()(Channel* channel) const noexcept;
  };

  [[nodiscard]] bool pin(int cpu) const noexcept;
  WaitOutcome await_turn(Duration timeout);
  WaitOutcome await_turn_or_change_of_control(Duration timeout);
  [[nodiscard]] std::string describe_death();

  std::string name_;
  Timeline& timeline_;
  Duration timeout_;
  std::unique_ptr<Channel, Unmap> channel_;
  Descriptor output_;
  std::optional<ChildProcess> child_;
  int thread_id_ = 0;
  std::optional<Canary> canary_;  ///< If it has a CPU of its own.
  Spinner spinner_{};
  bool is_listening_ = false;
  std::string failure_;
};

}  // namespace orrery
