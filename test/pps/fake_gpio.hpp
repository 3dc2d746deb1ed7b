#pragma once

#include <cerrno>
#include <deque>
#include <functional>
#include <map>

#include "orrery/pps/gpio_address.hpp"
#include "support/temporary_folder.hpp"

namespace orrery {

/// Chips that behave as the kernel's do, and one wire that every line is on.
struct FakeGpio final : GpioLibrary {
  struct Line final : GpioLine {
    Line(FakeGpio& host, std::string& label) : gpio(host), holder(label) {}
    ~Line() override { holder.clear(); }

    std::optional<Duration> next_edge() noexcept override {
      if (gpio.edges.empty()) {
        return std::nullopt;
      }
      const auto edge = gpio.edges.front();
      gpio.edges.pop_front();
      return edge.time_since_epoch();
    }

    bool drive(bool is_high) override {
      is_output = true;
      return set(is_high);
    }

    bool set(bool is_high) noexcept override {
      if (!is_output || gpio.is_unplugged) {
        errno = is_output ? ENODEV : EPERM;
        return false;
      }
      if (const auto interruption = std::exchange(gpio.before_next_set, nullptr)) {
        interruption();
      }
      if (std::exchange(gpio.level, is_high) != is_high) {
        gpio.on_change(is_high);
      }
      return true;
    }

    FakeGpio& gpio;
    std::string& holder;
    bool is_output = false;
  };

  FakeGpio() {
    add("gpiochip0", {"soc", {{""}, {"PPS_IN"}, {"LED", "heartbeat"}, {"SPARE"}}});
    add("gpiochip1", {"expander", {{"PPS_OUT"}, {"SPARE"}, {"GPS", "pps@12"}}});
  }

  void add(const std::string& name, GpioChipInfo info) {
    chips[folder.write(name, "")] = std::move(info);
  }

  GpioHost host() { return {this, folder.path()}; }

  std::optional<GpioChipInfo> inspect(const std::string& chip) override {
    if (!chips.contains(chip) || chip.ends_with(forbidden)) {
      errno = chips.contains(chip) ? refusal : ENOENT;
      return std::nullopt;
    }
    return chips[chip];
  }

  std::unique_ptr<GpioLine> request(const GpioRequest& request) override {
    auto& holder = chips.at(request.chip).lines.at(request.offset).holder;
    if (!holder.empty()) {
      errno = EBUSY;
      return nullptr;
    }
    holder = request.holder;
    last_request = request;
    return std::make_unique<Line>(*this, holder);
  }

  TemporaryFolder folder;
  std::map<std::string, GpioChipInfo> chips;
  std::string forbidden = "none";
  int refusal = EACCES;
  bool is_unplugged = false;
  GpioRequest last_request{};

  std::deque<MonotonicTime> edges;
  std::optional<bool> level;  ///< Nothing until it is driven.
  std::function<void(bool)> on_change = [](bool /*is_high*/) {};
  std::function<void()> before_next_set;
};

}  // namespace orrery
