#include "orrery/checks/readings.hpp"

#include <fmt/core.h>

#include "orrery/checks/criterion.hpp"
#include "orrery/sim/late_losses.hpp"

namespace orrery::checks {
namespace {

/// A script may read for days without acting.
constexpr std::size_t max_new_readings = 256;

std::string too_early(const std::string& name) {
  return name +
         " was read before the last action had reached it; wait before reading, or read a starting "
         "value before the action or with {fresh: false}";
}

}  // namespace

void Readings::add(const std::string& name, const Json& value, bool is_new,
                   const std::vector<std::string>& doubts) {
  (void)number_in(value);  // It refuses a number that could not be compared later.
  std::ranges::copy_if(doubts, std::back_inserter(doubts_),
                       [&](const auto& doubt) { return std::ranges::count(doubts_, doubt) == 0; });
  if (is_new || name == distorted_port_) {
    old_.erase(name);
    suspects_.erase(name);
    new_.push_front(value);
    new_.resize(std::min(new_.size(), max_new_readings));
    return;
  }
  if (std::exchange(has_time_passed_, false)) {
    old_.clear();
    new_.clear();
  }
  old_[name] = value;
}

void Readings::note_action(std::optional<SimTime> time) {
  time_of_action_ = time;
  distorted_port_.clear();
  knows_of_loss_ = false;
  new_.clear();
  if (has_time_passed_) {
    old_.clear();
  }
}

void Readings::add_loss(std::int64_t ticket, std::string_view cause, std::string_view advice,
                        SimTime time) {
  const auto message =
      fmt::format("a telecommand was lost ({}); {} if that is expected", cause, advice);
  losses_[ticket] = {{"ticket", ticket}, {"message", message}, {"time", time_json(time)}};
  causes_[ticket] = cause;
}

std::int64_t Readings::note_loss(std::string_view cause, SimTime time) {
  add_loss(++last_ticket_, cause,
           "wait for the link before sending, or check the `lost` of the call's result", time);
  return last_ticket_;
}

std::int64_t Readings::note_departure(std::uint32_t number) {
  departed_[number] = ++last_ticket_;
  collect_late_losses();
  return last_ticket_;
}

void Readings::follow(std::shared_ptr<LateLosses> late) {
  collect_late_losses();
  late_ = std::move(late);
  departed_.clear();
  collect_late_losses();  // These are somebody else's.
}

void Readings::collect_late_losses() {
  while (const auto loss = late_ ? late_->found.pop() : std::nullopt) {
    if (const auto sent = departed_.extract(loss->number)) {
      add_loss(sent.mapped(), loss->cause,
               "keep the link until it has arrived, or check sim.lossOf() of the call's result "
               "afterwards",
               loss->time);
    }
  }
}

Json Readings::accept_loss(std::int64_t ticket) {
  collect_late_losses();
  knows_of_loss_ |= losses_.erase(ticket) > 0;
  const auto cause = causes_.find(ticket);
  return cause != causes_.end() ? Json(cause->second) : Json();
}

bool Readings::has_given(const Json& value) const {
  return std::ranges::any_of(new_, [&](const Json& each) { return are_equal(each, value); });
}

std::optional<std::int64_t> Readings::check_is_new(const Json& value) {
  const bool is_of_new = has_given(value);
  const bool is_of_old =
      std::ranges::any_of(old_, [&](const auto& old) { return are_equal(old.second, value); });
  bool is_suspect = false;
  for (const auto& [name, old] : old_) {
    if (is_of_old ? are_equal(old, value) : !is_of_new) {
      if (!has_time_passed_ || (is_of_old && !is_of_new)) {
        refuse(too_early(name));
      }
      is_suspect = suspects_.emplace(name, last_ticket_ + 1).second || is_suspect;
    }
  }
  return is_suspect ? std::optional(++last_ticket_) : std::nullopt;
}

Json Readings::errors(bool has_returned) const {
  auto errors = Json::array();
  for (const auto& [name, ticket] : has_returned ? suspects_ : decltype(suspects_)()) {
    errors.push_back({{"ticket", ticket}, {"message", too_early(name)}});
  }
  for (const auto& [ticket, loss] : losses_) {
    errors.push_back(loss);
  }
  return errors;
}

}  // namespace orrery::checks
