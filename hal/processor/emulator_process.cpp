#include "orrery/emulator/emulator_process.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>
#include <sys/mman.h>

#include "orrery/core/text.hpp"
#include "orrery/emulator/debugger.hpp"
#include "orrery/sim/guarded.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

/// A cold start reads QEMU and its libraries from disk.
constexpr Duration least_start_timeout = 30s;

/// Running the processor is the run's ordinary work, which the status does not call waiting.
constexpr Duration unremarkable_wait = 250ms;

}  // namespace

void EmulatorProcess::Unmap::operator()(Channel* channel) const noexcept {
  munmap(channel, sizeof *channel);
}

Result<> EmulatorProcess::start(std::vector<std::string> command, std::string_view image,
                                std::span<const ChannelPort> ports) {
  kill();
  const Descriptor memory(memfd_create("orrery-emulator", MFD_CLOEXEC));
  output_ = Descriptor(memfd_create("orrery-emulator-output", MFD_CLOEXEC));
  void* mapping = memory && output_ && ftruncate(memory.get(), sizeof(Channel)) == 0
                      ? mmap(nullptr, sizeof(Channel), PROT_READ | PROT_WRITE,
                             MAP_SHARED | MAP_POPULATE, memory.get(), 0)
                      : MAP_FAILED;
  if (mapping == MAP_FAILED) {
    return failure(name_ + " cannot be given memory to share: " + errno_text(), Blame::host);
  }
  channel_.reset(static_cast<Channel*>(mapping));
  channel_->version = channel_version;
  channel_->port_count = static_cast<std::uint32_t>(ports.size());
  std::ranges::copy(ports, channel_->ports);

  static_assert(channel_descriptor == ChildProcess::Descriptors::shared_number);
  auto child = ChildProcess::start(std::move(command), image, {output_.get(), memory.get()});
  if (!child) {
    return failure(child.error());
  }
  child_.emplace(std::move(*child));

  const auto timeout = std::max(timeout_, least_start_timeout);
  const auto outcome = await_turn(timeout);
  if (!channel_is_with(channel_.get(), side_parent)) {
    if (outcome == WaitOutcome::cancelled) {
      kill();
      throw Cancellation(name_ + " did not start: it was stopped", Blame::host);
    }
    const auto cause = outcome == WaitOutcome::answered
                           ? describe_death()
                           : "has not answered in " + format_rounded(timeout);
    kill();
    return failure(name_ + " did not start: it " + cause, Blame::host);
  }
  thread_id_ = static_cast<int>(channel_->message.value);
  is_listening_ = true;
  return {};
}

void EmulatorProcess::kill() noexcept {
  is_listening_ = false;
  if (auto* guard = PriorityGuard::of_this_thread()) {
    guard->dismiss(thread_id_);
  }
  child_.reset();
}

Message EmulatorProcess::exchange(const Message& request) {
  if (!is_listening_) {
    fail("is no longer there");
  }
  is_listening_ = false;
  channel_->message = request;
  channel_pass_and_spin(channel_.get(), side_parent, &spinner_);
  const auto outcome = await_turn(timeout_);
  if (channel_is_with(channel_.get(), side_parent)) {
    is_listening_ = true;
    return channel_->message;
  }
  if (outcome == WaitOutcome::cancelled) {
    kill();
    throw Cancellation("the wait for " + name_ + " was cancelled");
  }
  fail(outcome == WaitOutcome::answered
           ? describe_death()
           : fmt::format(
                 "has not answered in {}; if it is only slow, raise bench.emulator.timeout{}",
                 format_rounded(timeout_), explain_silence()));
}

/// A child's death counts as an answer.
WaitOutcome EmulatorProcess::await_turn(Duration timeout) {
  auto outcome = WaitOutcome::answered;
  if (debugger->controls_child()) {
    debugger->check_control();
  }
  while (outcome == WaitOutcome::answered && !channel_is_with(channel_.get(), side_parent)) {
    outcome = await_turn_or_change_of_control(timeout);
    if (!channel_is_with(channel_.get(), side_parent) && child_->fate()) {
      break;
    }
  }
  return outcome;
}

WaitOutcome EmulatorProcess::await_turn_or_change_of_control(Duration timeout) {
  auto* guard = PriorityGuard::of_this_thread();
  const bool is_debugged = debugger->controls_child();
  const auto poll = [this, guard, is_debugged](Duration budget) {
    if (guard != nullptr) {
      guard->look_if_due();
    }
    const timespec time{.tv_sec = budget / 1s, .tv_nsec = (budget % 1s).count()};
    if (channel_await(channel_.get(), side_parent, &time) || child_->fate()) {
      return true;
    }
    debugger->check_control();
    return debugger->controls_child() != is_debugged;
  };
  if (is_debugged) {
    return debugger->hold(poll);
  }
  const auto outcome = timeline_.wait({"", std::min(timeout, unremarkable_wait), false}, poll);
  return outcome == WaitOutcome::timed_out && timeout > unremarkable_wait
             ? timeline_.wait({name_, timeout - unremarkable_wait, false}, poll)
             : outcome;
}

void EmulatorProcess::check_health() {
  if (!failure_.empty()) {
    throw Interruption(failure_);
  }
  if (child_ && child_->fate()) {
    fail(describe_death());
  }
}

void EmulatorProcess::fail(std::string_view what) {
  kill();
  if (failure_.empty()) {
    failure_ = fmt::format("at {} s, {} {}", format_seconds(timeline_.now()), name_, what);
  }
  throw Interruption(failure_);
}

std::string EmulatorProcess::describe_death() {
  std::array<char, 400> buffer{};
  const auto size = pread(output_.get(), buffer.data(), buffer.size(), 0);
  std::string words(buffer.data(), std::max<ssize_t>(size, 0));
  std::ranges::replace(words, '\n', ' ');
  return *child_->fate() + (trimmed(words).empty() ? "" : ": " + printable(trimmed(words)));
}

bool EmulatorProcess::pin(int cpu) const noexcept {
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(cpu, &cpus);
  return sched_setaffinity(thread_id_, sizeof cpus, &cpus) == 0;
}

bool EmulatorProcess::place_on(int cpu) {
  return pin(cpu) && (canary_ || canary_.emplace().start(cpu));
}

bool EmulatorProcess::follow(PriorityGuard& guard, int priority) noexcept {
  return (canary_ || pin(guard.cpu())) &&
         guard.lead({thread_id_, priority, canary_ ? &*canary_ : nullptr});
}

}  // namespace orrery
