#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <vector>

#include "orrery/sync/dds_topics.hpp"

namespace orrery::dds {

/// What a master says of itself: svf_Roster, as a value.
struct Roster {
  struct Seat {
    ParticipantName participant;
    std::uint64_t holder = 0;
  };

  std::uint64_t incarnation = 0;
  std::uint32_t version = svf_protocol_version;
  bool is_open = false;
  std::vector<Seat> seats{};
  bool is_lost = false;  ///< Not sent: the master has gone since.
};

[[nodiscard]] bool publish(const Writer<svf_Roster>& writer, const Roster& roster);

/// The latest roster of each master of the session that has been heard, in the order of hearing.
class Rosters final : public Listener<svf_Roster> {
 public:
  /// The last that `is_wanted`, as soon as there is one.
  template <class IsWanted>
  std::optional<Roster> await(IsWanted is_wanted, Duration budget) {
    std::unique_lock lock(mutex_);
    const auto find = [&] { return std::find_if(heard_.rbegin(), heard_.rend(), is_wanted); };
    if (!changed_.wait_for(lock, budget, [&] { return find() != heard_.rend(); })) {
      return std::nullopt;
    }
    return *find();
  }

  void on_sample(const svf_Roster& sample) override;
  void on_loss(const svf_Roster& keys) override;

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Roster> heard_;
};

}  // namespace orrery::dds
