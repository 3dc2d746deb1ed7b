#include "orrery/pps/gpio_output.hpp"

#include <cerrno>
#include <system_error>
#include <thread>

#include <fmt/core.h>

namespace orrery {

std::string GpioOutput::name() const {
  return "the PPS output on " + address_.describe();
}

Result<> GpioOutput::open() {
  return address_.claim(host_, std::nullopt).map([this](auto line) { line_ = std::move(line); });
}

Result<> GpioOutput::arm() {
  if (!is_driven_.load() && !line_->drive(idles_high_)) {
    failure_ = errno;
    return health();
  }
  is_driven_.store(true);
  is_armed_.store(true);
  return {};
}

void GpioOutput::make_safe() noexcept {
  is_armed_.store(false);
  ++visitors_;
  if (is_driven_.load()) {
    line_->set(idles_high_);
  }
  --visitors_;
}

void GpioOutput::close(SimTime /*now*/, Outcome& /*outcome*/) noexcept {
  is_driven_.store(false);
  while (visitors_.load() > 0) {
    // Not a yield: this thread may be real-time, and share its CPU with the visitor.
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  line_.reset();
}

void GpioOutput::set(bool is_active) noexcept {
  if (!is_armed_.load()) {
    return;
  }
  if (!line_->set(is_active != idles_high_)) {
    failure_ = errno;
  } else if (is_active) {
    ++sent_;
  }
  if (!is_armed_.load()) {
    make_safe();
  }
}

Result<> GpioOutput::health() const {
  if (failure_ == 0) {
    return {};
  }
  return failure(fmt::format("{} cannot be driven: {}; check the chip and its driver", name(),
                             std::generic_category().message(failure_)),
                 Blame::host);
}

}  // namespace orrery
