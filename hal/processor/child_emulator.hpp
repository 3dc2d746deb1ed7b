#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "orrery/debug/program_symbols.hpp"
#include "orrery/emulator/console.hpp"
#include "orrery/emulator/debugger.hpp"
#include "orrery/emulator/emulator_faults.hpp"
#include "orrery/emulator/emulator_process.hpp"
#include "orrery/emulator/joins.hpp"
#include "orrery/sim/emulator.hpp"

namespace orrery {

class SimulationMaster;

/// Where and how an emulator runs. None of it changes what the flight software does.
struct EmulatorBench {
  std::filesystem::path program{};
  std::optional<Duration> slice{};
  std::optional<Duration> timeout{};
  std::optional<int> cpu{};
  std::optional<int> priority{};
};

/// What becomes of a computer whose program crashes, or exits with a failure.
enum class OnCrash : std::uint8_t { fail, halt, reset };

/// What a scenario says of a computer of any type.
struct EmulatorSettings {
  std::string id{Emulator::default_id};
  Console::Settings console{};
  EmulatorBench bench{};
  OnCrash on_crash = OnCrash::fail;
};

/// What an emulator is going to run.
struct EmulatorPlan {
  std::filesystem::path image;
  std::string memory;
  std::vector<std::string> registers;
  Result<> is_installed;  ///< On this host.
};

/// A computer that runs in a child process, and speaks protocol.h. This is what every type has:
/// its time, its console, its buses, and its life from a boot to an exit or a fault.
class ChildEmulator : public Emulator {
 public:
  enum class State : std::uint8_t { running, halted, in_reset, off, exited, crashed };

  /// Until open().
  [[nodiscard]] virtual EmulatorPlan plan() const = 0;

  /// Refuses a place that write() will never reach. For any thread.
  [[nodiscard]] virtual Attempt<> check_writable(std::uint64_t /*address*/,
                                                 std::size_t /*size*/) const {
    return {};
  }

  /// Whether the image says where each variable is, with no boot. For any thread.
  [[nodiscard]] virtual bool has_fixed_addresses() const noexcept { return false; }

  /// For any thread.
  [[nodiscard]] std::string_view type() const noexcept { return status_.type; }

  [[nodiscard]] State state() const noexcept { return state_; }

  /// "the computer is off"; or nothing.
  [[nodiscard]] std::string_view why_not_running() const noexcept;

  [[nodiscard]] const std::string& console_stream() const noexcept { return console_.name(); }
  [[nodiscard]] const Joins& joins() const noexcept { return joins_; }
  [[nodiscard]] Joins& joins() noexcept { return joins_; }
  [[nodiscard]] EmulatorFaults& faults() noexcept { return faults_; }

  /// Finds variables by name, and names code. Each type gives it its image while loading.
  [[nodiscard]] ProgramSymbols& symbols() noexcept { return symbols_; }

  [[nodiscard]] Debugger& debugger() noexcept { return *debugger_; }

  /// Whether it stands at a report, and so perhaps in the middle of an instruction.
  [[nodiscard]] bool is_within_instruction() const noexcept {
    return state_ == State::running && is_at_report_;
  }

  /// The time of its memory. That is the present, unless it is one of several processors.
  [[nodiscard]] SimTime memory_time() const noexcept {
    return state_ == State::running && quantum() > Duration() ? std::max(ran_until_, now()) : now();
  }

  [[nodiscard]] bool has_exited() const noexcept final { return state_ == State::exited; }

  Result<> open() final;
  void close(SimTime now, Outcome& outcome) noexcept override;
  Result<> check_health() final;
  [[nodiscard]] EmulatorStatus status() const noexcept final;

  [[nodiscard]] SimTime due_time() const noexcept final;
  bool serve_report() final;
  void run(SimTime horizon) final;
  [[nodiscard]] Duration slice() const noexcept final;

