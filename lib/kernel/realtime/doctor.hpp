#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <vector>

#include "orrery/core/time.hpp"
#include "orrery/realtime/finding.hpp"
#include "orrery/realtime/realtime_thread.hpp"

namespace orrery {

struct DoctorOptions {
  RealtimeRequest request;
  Duration duration = std::chrono::seconds(2);  ///< Of the latency measurement.
  std::filesystem::path root = "/";             ///< Holds proc/ and sys/.
};

/// How long after its deadline a sleeping thread wakes.
struct WakeUpLatency {
  Duration p50{};
  Duration p99{};
  Duration p999{};
  Duration max{};
};

struct HostReport {
  std::vector<Finding> findings;
  WakeUpLatency latency;
  bool realtime = false;  ///< Whether the thread that measured was promoted.
  std::optional<Duration> shortest_dt;

  /// Whether no finding is a problem.
  [[nodiscard]] bool fit() const;
};

/// Reads the host's settings, and tries and measures on a thread of its own.
HostReport examine_host(const DoctorOptions& options);

/// The shortest of 100 µs, 200 µs, 500 µs, ... 1 s such that 99.9% of wake-ups fall within a
/// quarter of a frame, which is as much as pacing spins away, and none is a whole frame late.
std::optional<Duration> shortest_dt_for(const WakeUpLatency& latency);

}  // namespace orrery
