#pragma once

#include <chrono>
#include <deque>
#include <mutex>
#include <string>
#include <thread>

#include "orrery/rpc/client.hpp"

namespace orrery::console {

/// Keeps the latest notifications of one subscription until the page takes them. It reads on
/// however slow the page is, so a frozen browser makes the run neither wait nor warn.
class NotificationBuffer {
 public:
  /// `client` has subscribed.
  explicit NotificationBuffer(Client client);

  /// `{items, dropped, ended}`: the newest `most` since the last call, and how many others there
  /// were. It has ended with its run or its daemon, or when it has been abandoned.
  Json take(std::size_t most);

  /// Whether the page has stayed away for so long that it must have gone.
  [[nodiscard]] bool is_abandoned() const;

 private:
  void read(const std::stop_token& stop, Client client);
  void keep(std::string item);

  mutable std::mutex mutex_;
  std::deque<std::string> items_;  ///< As text, which takes a tenth of the memory.
  std::size_t bytes_ = 0;
  std::size_t dropped_ = 0;
  bool has_ended_ = false;
  std::chrono::steady_clock::time_point taken_at_ = std::chrono::steady_clock::now();
  std::jthread reader_;
};

}  // namespace orrery::console
