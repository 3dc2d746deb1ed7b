#include "orrery/methods/call.hpp"

#include <fmt/core.h>

#include "orrery/checks/real_units.hpp"
#include "orrery/core/text.hpp"
#include "orrery/methods/conversation.hpp"
#include "orrery/methods/hold.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_list_size = 20'000;

RpcError invalid(const char* name, std::string_view cause) {
  return {RpcCode::invalid_params, fmt::format("{}: {}", name, cause)};
}

}  // namespace

Call::Call(Supervisor& supervisor, std::shared_ptr<Conversation> conversation, Json params,
           Job::Kind kind, std::function<void(const Reply&)> answer)
    : supervisor_(supervisor),
      conversation_(std::move(conversation)),
      params_(std::move(params)),
      kind_(kind),
      answer_(std::move(answer)) {}

Run& Call::run() const {
  if (supervisor_.run() == nullptr && supervisor_.is_shutting_down()) {
    throw RpcError{RpcCode::host_unfit, "the daemon is shutting down"};
  }
  if (supervisor_.run() == nullptr) {
    throw RpcError{RpcCode::refused, "no scenario is loaded; load one first"};
  }
  return *supervisor_.run();
}

bool Call::has(const char* name) const {
  return !json(name).is_null();
}

std::string Call::text(const char* name) const {
  auto text = scalar_text(params_.at(name));
  if (!text) {
    throw invalid(name, "expected a string, a number or a boolean");
  }
  return std::move(*text);
}

std::vector<std::string> Call::texts(const char* name) const {
  const auto& list = params_.at(name);
  const auto is_string = [](const Json& item) { return item.is_string(); };
  if (list.is_object() || !std::all_of(list.begin(), list.end(), is_string)) {
    throw invalid(name, "expected a list of strings");
  }
  if (list.size() > max_list_size) {
    throw invalid(name, fmt::format("the limit is {} items; use a pattern", max_list_size));
  }
  return list.is_array() ? list.get<std::vector<std::string>>() : std::vector{text(name)};
}

std::vector<Call> Call::objects(const char* name, std::span<const std::string_view> keys,
                                std::size_t most) const {
  const auto& list = params_.at(name);
  const auto is_object = [](const Json& item) { return item.is_object(); };
  if (!list.is_array() || list.empty() || list.size() > most ||
      !std::all_of(list.begin(), list.end(), is_object)) {
    throw invalid(name, fmt::format("expected a list of 1 to {} objects", most));
  }
  std::vector<Call> calls;
  for (const auto& object : list) {
    for (const auto& item : object.items()) {
      if (std::ranges::find(keys, item.key()) == keys.end()) {
        throw invalid(name,
                      "there is no key " + quoted(item.key()) + did_you_mean(item.key(), keys));
      }
    }
    calls.emplace_back(supervisor_, conversation_, object, kind_, answer_);
  }
  return calls;
}

template <class Parse>
auto Call::parsed(const char* name, Parse parse) const {
  const auto result = parse(text(name));
  if (!result) {
    throw invalid(name, result.error().message);
  }
  return *result;
}

std::filesystem::path Call::path(const char* name) const {
  auto path = text(name);
  if (path.empty() || path.find('\0') != std::string::npos) {
    throw invalid(name, quoted(path) + " is not a path");
  }
  return path;
}

bool Call::flag(const char* name) const {
  return has(name) && parsed(name, parse_boolean);
}

std::int64_t Call::count(const char* name) const {
  const auto number = parsed(name, parse_integer);
  if (number < 0) {
    throw invalid(name, "cannot be negative");
  }
  return number;
}

std::int64_t Call::positive_integer(const char* name) const {
  const auto number = parsed(name, parse_integer);
  if (number < 1) {
    throw invalid(name, "must be 1 or more");
  }
  return number;
}

double Call::real(const char* name) const {
  return parsed(name, parse_real);
}

Duration Call::time(const char* name) const {
  const auto time = parsed(name, parse_duration);
  if (time < Duration::zero()) {
    throw invalid(name, "the time cannot be negative");
  }
  return time;
}

void Call::reply(const Json& result) {
  const auto text = scalar_text(member(result, "time"));
  const auto time = text ? parse_duration(*text) : failure("");
  send(result, time ? std::optional(SimTime(*time)) : std::nullopt);
}

void Call::perform(Work work, Report report, IsLight is_light) {
  auto done = [self = shared_from_this(),
               report = std::move(report)](const Result<Progress>& outcome) {
    if (outcome) {
      self->send(report(*outcome), outcome->time);
    } else {
      self->fail(rpc_error(outcome.error()));
    }
  };
  run().submit({std::move(work), std::move(done), kind_, std::move(is_light)});
}

void Call::follow(const std::shared_ptr<Feed>& feed) {
  auto& feeds = conversation_->feeds();
  feeds.check_room();
  if (const auto& hold = conversation_->hold();
      hold && hold->is_current() && feed->counts() != nullptr) {
    hold->follow(*this, feed);
    return;
  }
  perform([feed](SimulationMaster& /*master*/) { return feed->attach(); },
          [feed, &feeds](const Progress& /*progress*/) -> Json {
            return {{"subscription", feeds.add(feed)}};
          });
}

void Call::admit(const decltype(Input::action)& action, AdmissionReport report) {
  const Input input{action, SourceId(fmt::format("uid {}", conversation_->uid()))};
  IsLight is_light;
  if (std::holds_alternative<Injection>(action)) {
    is_light = [&run = run()](const auto& /*master*/) { return run.is_injection_light(); };
  }
  if (const auto& hold = conversation_->hold()) {
    value_or_refuse(checks::check_reaches_unit(simulation(), action));
    if (hold->is_current()) {
      hold->admit(*this, input, std::move(report), std::move(is_light));
      return;
    }
  }
  const auto admission = std::make_shared<Admission>();
  perform(
      [input, admission](SimulationMaster& master) {
        return master.admit(input).map([&](const Admission& admitted) { *admission = admitted; });
      },
      [input, admission, &watcher = run().watcher(),
       report = std::move(report)](const Progress& /*progress*/) {
        if (const auto* creation = std::get_if<EventCreation>(&input.action)) {
          watcher.made_events.push_back({admission->event, creation->service});
        }
        return report(*admission);
      },
      std::move(is_light));
}

}  // namespace orrery
