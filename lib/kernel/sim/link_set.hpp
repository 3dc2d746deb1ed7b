#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "orrery/sim/link.hpp"

namespace orrery {

/// The links of a run, acting as one. Until it is opened, it acts as none.
class LinkSet final : public Link {
 public:
  void add(std::unique_ptr<Link> link) { links_.push_back(std::move(link)); }
  [[nodiscard]] bool empty() const noexcept { return links_.empty(); }

  Result<> open() override;
  [[nodiscard]] Result<> check_open() const override;
  [[nodiscard]] bool keeps_own_time() const noexcept override;
  [[nodiscard]] bool is_in_lock_step() const noexcept override { return is_in_lock_step_; }
  Result<Decision> exchange(SimTime t, Intent own) override;
  void after_tick(SimTime t) noexcept override;
  Result<Decision> poll_standby() override;
  void resume() noexcept override;
  void close(Ending ending, SimTime t, std::string_view reason) noexcept override;
  [[nodiscard]] std::vector<LinkStatus> status() const override;

 private:
  [[nodiscard]] std::span<const std::unique_ptr<Link>> opened() const noexcept {
    return std::span(links_).first(opened_);
  }

  std::vector<std::unique_ptr<Link>> links_;
  std::size_t opened_ = 0;
  bool is_in_lock_step_ = false;
};

}  // namespace orrery
