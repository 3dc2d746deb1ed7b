#include "orrery/sim/bench.hpp"

#include <csignal>
#include <cstddef>
#include <thread>
#include <vector>

namespace orrery {
namespace {

/// A run with devices has the bench to itself, so one place is enough.
std::atomic<const Bench*> armed_bench{nullptr};

/// Raised before a thread looks at which devices are open, and read after they have been declared
/// closed. So no device is closed under a thread that is making it safe.
std::atomic<int> threads_making_safe{0};

/// Where this thread's signal handlers run. When a model overflows the thread's own stack, the one
/// that makes the outputs safe and closes the run file could not be called otherwise.
class SpareStack {
 public:
  SpareStack() {
    // A sanitizer brings its own.
    if (stack_t present{}; sigaltstack(nullptr, &present) == 0 && present.ss_flags == SS_DISABLE) {
      memory_.resize(std::size_t{256} << 10U);
      const stack_t spare{.ss_sp = memory_.data(), .ss_size = memory_.size()};
      sigaltstack(&spare, nullptr);
    }
  }
  SpareStack(const SpareStack&) = delete;
  SpareStack& operator=(const SpareStack&) = delete;
  ~SpareStack() {
    if (const stack_t none{.ss_flags = SS_DISABLE}; !memory_.empty()) {
      sigaltstack(&none, nullptr);
    }
  }

 private:
  std::vector<std::byte> memory_;
};

}  // namespace

void Bench::add(Device& device) {
  devices_.push_back(&device);
  has_outputs_ = has_outputs_ || device.has_outputs();
}

Result<> Bench::open() {
  thread_local const SpareStack spare_stack;
  for (; opened_ < devices_.size(); ++opened_) {
    if (auto opened = devices_[opened_]->open(); !opened) {
      return opened;
    }
  }
  return {};
}

Result<> Bench::arm() {
  if (is_armed_.exchange(true)) {
    return {};
  }
  armed_bench.store(this);
  for (auto* device : devices_) {
    // Another thread may have made the bench safe meanwhile, too early to undo this.
    if (auto armed = device->arm(); !armed || !is_armed()) {
      make_safe();
      return armed;
    }
  }
  return {};
}

void Bench::close() noexcept {
  make_safe();
  const auto* self = this;
  armed_bench.compare_exchange_strong(self, nullptr);
  auto opened = opened_.exchange(0);
  while (threads_making_safe > 0) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  while (opened > 0) {
    devices_[--opened]->close();
  }
}

void Bench::make_safe() const noexcept {
  ++threads_making_safe;
  is_armed_.store(false);
  for (std::size_t index = 0; index < opened_; ++index) {
    devices_[index]->make_safe();
  }
  --threads_making_safe;
}

void Bench::make_all_safe() noexcept {
  if (const auto* bench = armed_bench.load()) {
    bench->make_safe();
  }
}

}  // namespace orrery
