#include "orrery/run/sampler.hpp"

#include <algorithm>

#include "orrery/core/pool.hpp"

namespace orrery {
namespace {

constexpr std::size_t header_words = 2;
constexpr std::size_t ring_words = 128 * 1024;

/// A few microseconds of copying. Beyond it, samples are taken only while the next tick is safe.
constexpr std::size_t words_always_sampled = 2048;

constexpr WarningKind samples_dropped{
    "samples_dropped", [](std::string_view /*subject*/, const Evidence& /*evidence*/) {
      return std::string(
          "a subscriber missed samples: it reads too slowly, or asks for too much; raise "
          "\"every\"");
    }};

}  // namespace

Subscription::Subscription(Selection selection, std::int64_t every)
    : selection_(std::move(selection)),
      every_(every),
      queue_(std::clamp<std::size_t>(ring_words / (header_words + selection_.width()), 4, 8192),
             header_words + selection_.width()) {}

std::optional<Subscription::Sample> Subscription::front() noexcept {
  const auto row = queue_.front();
  if (row.empty()) {
    return std::nullopt;
  }
  return Sample{std::bit_cast<SimTime>(row[0]), static_cast<std::int64_t>(row[1]),
                queue_.dropped_before_front(), row.subspan(header_words)};
}

bool Subscription::record(const Tick& tick) noexcept {
  const auto row = queue_.claim();
  if (row.empty()) {
    return false;
  }
  row[0] = std::bit_cast<Word>(tick.t);
  row[1] = static_cast<Word>(tick.index);
  selection_.capture(row.subspan(header_words));
  queue_.commit();
  return true;
}

Sampler::Sampler(SimulationMaster& master) : master_(master) {
  reserve_pool(subscriptions_, max_subscriptions);
  master.environment().observers.of_ticks.push_back(this);
}

Attempt<> Sampler::add(Subscription& subscription) noexcept {
  if (subscriptions_.size() == max_subscriptions) {
    return refusal("this run has 256 subscriptions, which is the limit");
  }
  subscriptions_.push_back(&subscription);
  return {};
}

void Sampler::remove(const Subscription& subscription) noexcept {
  std::erase(subscriptions_, &subscription);
}

void Sampler::observe(const Tick& tick) noexcept {
  std::size_t words = 0;
  for (auto* subscription : subscriptions_) {
    if (tick.index % subscription->every_ != 0) {
      continue;
    }
    words += subscription->selection_.width();
    const bool affordable = words <= words_always_sampled ||
                            master_.has_time_to_spare(master_.executive().next_tick_time());
    if (!affordable || !subscription->record(tick)) {
      subscription->queue_.drop(tick.t);
      master_.simulation().notices.warn(samples_dropped, "(subscribers)");
    }
  }
}

}  // namespace orrery