 protected:
  enum class Boot : std::uint8_t { cold, warm };

  /// `noun` is as in "the leon3 emulator". A paced run is ahead by at most `paced_slice`.
  ChildEmulator(SimulationMaster& master, EmulatorSettings settings, std::string_view type,
                const std::string& noun, Duration paced_slice);

  /// Starts the process, and makes it ready for its first instruction. At a warm boot the last one
  /// is still there, until the new one is started.
  virtual Result<> boot(Boot kind) = 0;

  /// Each type's constructor calls this once.
  template <class Own, class... More>
  Own& make_debugger(More... more) {
    debugger_ = std::make_unique<Own>(master_, *this, process_, more...);
    process_.debugger = debugger_.get();
    return static_cast<Own&>(*debugger_);
  }

  /// It is about to run for the first time since its boot.
  virtual void prepare_to_run() noexcept {}

  /// Carries out a report that not every type has. Returns the answer.
  virtual std::uint32_t serve_own(const Message& report) = 0;

  /// The processor has done all before `horizon`, and says that it stands at `time`.
  virtual void note_stop(SimTime /*time*/, SimTime /*horizon*/) {}

  /// Is shown each line of the console.
  virtual void read_line(std::string_view /*line*/) noexcept {}

  // These two throw if the run fails of it. Otherwise the report has been served.

  /// The program has exited. `failure` completes "the flight program ...".
  void end_program(const std::optional<std::string>& failure);

  /// `what` completes a sentence that begins with the noun.
  void crash(std::string_view what);

  /// Likewise, for what is no fault of the flight software's, and so always fails the run.
  [[noreturn]] void give_up(std::string_view what);

  /// Of the running child's memory, in pieces that fit the channel.
  Attempt<> read_from_child(std::uint64_t address, std::span<std::byte> bytes);
  Attempt<> write_to_child(std::uint64_t address, std::span<const std::byte> bytes);

  /// They go with the next message that lets the processor run.
  void raise_interrupts(std::uint64_t bits) noexcept { interrupts_ |= bits; }

  [[nodiscard]] Simulation& simulation() const noexcept { return simulation_; }
  [[nodiscard]] SimTime now() const noexcept { return simulation_.scheduler.now(); }
  [[nodiscard]] SimTime time_of(const Message& message) const noexcept;
  [[nodiscard]] bool is_paced() const noexcept;
  [[nodiscard]] const EmulatorBench& bench() const noexcept { return bench_; }
  [[nodiscard]] EmulatorProcess& process() noexcept { return process_; }
  [[nodiscard]] std::string_view unfinished_line() const noexcept { return console_.line(); }
  [[nodiscard]] EmulatorStatus& counts() noexcept { return status_; }

 private:
  Result<> begin_life(Boot kind);
  void restart();
  void enter(State state);
  void follow_faults();
  void outlive_crash(const std::string& cause);
  void receive(std::uint32_t port, const Frame& frame);
  void take_console();

  SimulationMaster& master_;
  Simulation& simulation_;
  EmulatorBench bench_;
  Duration paced_slice_;
  OnCrash on_crash_;
  Console console_;
  EmulatorProcess process_;
  Joins joins_;
  EmulatorFaults faults_;
  ProgramSymbols symbols_;
  std::unique_ptr<Debugger> debugger_;

  State state_ = State::running;
  SimTime origin_;  ///< The child's time 0: its last boot, and later by each halt.
  SimTime ran_until_ = SimTime::min();
  SimTime halted_since_;  ///< While it is halted.
  Message report_{};      ///< The last. Its kind is message_stopped once it has been served.
  std::uint32_t answer_ = 0;
  std::uint64_t interrupts_ = 0;
  bool is_at_report_ = false;
  bool has_run_ = false;   ///< Since its boot.
  int early_crashes_ = 0;  ///< In a row, each soon after a boot.
  EmulatorStatus status_;
};

}  // namespace orrery
