#include "orrery/checks/stream_check.hpp"

#include <fmt/format.h>

namespace orrery::checks {
namespace {

/// Others get their turn on the I/O thread after so many.
constexpr std::uint64_t max_records_at_a_time = 512;

std::string time_of(const Json& record) {
  return record.at("time");
}

}  // namespace

StreamCheck::StreamCheck(Host& host, RecordLog& log, Request request)
    : host_(host),
      log_(log),
      request_(std::move(request)),
      pattern_(
          request_.pattern, log.codec(),
          [&host](Json question) { return host.ask(std::move(question)); },
          [&host](const std::string& name) { return host.find_port(name); }),
      next_(log.start_of(request_.search)) {
  const auto& fields = log.codec().fields;
  if (const auto values = std::ranges::find(fields, StreamField::Type::values, &StreamField::type);
      values != fields.end()) {
    values_ = &*values;
    values_key_ = values->name;
  }
}

Task<StreamCheck::Outcome> StreamCheck::run() {
  check_parameters();
  co_await pattern_.check_can_match(host_.kinds());
  CursorWait wait;
  for (int round = 0;; ++round) {
    CursorWait next;  // The first stays at the cursor.
    if (round == 1) {
      next.length = request_.length;
      next.lags = request_.search == Search::none ? host_.lags() : std::vector<Lag>();
    } else if (round > 1) {
      next = wait.rest();
    }
    wait = co_await host_.wait_for_record(std::move(next));
    const bool is_found = co_await scan(/*is_past=*/round == 0);
    if (is_found || (round == 0 ? request_.search == Search::back : wait.has_expired())) {
      break;
    }
  }
  if (request_.search == Search::none && match_.is_null()) {
    // A line that has no end yet has been printed all the same.
    auto unfinished = host_.unfinished_record({wait.start->time, wait.end.time});
    if (!unfinished.is_null()) {
      const bool matches = co_await pattern_.matches(unfinished);
      match_ = matches ? std::move(unfinished) : Json();
    }
  }
  check_parameters();  // Those that a function asks for are known once it has run.
  if (request_.search == Search::none && match_.is_null() && !request_.may_be_dead) {
    check_could_fail(wait);
  }
  co_return outcome(std::move(wait));
}

/// Looks at the records up to the cursor, until one matches.
Task<bool> StreamCheck::scan(bool is_past) {
  bool may_be_replaced = is_past && request_.search == Search::within;
  bool are_replaced = false;
  for (auto most = max_records_at_a_time; next_ < log_.at_cursor();) {
    std::vector<Json> records;
    std::vector<std::uint64_t> indices;
    for (const auto end = std::min(next_ + most, log_.at_cursor()); next_ < end; ++next_) {
      auto record = log_.at(next_);
      const bool counts = request_.search == Search::none && lost_match_.is_null();
      if (!log_.used.contains(next_) && (counts || !is_lost(record))) {
        records.push_back(std::move(record));
        indices.push_back(next_);
      }
    }
    auto found = records.size();
    if (!are_replaced) {
      found = co_await pattern_.find(records);
    }
    std::for_each_n(records.begin(), found, [this](const Json& record) { note(record); });
    if (found == records.size()) {
      most = std::min(2 * most, max_records_at_a_time);
      if (next_ < log_.at_cursor()) {
        CursorWait pause;
        co_await host_.wait_for_record(std::move(pause));
      }
      continue;
    }

    const auto& record = records[found];
    next_ = indices[found] + 1;
    most = 16;  // A match that does not count is often followed by more of its kind.
    if (std::exchange(may_be_replaced, false)) {
      are_replaced = co_await is_replaced(record, indices[found]);
    }
    bool counts = !is_lost(record) && !are_replaced;
    if (counts && request_.search != Search::none) {
      counts = co_await is_borne_out(record);
    }
    if (counts) {
      log_.used.insert(indices[found]);
      match_ = record;
      co_return true;
    }
    lost_match_ = is_lost(record) ? record : lost_match_;
    note(record);
  }
  co_return false;
}

/// Whether the latest record that is like this match, but for its values, no longer matches.
Task<bool> StreamCheck::is_replaced(const Json& match, std::uint64_t index) {
  auto values = Json::object();
  for (const auto& name : names_in(match)) {
    if (pattern_.parameters().contains(name)) {
      values[name] = match[values_key_][name];
    }
  }
  for (auto next = log_.at_cursor() - 1; !values.empty() && next > index;) {
    std::vector<Json> later;
    std::vector<Json> alike;
    for (; next > index && later.size() < 64; --next) {
      auto record = log_.at(next);
      auto other = with_values(record, values);
      if (!is_lost(record) && names_in(other) == names_in(record)) {
        later.push_back(std::move(record));
        alike.push_back(std::move(other));
      }
    }
    const auto latest = co_await pattern_.find(alike);
    if (latest < later.size()) {
      const bool still_matches = co_await pattern_.matches(later[latest]);
      co_return !still_matches;
    }
  }
  co_return false;
}

/// Whether a match would also be one with the new values of those that the pattern has looked at.
Task<bool> StreamCheck::is_borne_out(const Json& match) {
  const bool is_raw = pattern_.looks_at_raw_values();
  auto old = names_in(match);
  std::erase_if(old, [&](const std::string& name) {
    return !(is_raw || pattern_.parameters().contains(name)) || !is_old(name, match["time"]);
  });
  if (old.empty()) {
    co_return true;
  }
  const auto values = co_await host_.wait_for_new(old);
  if (!is_raw) {
    co_return co_await pattern_.matches(with_values(match, values));
  }
  // The values cannot be encoded again here, so the bytes hold only if they have not changed.
  const auto rounded = [](const Json& value) {
    const auto number = value.is_boolean() ? Number(value.get<bool>()) : number_in(value);
    return number ? Json(static_cast<float>(*number)) : value;
  };
  co_return std::ranges::all_of(old, [&](const std::string& name) {
    return rounded(values[name]) == rounded(match[values_key_][name]);
  });
}

void StreamCheck::note(const Json& record) {
  if (is_lost(record)) {
    return;
  }
  const auto names = names_in(record);
  for (const auto& name : names) {
    latest_[name] = record["time"];
  }
  if (names.empty() && log_.codec().shows_absence) {
    latest_absence_ = record["time"];
  }
  ++others_;
  last_other_ = record;
}

void StreamCheck::check_parameters() {
  for (const auto& name : pattern_.parameters()) {
    (void)host_.new_from(name);
  }
  if (const auto name = pattern_.find_foreign_parameter(host_.kinds()); !name.empty()) {
    refuse("nothing that this stream can bring has " + name);
  }
}

void StreamCheck::check_could_fail(const CursorWait& wait) {
  if (!lost_match_.is_null()) {
    refuse(fmt::format(
        "{} was sent at {} s, but its link was down; wait for the link first, or add linkDown: "
        "true if that is expected",
        gist(lost_match_), time_of(lost_match_)));
  }
  if (const auto why = host_.why_dead({wait.start->time, wait.end.time}); !why.empty()) {
    refuse("the check could not fail, as " + why);
  }
  auto times = pattern_.looks_at_raw_values() ? latest_ : std::map<std::string, Json>();
  for (const auto& name : pattern_.parameters()) {
    times[name] = latest_.contains(name) ? latest_[name] : latest_absence_;
  }
  for (const auto& [name, time] : times) {
    if (time.is_null() || is_old(name, time)) {
      refuse(fmt::format(
          "the check could not fail, as no {} had brought a new value of {} by {} s; give it more "
          "time, or leave the value out of the pattern",
          log_.codec().noun, name, format_seconds(wait.end.time)));
    }
  }
}

StreamCheck::Outcome StreamCheck::outcome(CursorWait wait) {
  const auto noun = log_.codec().noun;
  const auto end = format_seconds(wait.end.time);
  const bool wants_none = request_.search == Search::none;
  std::string found;
  if (!match_.is_null()) {
    found = fmt::format("{} came at {} s", gist(match_), time_of(match_));
    match_.erase("lost");
  } else if (wants_none) {
    found = fmt::format("none of the {} that came by {} s was such", others_, end);
  } else {
    found = fmt::format("no such {} had come by {} s", noun, end);
    if (others_ > 0) {
      found += fmt::format("; the last of {} others was {}", others_, gist(last_other_));
    }
  }
  const auto expected = fmt::format("{} {} like {}{}", wants_none ? "no" : "a", noun,
                                    show(request_.pattern), request_.span_words);
  Outcome outcome{
      std::move(wait),
      {match_.is_null() == wants_none, request_.name,
       match_.is_null() ? Json() : Json(gist(match_)), request_.name + ": " + found, expected},
      match_};
  for (const auto& name : names_in(match_)) {
    if (is_old(name, match_["time"])) {
      outcome.old.push_back(Json::array({values_key_, name}));
    }
  }
  return outcome;
}

/// A record that was lost on its way counts only for a pattern that asks for just that.
bool StreamCheck::is_lost(const Json& record) const {
  const auto says_lost = [](const Json& json) {
    return json.contains("lost") && json["lost"] == true;
  };
  return says_lost(record) && !says_lost(request_.pattern);
}

std::vector<std::string> StreamCheck::names_in(const Json& record) const {
  std::vector<std::string> names;
  if (values_ != nullptr && record.contains(values_key_)) {
    for (const auto& item : record[values_key_].items()) {
      if (is_parameter(*values_, item.key())) {
        names.push_back(item.key());
      }
    }
  }
  return names;
}

bool StreamCheck::is_old(const std::string& name, const Json& time) {
  return SimTime(*parse_duration(time.get<std::string>())) < host_.new_from(name);
}

Json StreamCheck::with_values(Json record, const Json& values) const {
  record[values_key_].update(values);
  return record;
}

std::string StreamCheck::show_values(const Json& values) const {
  if (!values.is_object()) {
    return show(values);
  }
  std::vector<std::string> parts;
  for (const auto& item : values.items()) {
    const auto* port = is_parameter(*values_, item.key()) ? host_.find_port(item.key()) : nullptr;
    parts.push_back(item.key() + ": " +
                    (port != nullptr ? show(item.value(), port->labels()) : show(item.value())));
  }
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

std::string StreamCheck::gist(const Json& record) const {
  const auto& fields = log_.codec().fields;
  const bool shows_all = std::ranges::none_of(fields, &StreamField::is_gist);
  std::vector<std::string> parts;
  for (const auto& field : fields) {
    if (const std::string key(field.name); (shows_all || field.is_gist) && record.contains(key)) {
      if (fields.size() == 1) {
        return show(record[key]);
      }
      parts.push_back(key + ": " +
                      (&field == values_ ? show_values(record[key]) : show(record[key])));
    }
  }
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

}  // namespace orrery::checks
