#pragma once

#include <optional>
#include <string>

#include "orrery/bus/mil1553_bus.hpp"
#include "orrery/bus/player_feed.hpp"

namespace orrery {

/// Puts a recording on a bus, by one event for each message. If the disk is behind it waits, so
/// the traffic does not depend on the disk's speed.
class Player final : public BusObserver {
 public:
  Player(Playlist playlist, Mil1553Bus& bus, Simulation& simulation);
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return playlist_.file; }

  /// For loading: publishes the service BUS.play.
  Result<> attach();

  Result<> open() override;
  void observe(const mil1553::Message& /*message*/) noexcept override {}
  Result<> close() override;
  void transfer(StateArchive& archive) override;

 private:
  void play_due();
  const PlayerFeed::Cue& next_cue();
  Attempt<> come_back_at(SimTime time);
  [[noreturn]] void give_up(std::string_view cause) const;

  Playlist playlist_;
  std::string path_text_;
  Mil1553Bus& bus_;
  Simulation& simulation_;
  std::optional<PlayerFeed> feed_;
  ServiceId service_{};

  EventId event_{};
  std::uint64_t played_ = 0;
  bool has_ended_ = false;
};

}  // namespace orrery
