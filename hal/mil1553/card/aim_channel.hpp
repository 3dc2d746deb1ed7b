#pragma once

#include <chrono>
#include <memory>
#include <span>

#include "orrery/card/aim_library.hpp"
#include "orrery/card/aim_options.hpp"
#include "orrery/core/fixed_text.hpp"
#include "orrery/core/time.hpp"

namespace orrery::mil1553::aim {

/// The card counts response times, time-outs and waits in these.
inline constexpr Duration time_step = std::chrono::nanoseconds(250);

constexpr bool is_settable(Duration response) {
  return response >= 16 * time_step && response <= 255 * time_step &&
         response % time_step == Duration::zero();
}

constexpr float in_microseconds(Duration duration) {
  return std::chrono::duration<float, std::micro>(duration).count();
}

/// One open channel of a board. After a call has failed the rest are skipped, until outcome() is
/// asked for; so a sequence of calls reads as one.
class Channel {
 public:
  /// A board's channels share one pool of buffers, so each keeps to a range of its own.
  static constexpr unsigned buffers = 1000;

  static Result<std::unique_ptr<Channel>> open(const Options& options);

  Channel(std::shared_ptr<const Library> library, Handle handle, unsigned number)
      : library_(std::move(library)), handle_(handle), number_(number) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  /// Leaves the channel isolated from the wire.
  ~Channel();

  [[nodiscard]] unsigned number() const { return number_; }
  [[nodiscard]] unsigned buffer_id(unsigned index) const {
    return (number_ - 1) * buffers + index + 1;
  }

  template <class... Parameters, class... Arguments>
  void call(Function<Status(Handle, Parameters...)> Library::*member,
            Arguments... arguments) noexcept {
    const auto& function = (*library_).*member;
    if (!has_failed_) {
      note(function.name, function.call(handle_, static_cast<Parameters>(arguments)...));
    }
  }

  /// Calls whatever has gone before, and ignores the result. It writes to nothing of the channel's.
  template <class... Parameters, class... Arguments>
  void insist(Function<Status(Handle, Parameters...)> Library::*member,
              Arguments... arguments) const noexcept {
    ((*library_).*member).call(handle_, static_cast<Parameters>(arguments)...);
  }

  void couple(Coupling coupling) noexcept;

  /// Fills a buffer of this channel's, with zeros after `words`.
  void write(BufferOwner owner, unsigned index, std::span<const U16> words) noexcept;

  /// The first failure since the last outcome. Its text lasts until the next failure.
  Attempt<> outcome() noexcept;

 private:
  void note(const char* function, Status status) noexcept;

  std::shared_ptr<const Library> library_;
  Handle handle_;
  unsigned number_;
  bool has_failed_ = false;
  FixedText failure_;
};

}  // namespace orrery::mil1553::aim
