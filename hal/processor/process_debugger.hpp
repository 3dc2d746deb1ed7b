#pragma once

#include "orrery/emulator/debugger.hpp"

namespace orrery {

/// GDB attaches to a Linux program as to any process, invited or not. Orrery only sees that the
/// process is traced, and then gives it all the time that it takes.
class ProcessDebugger final : public Debugger {
 public:
  using Debugger::Debugger;

  Result<GdbTarget> prepare() override;
  [[nodiscard]] bool controls_child() const noexcept override { return is_traced_; }
  void check_control() noexcept override;
  void follow_boot() override { check_control(); }

 private:
  bool attend(bool is_awaited) override;

  bool is_traced_ = false;
};

}  // namespace orrery
