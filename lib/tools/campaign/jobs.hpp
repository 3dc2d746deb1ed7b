#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "orrery/campaign/daemon.hpp"

namespace orrery::campaign {

/// A thread for each daemon, which takes the next case that nobody has taken.
class Jobs {
 public:
  using Work = std::function<CaseResult(std::size_t position, Daemon&)>;

  struct Update {
    std::vector<std::pair<std::size_t, CaseResult>> ended;
    std::set<std::size_t> running;
    bool is_last;
  };

  /// `positions` are of the cases to run. `wake` is called from any thread when there is an update.
  Jobs(std::vector<std::size_t> positions, std::span<const std::unique_ptr<Daemon>> daemons,
       Work work, const std::atomic<bool>& is_interrupted, std::function<void()> wake);

  /// What has happened since the last call.
  Update update();

 private:
  void serve(Daemon& daemon);
  std::optional<std::size_t> take();

  std::vector<std::size_t> positions_;
  Work work_;
  const std::atomic<bool>& is_interrupted_;
  std::function<void()> wake_;

  std::mutex mutex_;
  std::size_t taken_ = 0;
  std::set<std::size_t> running_;
  std::vector<std::pair<std::size_t, CaseResult>> ended_;

  std::vector<std::jthread> threads_;  ///< Last, so that they are joined first.
};

}  // namespace orrery::campaign
