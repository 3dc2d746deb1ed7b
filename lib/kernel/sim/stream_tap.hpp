#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "orrery/core/notices.hpp"
#include "orrery/sim/dropping_queue.hpp"
#include "orrery/sim/stream.hpp"

namespace orrery {

/// How a record lies in a row of a queue. Its bytes follow.
struct QueuedRecord {
  const Stream* stream;
  SimTime time;
  std::size_t size;

  static std::size_t width(const StreamCodec& codec) {
    return sizeof(QueuedRecord) + codec.max_size;
  }
  static void put(std::span<char> row, const Stream& stream, const StreamRecord& record) noexcept;
  static std::pair<const Stream*, StreamRecord> get(std::span<const char> row) noexcept;
};

/// One client's share of some streams. When the client falls behind, records are dropped, counted
/// and warned of.
class StreamTap final : StreamListener {
 public:
  struct Source {
    Stream* stream;
    StreamFilter filter{};
  };

  struct Delivery {
    std::size_t source;  ///< Its index in sources().
    StreamRecord record;
    std::uint64_t dropped;  ///< Since the delivery before.
  };

  StreamTap(std::vector<Source> sources, Notices& notices);

  [[nodiscard]] const std::vector<Source>& sources() const noexcept { return sources_; }

  // For the scheduler thread. It is detached before it is destroyed, unless the run has ended.

  Attempt<> attach() noexcept;
  void detach() noexcept;
  [[nodiscard]] const QueueCounts& counts() const noexcept { return queue_.counts(); }

  // For the client's thread.

  /// The oldest record. Its bytes are good until the next call.
  std::optional<Delivery> next();

  /// Why nothing could have come from any source in that time, or nothing.
  [[nodiscard]] std::string why_dead(TimeSpan span) const;

 private:
  void take(const Stream& stream, const StreamRecord& record) noexcept override;
  [[nodiscard]] std::size_t index_of(const Stream* stream) const noexcept;

  std::vector<Source> sources_;
  Notices& notices_;
  DroppingQueue<char> queue_;
  Published<bool> has_traffic_;
  std::string delivered_;
};

}  // namespace orrery
