#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "orrery/chapter10/damage.hpp"
#include "orrery/mil1553/message.hpp"
#include "orrery/system/background_thread.hpp"

namespace orrery {

/// Which part of a recording is played, and when.
struct Playlist {
  std::filesystem::path file;
  std::uint16_t channel = 0;
  Duration skip{};  ///< From the channel's first message to where playing begins.
  SimTime at{};     ///< When it begins.
};

/// The channel to play: `wanted` if it has messages, or else the only one that has.
Result<std::uint16_t> find_channel(const std::filesystem::path& file,
                                   std::optional<std::uint16_t> wanted);

/// Reads a recording ahead on a thread of its own, in constant memory.
class PlayerFeed {
 public:
  struct Cue {
    /// In simulation time, and after the end of the one before. Nothing at the end of the file.
    std::optional<mil1553::Message> message{};
    /// Since the cue before.
    std::uint64_t damages = 0;
    chapter10::Damage first_damage{};
  };

  /// Leaves out the first `played` cues.
  PlayerFeed(const Playlist& playlist, std::uint64_t played);

  /// Null if it has not been read yet.
  [[nodiscard]] const Cue* front() noexcept;
  void pop() noexcept;

 private:
  struct Queue;

  std::shared_ptr<Queue> queue_;
  BackgroundThread thread_;
};

}  // namespace orrery
