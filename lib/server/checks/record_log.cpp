#include "orrery/checks/record_log.hpp"

#include <fmt/core.h>

#include "orrery/checks/criterion.hpp"
#include "orrery/checks/pattern.hpp"

namespace orrery::checks {
namespace {

/// By Move and Search: whether that search no longer sees what had come before the move. No check
/// hides anything from an `expectNone`.
constexpr std::array<std::array<bool, 3>, 6> puts_aside{{
    {true, true, true},
    {false, true, true},
    {true, true, false},
    {false, true, false},
    {false, false, false},
    {false, false, false},
}};

}  // namespace

void RecordLog::add(const Json& record) {
  records_.push_back(dump(record));
  if (records_.size() > capacity) {
    records_.pop_front();
    ++oldest_;
  }
}

Json RecordLog::at(std::uint64_t index) const {
  if (index < oldest_) {
    refuse(fmt::format("more {}s have come than are kept; expect them sooner", codec_.noun));
  }
  auto record = Json::parse(records_.at(index - oldest_));
  for (const auto& field : codec_.fields) {
    using enum StreamField::Type;
    const auto value = record.find(std::string(field.name));
    if (value != record.end() && (field.type == integer || field.type == real)) {
      *value = as_number(*value);
    } else if (value != record.end() && field.type == values) {
      std::transform(value->begin(), value->end(), value->begin(), as_number);
    }
  }
  return record;
}

void RecordLog::follow(std::uint64_t count, Move move) {
  at_cursor_ = count;
  for (std::size_t search = 0; search < starts_.size(); ++search) {
    starts_[search] = puts_aside[index_of(move)][search] ? count : starts_[search];
  }
  for (; oldest_ < std::ranges::min(starts_) && !records_.empty(); ++oldest_) {
    records_.pop_front();
  }
  used.erase(used.begin(), used.lower_bound(oldest_));
}

Move Stimulus::classify(Move move, const Position& cursor) {
  if (move != Move::action && move != Move::catch_up) {
    // A script that has not waited is still to hear what its earlier actions have brought.
    const bool has_not_waited = move == Move::instant && next_action_ != Move::action;
    next_action_ = has_not_waited ? Move::catch_up : Move::action;
    return move;
  }
  if (next_action_ == Move::check) {
    return Move::check;
  }
  start_ = cursor;
  return move == Move::action ? std::exchange(next_action_, Move::check) : move;
}

}  // namespace orrery::checks
