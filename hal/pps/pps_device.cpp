#include "orrery/pps/pps_device.hpp"

#include <cerrno>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/pps.h>
#include <sys/ioctl.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

/// The best of three tries, since an interrupt may come between the readings.
ClockPair read_both_clocks() noexcept {
  ClockPair best;
  auto narrowest = Duration::max();
  for (int attempt = 0; attempt < 3; ++attempt) {
    const MonotonicTime before = std::chrono::steady_clock::now();
    const ZuluTime calendar = std::chrono::system_clock::now();
    if (const auto span = std::chrono::steady_clock::now() - before; span < narrowest) {
      narrowest = span;
      best = {before + span / 2, calendar};
    }
  }
  return best;
}

}  // namespace

std::string PpsDevice::place() const {
  return printable(path_.string());
}

Result<> PpsDevice::open() {
  if (const auto ready = open_device().and_then([this] { return enable_capture(); }); !ready) {
    device_ = {};
    return failure(fmt::format("PPS cannot use {}: {}", place(), ready.error().message),
                   Blame::host);
  }
  last_look_ = read_both_clocks();
  sequence_ = fetch().value_or(Capture{}).sequence;  // What it holds now may be hours old.
  return {};
}

Result<> PpsDevice::open_device() {
  // A serial port or a pipe, named by mistake, must not block.
  device_ = Descriptor(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (device_) {
    return {};
  }
  if (errno == ENOENT) {
    return failure(
        "there is no such device; load its driver, such as pps-gpio, or give bench.pps.input "
        "another device, a GPIO line, or the word simulated");
  }
  if (errno == EACCES || errno == EPERM) {
    return failure(
        "this user may not open it; add the user to the group orrery-devices, to which Orrery's "
        "udev rule gives it");
  }
  return failure(errno_text());
}

Result<> PpsDevice::enable_capture() {
  const int capture = edge_ == Edge::rising ? PPS_CAPTUREASSERT : PPS_CAPTURECLEAR;
  int capabilities = 0;
  pps_kparams parameters{};
  if (ioctl(device_.get(), PPS_GETCAP, &capabilities) != 0 ||
      ioctl(device_.get(), PPS_GETPARAMS, &parameters) != 0) {
    return failure("it is not a PPS device; /sys/class/pps lists those");
  }
  if ((capabilities & capture) == 0) {
    return failure("it cannot stamp that edge; choose the other");
  }
  // The mode is shared with the device's other readers, so it is only ever added to.
  const bool is_enabled = (parameters.mode & capture) != 0;
  parameters.mode |= capture;
  if (!is_enabled && ioctl(device_.get(), PPS_SETPARAMS, &parameters) != 0) {
    return failure(fmt::format(
        "it is not set to stamp that edge, and setting it failed: {}; that takes CAP_SYS_TIME",
        errno_text()));
  }
  return {};
}

std::optional<PpsDevice::Capture> PpsDevice::fetch() const noexcept {
  pps_fdata data{};  // A time-out of zero: do not wait.
  if (ioctl(device_.get(), PPS_FETCH, &data) != 0) {
    return std::nullopt;
  }
  const bool is_assert = edge_ == Edge::rising;
  const auto& time = is_assert ? data.info.assert_tu : data.info.clear_tu;
  return Capture{is_assert ? data.info.assert_sequence : data.info.clear_sequence,
                 ZuluTime(std::chrono::seconds(time.sec) + Duration(time.nsec))};
}

std::optional<MonotonicTime> PpsDevice::next_edge(MonotonicTime /*now*/) noexcept {
  const auto capture = fetch();
  const auto previous_look = std::exchange(last_look_, read_both_clocks());
  if (!capture || std::exchange(sequence_, capture->sequence) == capture->sequence) {
    return std::nullopt;
  }
  return to_monotonic(capture->stamp, previous_look, last_look_);
}

}  // namespace orrery
