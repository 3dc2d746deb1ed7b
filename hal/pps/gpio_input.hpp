#pragma once

#include <memory>

#include "orrery/pps/edge_source.hpp"
#include "orrery/pps/gpio_address.hpp"
#include "orrery/sim/bench.hpp"

namespace orrery {

/// Edges on a GPIO line.
class GpioInput final : public EdgeSource, public Device {
 public:
  GpioInput(GpioAddress address, Edge edge, GpioHost host = {})
      : address_(std::move(address)), edge_(edge), host_(std::move(host)) {}

  [[nodiscard]] std::string place() const override { return address_.describe(); }
  [[nodiscard]] std::string name() const override { return "the PPS input on " + place(); }
  [[nodiscard]] bool has_outputs() const noexcept override { return false; }

  Result<> open() override {
    return address_.claim(host_, edge_).map([this](auto line) { line_ = std::move(line); });
  }

  void close(SimTime /*now*/, Outcome& /*outcome*/) noexcept override { line_.reset(); }

  std::optional<MonotonicTime> next_edge(MonotonicTime /*now*/) noexcept override {
    const auto stamp = line_ ? line_->next_edge() : std::nullopt;
    return stamp ? std::optional(MonotonicTime(*stamp)) : std::nullopt;
  }

 private:
  GpioAddress address_;
  Edge edge_;
  GpioHost host_;
  std::unique_ptr<GpioLine> line_;
};

}  // namespace orrery
