#include "orrery/bus/player_feed.hpp"

#include <set>

#include <fmt/format.h>

#include "orrery/chapter10/reader.hpp"
#include "orrery/core/ring.hpp"
#include "orrery/core/text.hpp"

namespace orrery {
namespace {

/// Loading reads no further than this to see whether there is a second channel.
constexpr std::size_t messages_sampled = 10'000;

/// Moves recorded times to simulation time.
class Retimer {
 public:
  explicit Retimer(const Playlist& playlist) : skip_(playlist.skip), anchor_(playlist.at) {}

  /// False if the message is skipped.
  bool retime(mil1553::Message& message) {
    const auto recorded = message.time;
    if (origin_ == SimTime::min()) {
      origin_ = after(recorded, skip_);
    } else if (recorded < last_recorded_) {
      // The recorder's counter was reset, or two files were joined.
      origin_ = recorded;
      anchor_ = free_at_;
    }
    if (recorded < origin_) {
      return false;
    }
    const auto length = message.end - recorded;
    message.time = std::max(after(anchor_, recorded - origin_), free_at_);
    message.end = free_at_ = after(message.time, length);
    last_recorded_ = recorded;
    return true;
  }

 private:
  Duration skip_;
  SimTime origin_ = SimTime::min();  ///< The recorded time that is played at `anchor_`.
  SimTime anchor_;
  SimTime last_recorded_ = SimTime::min();
  SimTime free_at_ = SimTime::min();
};

}  // namespace

Result<std::uint16_t> find_channel(const std::filesystem::path& file,
                                   std::optional<std::uint16_t> wanted) {
  const auto name = printable(file.string());
  if (std::error_code ignored; is_other(file, ignored)) {
    return failure(name + " is a pipe or a device; save the recording in a file");
  }
  auto reader = chapter10::Reader::open(file, [](const chapter10::Damage& /*told when played*/) {});
  if (!reader) {
    return failure(reader.error());
  }
  std::set<std::uint16_t> channels;
  for (std::size_t count = 0; wanted || count < messages_sampled; ++count) {
    const auto record = reader->next();
    if (!record) {
      break;
    }
    if (record->channel == wanted) {
      return *wanted;
    }
    channels.insert(record->channel);
  }
  if (channels.empty()) {
    return failure(name + " has no MIL-STD-1553 message");
  }
  if (!wanted && channels.size() == 1) {
    return *channels.begin();
  }
  const auto all = fmt::format("{}", fmt::join(channels, ", "));
  return failure(
      fmt::format("{} has {}; set channel to one of {}", name,
                  wanted ? fmt::format("no message on channel {}", *wanted) : "several channels",
                  fitted(all, 200)));
}

struct PlayerFeed::Queue {
  void fill(const Playlist& playlist, std::uint64_t played, const std::atomic<bool>& is_ending) {
    Cue cue;
    const auto note = [&cue](const chapter10::Damage& damage) {
      cue.first_damage = cue.damages++ == 0 ? damage : cue.first_damage;
    };
    const auto send = [&] {
      while (played == 0 && !cues.push(cue) && !is_ending) {
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
      }
      played -= played > 0 ? 1 : 0;
      cue = {};
    };
    auto reader = chapter10::Reader::open(playlist.file, note);
    if (!reader) {  // It was there when the scenario was read.
      note({chapter10::Damage::Kind::unreadable, 0});
    }
    Retimer retimer(playlist);
    while (auto record = reader && !is_ending ? reader->next() : std::nullopt) {
      if (record->channel == playlist.channel && retimer.retime(record->message)) {
        cue.message = record->message;
        send();
      }
    }
    played = 0;
    send();
  }

  Ring<Cue> cues{8192};
};

PlayerFeed::PlayerFeed(const Playlist& playlist, std::uint64_t played)
    : queue_(std::make_shared<Queue>()),
      thread_("orrery-player", [queue = queue_, playlist, played](const auto& is_ending) {
        queue->fill(playlist, played, is_ending);
      }) {}

const PlayerFeed::Cue* PlayerFeed::front() noexcept {
  const auto row = queue_->cues.front();
  return row.empty() ? nullptr : row.data();
}

void PlayerFeed::pop() noexcept {
  queue_->cues.release();
}

}  // namespace orrery
