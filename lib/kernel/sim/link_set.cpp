#include "orrery/sim/link_set.hpp"

namespace orrery {

Result<> LinkSet::open() {
  for (const auto& link : links_) {
    if (auto opened = link->open(); !opened) {
      return opened;
    }
    ++opened_;
    is_in_lock_step_ = is_in_lock_step_ || link->is_in_lock_step();
  }
  return {};
}

Result<> LinkSet::check_open() const {
  for (const auto& link : links_) {
    if (auto checked = link->check_open(); !checked) {
      return checked;
    }
  }
  return {};
}

bool LinkSet::keeps_own_time() const noexcept {
  return std::ranges::any_of(opened(), &Link::keeps_own_time);
}

Result<Decision> LinkSet::exchange(SimTime t, Intent own) {
  Decision agreed;
  for (const auto& link : opened()) {
    auto decision = link->exchange(t, own);
    if (!decision || decision->intent == Intent::stop) {
      return decision;
    }
    agreed.intent = std::max(agreed.intent, decision->intent);
  }
  return agreed;
}

void LinkSet::after_tick(SimTime t) noexcept {
  for (const auto& link : opened()) {
    link->after_tick(t);
  }
}

Result<Decision> LinkSet::poll_standby() {
  for (const auto& link : opened()) {
    if (auto decision = link->poll_standby(); !decision || decision->intent != Intent::pause) {
      return decision;
    }
  }
  return Decision{Intent::pause};
}

void LinkSet::resume() noexcept {
  for (const auto& link : opened()) {
    link->resume();
  }
}

void LinkSet::close(Ending ending, SimTime t, std::string_view reason) noexcept {
  while (opened_ > 0) {
    links_[--opened_]->close(ending, t, reason);
  }
}

std::vector<LinkStatus> LinkSet::status() const {
  std::vector<LinkStatus> all;
  for (const auto& link : links_) {
    std::ranges::move(link->status(), std::back_inserter(all));
  }
  return all;
}

}  // namespace orrery
