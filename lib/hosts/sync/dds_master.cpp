#include "orrery/sync/dds_master.hpp"

#include "orrery/core/handle.hpp"
#include "orrery/sync/local_inbox.hpp"

namespace orrery::dds {
namespace {

tl::unexpected<Error> cannot_write() {
  return failure("Cyclone DDS refused the master's first samples", Blame::host);
}

}  // namespace

class Master::Seat final : public Listener<svf_Ready> {
 public:
  Seat(Master& master, std::uint32_t index) : master_(master), index_(index) {}

  Result<> listen(const ParticipantName& participant) {
    reader_ = master_.domain_->reader(ready_topic(participant.model_id), *this);
    return reader_.check();
  }

  void publish(const Tick& tick, std::span<const std::byte> payload) noexcept {
    const svf_Tick sample{.incarnation = master_.incarnation_,
                          .addressee = index_,
                          .serial = ++published_,
                          .index = tick.index,
                          .t = tick.t.time_since_epoch().count(),
                          .dt = tick.dt.count(),
                          .payload = lend(payload)};
    if (!master_.tick_writer_.write(sample)) {
      answers_.close();
    }
  }

  Receipt await_answer(Duration budget) noexcept {
    return answers_.await(sync::Mailbox::sequence_of(published_), budget);
  }

  void on_sample(const svf_Ready& ready) override {
    if (ready.incarnation != master_.incarnation_ || ready.seat != index_) {
      return;
    }
    if (holder_ == 0) {
      holder_ = ready.token;
      master_.announce_holder(index_, holder_);
    }
    if (ready.token == holder_) {
      answers_.deliver(ready.serial, ready.index, bytes_of(ready.payload));
    }
  }

  void on_loss(const svf_Ready& keys) override {
    if (keys.token == holder_) {
      answers_.close();
    }
  }

 private:
  Master& master_;
  std::uint32_t index_;
  std::uint64_t published_ = 0;
  std::uint64_t holder_ = 0;  ///< The listener's own.
  sync::LocalInbox answers_;
  Entity reader_;
};

Master::Master(std::shared_ptr<Domain> domain)
    : domain_(std::move(domain)), roster_writer_(domain_->writer(roster_topic())) {}

Master::~Master() = default;

Result<bool> Master::has_rival(Duration search) {
  if (!publish(roster_writer_, roster_)) {
    return cannot_write();
  }
  const auto is_rival = [&](const Roster& other) {
    const bool is_opening = other.seats.empty();
    return !other.is_lost && (other.is_open || (is_opening && other.incarnation < incarnation_));
  };
  Rosters rosters;
  const auto reader = domain_->reader(roster_topic(), rosters);
  return reader.check().map([&] { return rosters.await(is_rival, search).has_value(); });
}

Result<> Master::open(std::span<const ParticipantName> participants) {
  tick_writer_ = domain_->writer(tick_topic());
  // No claim comes before the open roster, which this publishes last.
  for (const auto& participant : participants) {
    const auto index = static_cast<std::uint32_t>(seats_.size());
    auto& seat = *seats_.emplace_back(std::make_unique<Seat>(*this, index));
    if (auto listening = seat.listen(participant); !listening) {
      return listening;
    }
    if (!tick_writer_.write({.incarnation = incarnation_, .addressee = index})) {
      return cannot_write();
    }
    roster_.seats.push_back({participant});
  }
  const std::lock_guard lock(roster_mutex_);
  roster_.is_open = true;
  if (!publish(roster_writer_, roster_)) {
    return cannot_write();
  }
  return {};
}

void Master::close_roster() {
  const std::lock_guard lock(roster_mutex_);
  roster_.is_open = false;
  // If this fails, the next master is refused, and says so.
  std::ignore = publish(roster_writer_, roster_);
}

void Master::publish_tick(ParticipantId to, const Tick& tick,
                          std::span<const std::byte> payload) noexcept {
  seats_[index_of(to)]->publish(tick, payload);
}

Receipt Master::wait_for_ready(ParticipantId from, Duration budget) noexcept {
  return seats_[index_of(from)]->await_answer(budget);
}

void Master::announce_holder(std::uint32_t seat, std::uint64_t token) {
  const std::lock_guard lock(roster_mutex_);
  roster_.seats.at(seat).holder = token;
  // If this fails, the participant stays outside, and the master's wait for it says so.
  std::ignore = publish(roster_writer_, roster_);
}

}  // namespace orrery::dds
