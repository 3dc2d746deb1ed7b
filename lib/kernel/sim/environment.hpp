#pragma once

#include <optional>

#include "orrery/sim/link.hpp"
#include "orrery/sim/observers.hpp"
#include "orrery/sim/software_tick_source.hpp"

namespace orrery {

/// All that is outside a simulation: what paces it, what comes in, and who watches. It is `Live` or
/// `Recorded`. This class by itself has nothing in it, which is what a worker's models find.
class Environment {
 public:
  Environment() = default;
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;
  virtual ~Environment() = default;

  /// If so, no part is to read the bench's files or to write its own.
  [[nodiscard]] virtual bool is_recorded() const noexcept { return false; }

  /// Whether a Question is answered from here, and is not to be put to the bench.
  [[nodiscard]] virtual bool has_answers() const noexcept { return false; }

  /// `question` with its numbers and text, which last until the next call; or nothing.
  virtual std::optional<Response> answer(const Response& /*question*/) noexcept { return {}; }

  [[nodiscard]] virtual TickSource& tick_source() noexcept { return flat_out_; }

  // For the master.

  [[nodiscard]] virtual Result<> check_open() const { return {}; }
  virtual Result<> open() { return {}; }
  virtual Attempt<> set_speed(double factor, SimTime now) noexcept {
    return tick_source().set_speed(factor, now);
  }

  /// Whether the run may not go on until real outputs have been armed.
  [[nodiscard]] virtual bool needs_arming() const noexcept { return false; }

  /// Whether other simulators have to agree to a pause or a stop.
  [[nodiscard]] virtual bool is_in_lock_step() const noexcept { return false; }

  /// An instant is about to run: admits the inputs that came before it.
  virtual void admit_inputs() {}

  /// Whether a tick at `t` would have to wait for exchange().
  [[nodiscard]] virtual bool awaits_exchange(SimTime /*t*/) const noexcept { return false; }

  // These three are as in a Link.
  virtual Result<Decision> exchange(SimTime /*t*/, Intent /*own*/) { return Decision{}; }
  virtual void after_tick(SimTime /*t*/) {}
  virtual Result<Decision> poll_standby() { return Decision{Intent::pause}; }

  /// When the next input is due, or `limit` if that comes first.
  virtual SimTime next_input(SimTime limit) { return limit; }

  Observers observers;

 private:
  SoftwareTickSource flat_out_;
};

}  // namespace orrery
