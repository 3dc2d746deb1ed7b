#include "orrery/realtime/realtime_keys.hpp"

#include "orrery/core/text.hpp"
#include "orrery/realtime/realtime_tick_source.hpp"

namespace orrery {
namespace {

std::optional<Duration> read_spin(const Node& node) {
  const auto word = node.text().value_or("auto");
  if (word == "auto") {
    return std::nullopt;
  }
  if (parse_boolean(word) == false) {
    return Duration::zero();
  }
  const auto margin = parse_duration(word);
  if (!margin || *margin < Duration::zero()) {
    node.reject(quoted(word) + " is not a margin; write auto, off, or a time such as 50us");
    return std::nullopt;
  }
  return *margin;
}

}  // namespace

RealtimeOptions read_realtime_options(Mapping& bench) {
  RealtimeOptions options;
  const auto speed = bench.optional("speed");
  options.speed = speed.real().value_or(options.speed);
  if (const auto checked = check_speed(options.speed); !checked) {
    speed.reject(checked.error());
  }
  if (const auto policy = bench.optional("overrun").choice(overrun_policy_names)) {
    options.overrun = static_cast<OverrunPolicy>(*policy);
  }

  Mapping realtime(bench.optional("realtime"));
  RealtimeRequest request;
  if (const auto priority = realtime.optional("priority").integer(1, 99)) {
    request.priority = static_cast<int>(*priority);
  }
  if (const auto cpu = realtime.optional("cpu").integer(0, 65'535)) {
    request.cpu = static_cast<int>(*cpu);
  }
  for (const auto& cpu : realtime.optional("thread_cpus").items()) {
    options.thread_cpus.push_back(static_cast<int>(cpu.integer(0, 65'535).value_or(0)));
  }
  options.request = request;
  options.required = realtime.optional("required").boolean().value_or(false);
  options.spin = read_spin(realtime.optional("spin"));
  return options;
}

std::unique_ptr<TickSource> read_realtime_tick_source(Mapping& bench) {
  return std::make_unique<RealtimeTickSource>(read_realtime_options(bench));
}

}  // namespace orrery
