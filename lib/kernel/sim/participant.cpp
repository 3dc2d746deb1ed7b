#include "orrery/sim/participant.hpp"

#include <algorithm>
#include <thread>

namespace orrery {

void Participants::add(Stage stage, Participant& participant) {
  members_.emplace(std::ranges::upper_bound(members_, stage, {}, &Member::stage), stage,
                   &participant);
}

Result<> Participants::check_open() const {
  for (const auto& member : members_) {
    if (auto checked = member.participant->check_open(); !checked) {
      return checked;
    }
  }
  return {};
}

Result<> Participants::open(Stage first, Stage last) {
  for (auto& member : members_) {
    if (first <= member.stage && member.stage <= last && !member.is_open) {
      if (auto opened = member.participant->open(); !opened) {
        return opened;
      }
      member.is_open = true;
    }
  }
  return {};
}

void Participants::start(SimTime now) const noexcept {
  for (const auto& member : members_) {
    if (member.is_open) {
      member.participant->start(now);
    }
  }
}

void Participants::pause(SimTime now) const noexcept {
  for (const auto& member : members_) {
    if (member.is_open) {
      member.participant->pause(now);
    }
  }
}

Result<> Participants::check_health() const {
  for (const auto& member : members_) {
    if (auto health = member.is_open ? member.participant->check_health() : Result<>(); !health) {
      return health;
    }
  }
  return {};
}

// The count rises before a thread looks at what is open, and close() reads it after it has declared
// a member closed. So nothing is closed under a thread that is making it safe.
void Participants::make_safe() const noexcept {
  ++threads_making_safe_;
  for (const auto& member : members_) {
    if (member.is_open) {
      member.participant->make_safe();
    }
  }
  --threads_making_safe_;
}

void Participants::close(Stage stage, SimTime now, Outcome& outcome) noexcept {
  for (auto member = members_.rbegin(); member != members_.rend(); ++member) {
    if (member->stage == stage && (member->is_open.exchange(false) || stage < Stage::link)) {
      while (threads_making_safe_ > 0) {
        std::this_thread::sleep_for(std::chrono::microseconds(100));
      }
      member->participant->close(now, outcome);
    }
  }
}

}  // namespace orrery
