#include "orrery/writer/track_buses.hpp"

#include "orrery/bus/mil1553_bus.hpp"
#include "orrery/run_file/message_cursor.hpp"
#include "orrery/writer/lane.hpp"

namespace orrery {
namespace {

/// A bus that is full of the shortest messages carries these in a third of a second.
constexpr std::size_t messages_in_a_paced_lane = 8192;
constexpr std::size_t messages_in_a_lane = 1024;
constexpr std::int64_t messages_in_a_block = 8192;

class BusTrack final : public Track {
 public:
  BusTrack(Journal& journal, Mil1553Bus& bus)
      : journal_(journal),
        lane_(journal, std::string(bus_stream_prefix) + bus.model_id(),
              journal.is_paced() ? messages_in_a_paced_lane : messages_in_a_lane) {
    bus.add_observer(std::make_unique<Observer>(lane_));
  }

  void drain(Batch& batch) override {
    lane_.drain(batch, [&](std::span<const mil1553::Message> row) {
      const auto& message = row.front();
      if (count_ == 0) {
        first_time_ = last_time_ = message.time;
      }
      encode_message(message, std::exchange(last_time_, message.time), bytes_);
      if (++count_ == messages_in_a_block) {
        flush(batch);
      }
    });
  }

  void flush(Batch& batch) override {
    if (count_ > 0) {
      batch.add_block({lane_.stream(), journal_.tick_at(first_time_), journal_.tick_at(last_time_),
                       first_time_, last_time_, std::exchange(count_, 0)},
                      bytes_);
      bytes_.clear();
    }
  }

 private:
  /// The bus owns its observers.
  class Observer final : public BusObserver {
   public:
    explicit Observer(Lane<mil1553::Message>& lane) : lane_(lane) {}
    void observe(const mil1553::Message& message) override { lane_.push(message.time, message); }

   private:
    Lane<mil1553::Message>& lane_;
  };

  const Journal& journal_;
  Lane<mil1553::Message> lane_;

  // Of the block that is being filled.
  std::string bytes_;
  std::int64_t count_ = 0;
  SimTime first_time_;
  SimTime last_time_;
};

}  // namespace

void add_bus_tracks(Journal& journal) {
  for (auto* bus : journal.master().simulation().buses) {
    if (auto* own = dynamic_cast<Mil1553Bus*>(bus); own != nullptr && journal.plan().has_buses) {
      journal.add<BusTrack>(*own);
    }
  }
}

}  // namespace orrery
