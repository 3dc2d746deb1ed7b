#include "orrery/sync/dds_rosters.hpp"

namespace orrery::dds {

bool publish(const Writer<svf_Roster>& writer, const Roster& roster) {
  std::vector<svf_Seat> seats;
  seats.reserve(roster.seats.size());
  for (const auto& [participant, holder] : roster.seats) {
    seats.push_back({const_cast<char*>(participant.name.c_str()),
                     const_cast<char*>(participant.model_id.c_str()), holder});
  }
  const auto count = static_cast<std::uint32_t>(seats.size());
  return writer.write(
      {roster.incarnation, roster.version, roster.is_open, {count, count, seats.data(), false}});
}

void Rosters::on_sample(const svf_Roster& sample) {
  Roster roster{sample.incarnation, sample.version, sample.is_open};
  for (const auto& seat : std::span(sample.seats._buffer, sample.seats._length)) {
    roster.seats.push_back({{seat.name, seat.model_id}, seat.holder});
  }
  const std::lock_guard lock(mutex_);
  std::erase_if(heard_, [&](const Roster& old) { return old.incarnation == sample.incarnation; });
  heard_.push_back(std::move(roster));
  changed_.notify_all();
}

void Rosters::on_loss(const svf_Roster& keys) {
  const std::lock_guard lock(mutex_);
  for (auto& roster : heard_) {
    roster.is_lost = roster.is_lost || roster.incarnation == keys.incarnation;
  }
  changed_.notify_all();
}

}  // namespace orrery::dds
