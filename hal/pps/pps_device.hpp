#pragma once

#include <cstdint>
#include <filesystem>

#include "orrery/pps/calendar_bridge.hpp"
#include "orrery/pps/edge_source.hpp"
#include "orrery/pps/gpio/gpio_library.hpp"
#include "orrery/sim/bench.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery {

/// Edges from the kernel's side of RFC 2783: /dev/ppsN.
class PpsDevice final : public EdgeSource, public Device {
 public:
  PpsDevice(std::filesystem::path path, Edge edge) : path_(std::move(path)), edge_(edge) {}

  [[nodiscard]] std::string place() const override;
  [[nodiscard]] std::string name() const override { return "the PPS input on " + place(); }
  [[nodiscard]] bool has_outputs() const noexcept override { return false; }
  Result<> open() override;
  void close(SimTime /*now*/, Outcome& /*outcome*/) noexcept override { device_ = {}; }

  std::optional<MonotonicTime> next_edge(MonotonicTime now) noexcept override;

 private:
  struct Capture {
    std::uint32_t sequence;
    ZuluTime stamp;
  };

  Result<> open_device();
  Result<> enable_capture();
  [[nodiscard]] std::optional<Capture> fetch() const noexcept;

  std::filesystem::path path_;
  Edge edge_;
  Descriptor device_;
  std::uint32_t sequence_ = 0;
  ClockPair last_look_;
};

}  // namespace orrery
