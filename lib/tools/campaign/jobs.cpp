#include "orrery/campaign/jobs.hpp"

namespace orrery::campaign {

Jobs::Jobs(std::vector<std::size_t> positions, std::span<const std::unique_ptr<Daemon>> daemons,
           Work work, const std::atomic<bool>& is_interrupted, std::function<void()> wake)
    : positions_(std::move(positions)),
      work_(std::move(work)),
      is_interrupted_(is_interrupted),
      wake_(std::move(wake)) {
  for (const auto& daemon : daemons) {
    threads_.emplace_back([this, &daemon] { serve(*daemon); });
  }
}

Jobs::Update Jobs::update() {
  const std::lock_guard lock(mutex_);
  return {std::exchange(ended_, {}), running_,
          running_.empty() && (taken_ == positions_.size() || is_interrupted_)};
}

std::optional<std::size_t> Jobs::take() {
  const std::lock_guard lock(mutex_);
  if (taken_ == positions_.size() || is_interrupted_) {
    return std::nullopt;
  }
  return *running_.insert(positions_[taken_++]).first;
}

void Jobs::serve(Daemon& daemon) {
  while (const auto position = take()) {
    auto result = work_(*position, daemon);
    const std::lock_guard lock(mutex_);
    running_.erase(*position);
    ended_.emplace_back(*position, std::move(result));
    wake_();
  }
}

}  // namespace orrery::campaign
