#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <filesystem>
#include <optional>
#include <set>

#include <orrery/smi.h>

#include "orrery/config/node.hpp"
#include "orrery/sim/emulator.hpp"
#include "orrery/sim/equipment.hpp"
#include "orrery/sim/simulation.hpp"
#include "orrery/smi/smi_code.hpp"
#include "orrery/smi/smi_data.hpp"
#include "orrery/system/running_model.hpp"

namespace orrery {

/// Where an instance is in its life. Each SMI function has a set of phases in which it works.
enum class SmiPhase : std::uint8_t {
  loading = 1,    ///< In SMIModelInit.
  running = 2,    ///< From then until the run ends.
  ending = 4,     ///< In the teardown hooks.
  unloading = 8,  ///< In the teardown hooks, of a run that never began.
  failing = 16,   ///< The run fails as soon as the model returns.
};

constexpr SmiPhase operator|(SmiPhase a, SmiPhase b) {
  return static_cast<SmiPhase>(index_of(a) | index_of(b));
}

inline constexpr auto smi_any_phase = SmiPhase::loading | SmiPhase::running | SmiPhase::ending |
                                      SmiPhase::unloading | SmiPhase::failing;

/// The bytes of the processor's memory that a call is about, if any.
struct SmiBytes {
  std::uint32_t address = 0;
  std::size_t size = 0;
};

/// One instance of an SMI model. Its published data are its ports. The SMI functions themselves are
/// in api_*.cpp, and keep here what the model has told them.
class SmiEquipment final : public Equipment {
 public:
  /// A function of the model's, with what it is called with.
  struct Callback {
    SmiEquipment* owner;
    SMIService function;
    void* context;
    std::string name;
  };

  /// What an SMIId stands for. Data have ids too, so that one kind is never taken for the other.
  struct Handle {
    std::optional<ServiceId> own{};
    std::optional<ServiceLink> link{};
  };

  struct Resources {
    StartParameters start;
    SmiData data{};
    std::vector<Handle> handles{};  ///< By SMIId less one.
    std::deque<Callback> services{};
    /// The first and the last. They are consecutive, as models load one by one.
    std::optional<std::pair<ServiceId, ServiceId>> service_range{};
    std::set<std::string> service_names{};
    std::set<std::string> data_names{};
    std::vector<Callback> teardown_hooks{};
    std::vector<std::unique_ptr<RegisterWindow>> windows{};
    bool is_state_published = false;

    SMIId add(Handle handle) {
      handles.push_back(handle);
      return std::ssize(handles);
    }

    [[nodiscard]] Handle find(SMIId id) const noexcept {
      return id > 0 && id <= std::ssize(handles) ? handles[id - 1] : Handle();
    }
  };

  SmiEquipment(std::string model_id, std::unique_ptr<SmiCode> code, StartParameters start = {});
  SmiEquipment(std::string model_id, std::filesystem::path library)
      : SmiEquipment(std::move(model_id), native_code(std::move(library))) {}
  ~SmiEquipment() override;

  void on_tick(const Tick& tick) override;
  void teardown() override;
  void transfer(StateArchive& archive) override { resources_.data.transfer(archive); }
  [[nodiscard]] Attempt<std::uint32_t> state_version() const noexcept override;

  /// The instance whose code this thread is running, or null.
  static SmiEquipment* current() noexcept { return current_instance; }

  /// An SMI function was called with no current instance. `caller` is an address in the culprit.
  static void note_stray_call(const char* function, const void* caller) noexcept;

  /// Runs code of the model's, with this instance current. If it fails or throws, an Interruption
  /// names `who`, and is thrown from here: above the model's own frames.
  template <class Code>
  void enter(const std::string& who, Code code) {
    auto* const outer = std::exchange(current_instance, this);
    try {
      const RunningModel running(model_id());
      code();
    } catch (...) {
      hold_exception();
    }
    current_instance = outer;
    if (failure_) [[unlikely]] {
      throw_failure(who);
    }
  }

  /// Enters a Callback. This is the function of each of the model's services.
  static void call(void* callback);

  /// Keeps the exception that is being handled until the model returns. The first one counts.
  void hold_exception() noexcept;

  /// Counts and logs a refused call, and returns `error`. The texts last as long as the run.
  SMIError refuse(SMIError error, std::string_view function, std::string_view cause,
                  SmiBytes bytes = {}) noexcept;

  /// Makes a text last as long as the run. For loading only.
  std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }

  [[nodiscard]] SmiPhase phase() const noexcept { return failure_ ? SmiPhase::failing : phase_; }
  [[nodiscard]] std::string_view last_refusal() const noexcept { return last_refusal_.view(); }
  [[nodiscard]] Simulation& simulation() const noexcept { return *simulation_; }
  [[nodiscard]] Resources& resources() noexcept { return resources_; }

 private:
  Result<> configure(Simulation& simulation, Ports& ports) override;
  Result<> power_on(SimTime start_time) override;
  Result<> init();
  void read_outputs() noexcept;
  void run_teardown_hooks(SmiPhase phase);
  [[noreturn]] void throw_failure(const std::string& who);
  void report_stray_calls() noexcept;

  static inline constinit thread_local SmiEquipment* current_instance = nullptr;

  std::unique_ptr<SmiCode> code_;  ///< First, since the rest may point into it.
  std::exception_ptr failure_;
  Simulation* simulation_ = nullptr;
  SmiPhase phase_ = SmiPhase::loading;
  Resources resources_;
  std::deque<std::string> texts_;
  FixedText last_refusal_;

  std::atomic<std::uint64_t> stray_calls_{0};
  std::atomic<const char*> stray_function_{""};
  std::atomic<bool> stray_is_own_{false};
};

/// A model has given up, and says why.
class ModelFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline constexpr std::string_view advice_to_isolate =
    "; a model in a worker ends only that worker\n";

/// For a model that ends the process, and cannot be kept from it: makes the bench safe, says who
/// did what, and exits as a failed run does.
[[noreturn]] void end_process_for(std::string_view who, std::string_view deed);

/// Is told why by end_process_for(), once the bench is safe. For the program to set as it starts.
inline void (*before_ending_process)(std::string_view reason) noexcept = nullptr;

/// Reads an entry of `equipment` that has the key `library`: an SMI model or a plug-in.
std::unique_ptr<ModelAdapter> read_smi_equipment(const std::string& id, Mapping& entry);

}  // namespace orrery
