#include "orrery/sim/bench.hpp"

namespace orrery {
namespace {

/// A run with devices has the bench to itself, so one place is enough.
std::atomic<const Bench*> armed_bench{nullptr};

}  // namespace

void Bench::add(Device& device) {
  if (!intake_.environment().is_recorded()) {
    participants_.add(Participant::Stage::device, device);
    devices_.push_back(&device);
    has_outputs_ = has_outputs_ || device.has_outputs();
  }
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

void Bench::release() noexcept {
  make_safe();
  const auto* self = this;
  armed_bench.compare_exchange_strong(self, nullptr);
}

void Bench::make_safe() const noexcept {
  is_armed_.store(false);
  participants_.make_safe();
}

void Bench::make_all_safe() noexcept {
  if (const auto* bench = armed_bench.load()) {
    bench->make_safe();
  }
}

}  // namespace orrery
