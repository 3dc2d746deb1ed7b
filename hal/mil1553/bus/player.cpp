#include "orrery/bus/player.hpp"

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/sim/guarded.hpp"

namespace orrery {
namespace {

/// A real card keeps the spacing only if it has a message before its time.
constexpr Duration real_card_lead = std::chrono::milliseconds(2);

/// The next message can lie behind gigabytes of other channels.
constexpr Duration reading_timeout = std::chrono::seconds(60);

std::string explain_damaged_recording(std::string_view bus, const Evidence& evidence) {
  return fmt::format("{} plays what is whole of {}; at byte {:.0f}: {}", bus, evidence.words[0],
                     evidence.numbers[0], evidence.words[1]);
}

constexpr WarningKind damaged_recording{"recording_damaged", explain_damaged_recording};

}  // namespace

Player::Player(Playlist playlist, Mil1553Bus& bus, Simulation& simulation)
    : playlist_(std::move(playlist)),
      path_text_(printable(playlist_.file.string())),
      bus_(bus),
      simulation_(simulation) {}

Result<> Player::attach() {
  const auto play = [](void* player) { static_cast<Player*>(player)->play_due(); };
  return simulation_.services.publish(bus_.model_id() + ".play", play, this)
      .map([this](ServiceId service) { service_ = service; });
}

Result<> Player::open() {
  feed_.emplace(playlist_, 0);
  const auto scheduled = come_back_at(simulation_.timeline.now());
  return scheduled ? Result<>() : failure(std::string(scheduled.error()));
}

Result<> Player::close() {
  feed_.reset();
  return {};
}

void Player::transfer(StateArchive& archive) {
  archive(event_, played_, has_ended_);
  if (archive.restoring() && feed_) {
    feed_.emplace(playlist_, played_);
  }
}

void Player::play_due() {
  const auto lead = bus_.is_real() ? real_card_lead : Duration::zero();
  bus_.deliver();
  while (feed_ && !has_ended_) {
    const auto& [message, damages, first_damage] = next_cue();
    if (message && message->time - lead > simulation_.timeline.now()) {
      if (const auto scheduled = come_back_at(message->time - lead); !scheduled) {
        give_up(scheduled.error());
      }
      return;
    }
    if (damages > 0) {
      simulation_.notices.warn(
          damaged_recording, bus_.model_id(),
          {{static_cast<double>(first_damage.offset)}, {path_text_, first_damage.cause()}},
          damages);
    }
    if (!message && played_ == 0) {
      give_up("no message of its channel is left after the time to skip");
    }
    if (const auto played = message ? bus_.play(*message) : Attempt<>(); !played) {
      give_up(played.error());
    }
    has_ended_ = !message;
    ++played_;
    feed_->pop();
  }
}

const PlayerFeed::Cue& Player::next_cue() {
  const auto is_read = [this] { return feed_->front() != nullptr; };
  if (!is_read()) {
    const auto outcome = simulation_.timeline.wait(
        {.on = "the recording to play", .timeout = reading_timeout, .is_input = false},
        [&](Duration budget) { return sleep_until_true(is_read, budget); });
    if (outcome == WaitOutcome::cancelled) {
      throw Cancellation("stopped while reading " + path_text_);
    }
    if (outcome == WaitOutcome::timed_out) {
      give_up("no message was read within " + format_rounded(reading_timeout));
    }
  }
  return *feed_->front();
}

/// An operator can call the service too, so the event may still be pending.
Attempt<> Player::come_back_at(SimTime time) {
  auto& timeline = simulation_.timeline;
  timeline.remove(std::exchange(event_, {}), service_, service_);
  return timeline.schedule(service_, Duration::zero(), time - timeline.now())
      .map([this](EventId event) { event_ = event; });
}

void Player::give_up(std::string_view cause) const {
  throw Interruption(fmt::format("at {} s, {} cannot play {}: {}",
                                 format_seconds(simulation_.timeline.now()), bus_.model_id(),
                                 path_text_, cause));
}

}  // namespace orrery
