#pragma once

#include <atomic>
#include <exception>
#include <filesystem>
#include <list>
#include <optional>
#include <set>

#include <orrery/smi.h>

#include "orrery/config/node.hpp"
#include "orrery/sim/emulator.hpp"
#include "orrery/sim/equipment.hpp"
#include "orrery/sim/model_device.hpp"
#include "orrery/sim/simulation.hpp"
#include "orrery/smi/smi_code.hpp"
#include "orrery/smi/smi_data.hpp"

namespace orrery {

/// Where an instance is in its life. Each SMI function has a set of phases in which it works.
enum class SmiPhase : std::uint8_t {
  opening = 0,    ///< Its library is being loaded, and no function works yet.
  loading = 1,    ///< In SMIModelInit.
  running = 2,    ///< From then until the run ends.
  ending = 4,     ///< In the teardown hooks.
  unloading = 8,  ///< In the teardown hooks, of a run that never began.
  failing = 16,   ///< The run fails as soon as the model returns.
  driving = 32,   ///< In a device's driver, which a replay does not run.
};

constexpr SmiPhase operator|(SmiPhase a, SmiPhase b) {
  return static_cast<SmiPhase>(index_of(a) | index_of(b));
}

inline constexpr auto smi_any_phase = SmiPhase::loading | SmiPhase::running | SmiPhase::ending |
                                      SmiPhase::unloading | SmiPhase::failing | SmiPhase::driving;

/// The bytes of the processor's memory that a call is about, if any.
struct SmiBytes {
  std::uint32_t address = 0;
  std::size_t size = 0;
};

/// One instance of an SMI model. Its published data are its ports. The SMI functions themselves are
/// in api_*.cpp, and keep here what the model has told them.
class SmiEquipment final : public Equipment {
 public:
  struct TeardownHook {
    SMIService function;
    void* context;
  };

  /// What an SMIId stands for. Data have ids too, so that one kind is never taken for the other.
  struct Handle {
    std::optional<ServiceId> own{};
    std::optional<ServiceLink> link{};
    ModelDevice* device = nullptr;
  };

  struct Resources {
    StartParameters start;
    SmiData data{};
    std::vector<Handle> handles{};  ///< By SMIId less one.
    /// The first and the last. They are consecutive, as models load one by one.
    std::optional<std::pair<ServiceId, ServiceId>> service_range{};
    std::set<std::string> service_names{};
    std::set<std::string> data_names{};
    std::vector<TeardownHook> teardown_hooks{};
    SMIStep step = nullptr;
    void* step_context = nullptr;
    Emulator* emulator = nullptr;  ///< If it has chosen one.
    std::vector<std::unique_ptr<RegisterWindow>> windows{};
    std::vector<std::unique_ptr<ModelDevice>> devices{};
    bool is_state_published = false;
    bool is_reentrant = false;
    bool uses_a_bus = false;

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

  [[nodiscard]] ModelTraits traits() const override;
  [[nodiscard]] Threading threading() const override;
  [[nodiscard]] StepPlan plan_step() override;
  void raise_kept_warnings() noexcept override;
  void teardown() override;
  void transfer(StateArchive& archive) override { resources_.data.transfer(archive); }
  [[nodiscard]] Attempt<std::uint32_t> state_version() const noexcept override;

  /// The instance whose code this thread is running, or null.
  static SmiEquipment* current() noexcept {
    auto* model = RunningModel::model();
    auto* own = model != nullptr && typeid(*model) == typeid(SmiEquipment)
                    ? static_cast<SmiEquipment*>(model)
                    : nullptr;
    return own != nullptr && own->phase_ != SmiPhase::opening ? own : nullptr;
  }

  /// An SMI function was called with no current instance. `caller` is an address in the culprit.
  static void note_stray_call(const char* function, const void* caller) noexcept;

  /// Runs code of the model's, with this instance current. If it fails or throws, an Interruption
  /// names `who`, and is thrown from here: above the model's own frames.
  template <class Code>
  void enter(const std::string& who, Code code) {
    RunningModel(this).run(*this, who, code);
  }

  /// The same for a device's driver, which may call only the functions that change nothing.
  template <class Code>
  void enter_driver(const std::string& who, Code code) {
    const auto outer = std::exchange(phase_, SmiPhase::driving);
    try {
      enter(who, code);
    } catch (...) {
      phase_ = outer;
      throw;
    }
    phase_ = outer;
  }

  /// Keeps the exception that is being handled until the model returns. The first one counts.
  void hold_exception() noexcept override;
  [[noreturn]] void throw_failure(const std::string& who) override;

  /// Counts and logs a refused call, and returns `error`. The texts last as long as the run.
  SMIError refuse(SMIError error, std::string_view function, std::string_view cause,
                  SmiBytes bytes = {}) noexcept;

  [[nodiscard]] SmiPhase phase() const noexcept { return failure_ ? SmiPhase::failing : phase_; }
  [[nodiscard]] std::string_view last_refusal() const noexcept { return last_refusal_.view(); }
  [[nodiscard]] Simulation& simulation() const noexcept { return *simulation_; }
  [[nodiscard]] Resources& resources() noexcept { return resources_; }

 private:
  Result<> configure(Simulation& simulation, Ports& ports) override;
  Result<> power_on(SimTime start_time) override;
  Result<> init();
  Result<> share_code();
  void read_outputs() noexcept;
  void run_teardown_hooks(SmiPhase phase);

  std::unique_ptr<SmiCode> code_;  ///< First, since the rest may point into it.
  std::exception_ptr failure_;
  Simulation* simulation_ = nullptr;
  SmiPhase phase_ = SmiPhase::opening;
  Resources resources_;
  FixedText last_refusal_;

  std::optional<std::list<SmiEquipment*>::iterator> place_among_instances_;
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
std::unique_ptr<ModelAdapter> read_smi_equipment(const std::string& id, Mapping& entry,
                                                 const LabelSource& labels);

}  // namespace orrery
