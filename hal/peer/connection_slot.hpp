#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "orrery/core/fixed_text.hpp"
#include "orrery/core/published.hpp"
#include "orrery/peer/connection.hpp"

namespace orrery::peer {

/// Text that one thread writes once and any may read. The flag is released after the text.
class FirstText {
 public:
  void offer(std::string_view text) {
    if (get().empty()) {
      text_ = text;
      is_set_.store(true, std::memory_order_release);
    }
  }

  /// Empty until it is written. The view lasts as long as this object.
  [[nodiscard]] std::string_view get() const noexcept {
    return is_set_.load(std::memory_order_acquire) ? text_ : std::string_view();
  }

 private:
  std::string text_;
  std::atomic<bool> is_set_{false};
};

/// What the connector's thread passes to the scheduler thread about one peer.
///
/// The connection is the scheduler thread's while `is_lent_`, and else the connector's, which
/// makes and destroys it. Each releases the flag when it has done, and the other acquires it.
class ConnectionSlot {
 public:
  [[nodiscard]] bool is_lent() const noexcept { return is_lent_.load(std::memory_order_acquire); }

  // For the connector, while nothing is lent.

  void lend(std::unique_ptr<Connection> connection) noexcept {
    connection_ = std::move(connection);
    is_lent_.store(true, std::memory_order_release);
  }
  void discard() noexcept { connection_.reset(); }

  // For the scheduler thread.

  /// Null while there is none.
  [[nodiscard]] Connection* connection() const noexcept {
    return is_lent() ? connection_.get() : nullptr;
  }
  void give_back() noexcept { is_lent_.store(false, std::memory_order_release); }

  // Written by the connector.

  FirstText mismatch;
  FirstText first_refusal;  ///< Why the first connection was refused.
  std::atomic<std::uint64_t> refusals{0};
  PublishedRecord<FixedText> last_failure;  ///< Why the latest attempt came to nothing.

 private:
  std::unique_ptr<Connection> connection_;
  std::atomic<bool> is_lent_{false};
};

}  // namespace orrery::peer
