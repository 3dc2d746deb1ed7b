#include "orrery/emulator/debugger.hpp"

#include <algorithm>

#include "orrery/emulator/child_emulator.hpp"
#include "orrery/sim/guarded.hpp"
#include "orrery/sim/simulation_master.hpp"

namespace orrery {
namespace {

constexpr Duration paced_look_period = std::chrono::milliseconds(10);  // Of wall time.
constexpr Duration flat_out_look_period = std::chrono::milliseconds(50);

constexpr WarningKind disarmed_for_debugger{
    "disarmed_for_debugger", [](std::string_view /*id*/, const Evidence& /*unused*/) {
      return std::string(
          "the debugger holds simulation time, so the bench has been disarmed and the run pauses; "
          "use orrery arm and orrery start, and attach with --keep-armed if the hardware may be "
          "left with old values");
    }};

}  // namespace

Debugger::Debugger(SimulationMaster& master, ChildEmulator& emulator, EmulatorProcess& process)
    : master_(master),
      simulation_(master.simulation()),
      emulator_(emulator),
      process_(process),
      wait_name_(emulator.id() == Emulator::default_id ? "the debugger"
                                                       : "the debugger of " + emulator.id()) {}

Debugger::~Debugger() {
  if (lookout_) {
    lookout_->end(Duration::max());
  }
}

void Debugger::post_lookout(std::function<bool()> is_calling) {
  if (!lookout_) {
    lookout_.emplace("gdb-lookout",
                     [this, is_calling = std::move(is_calling)](const auto& is_ending) {
                       for (; !is_ending; std::this_thread::sleep_for(paced_look_period)) {
                         has_caller_ = is_calling();
                       }
                     });
  }
}

Attempt<> Debugger::invite(Wishes wishes) noexcept {
  if (emulator_.state() == ChildEmulator::State::off) {
    return refusal("the computer is off, so GDB cannot attach; choose a time when it has power");
  }
  if (drives_hardware() && !wishes.keeps_armed) {
    return refusal(
        "the bench is armed, and at a breakpoint its outputs would go on with old values; use "
        "orrery disarm first, or --keep-armed if that is safe");
  }
  return master_.steering().check_not_ended().map([&] {
    wishes_ = wishes;
    is_invited_ = true;
    next_look_ = simulation_.scheduler.now();
  });
}

void Debugger::look() {
  has_caller_ = false;
  const auto speed = master_.speed();
  next_look_ =
      after(simulation_.scheduler.now(),
            speed ? std::chrono::ceil<Duration>(paced_look_period * *speed) : flat_out_look_period);
  if (!attend(std::exchange(wishes_.is_awaited, false))) {
    next_look_ = never;
  }
}

void Debugger::look_in_standby() {
  try {
    if (next_look() != never) {
      look();
    }
  } catch (const Cancellation&) {
    return;
  }
}

void Debugger::warn_of_change(const WarningKind& kind, std::string_view what) noexcept {
  simulation_.notices.warn(
      kind, emulator_.id(),
      {.words = {what}, .integers = {simulation_.scheduler.now().time_since_epoch().count()}});
  simulation_.intake.count_ground_command();  // To a procedure, it is somebody else's command.
}

void Debugger::make_bench_safe() noexcept {
  if (drives_hardware() && !wishes_.keeps_armed) {
    simulation_.bench.make_safe();
    simulation_.notices.warn(disarmed_for_debugger, emulator_.id());
  }
}

bool Debugger::drives_hardware() const noexcept {
  return simulation_.bench.is_armed() &&
         std::ranges::any_of(simulation_.bench.devices(), &Device::has_outputs);
}

}  // namespace orrery
