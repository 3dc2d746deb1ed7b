#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "orrery/fmi/fmu_library.hpp"
#include "orrery/fmi/fmu_log.hpp"
#include "orrery/fmi/fmu_settings.hpp"

namespace orrery {

/// One instance of a co-simulation FMU, with the two standards' differences hidden.
///
/// A call that the FMU does not carry out throws an Interruption, with the FMU's explanation. From
/// then on the FMU gets only the calls that the standard still allows.
class FmuInstance {
 public:
  /// The function that gets, or sets, values of one type.
  struct Accessor {
    void* function;
    FmiType type;
    bool sets;
  };

  /// What the FMU is told of the run.
  struct Experiment {
    SimTime start_time;
    SimTime stop_time;
    Duration period;
    std::optional<double> tolerance;
  };

  /// `name` lasts as long as the run. `log` are the categories besides warnings and errors.
  FmuInstance(std::unique_ptr<FmuLibrary> library, const ModelDescription& model,
              const std::string& name, const std::vector<std::string>& log, Notices& notices);
  FmuInstance(const FmuInstance&) = delete;
  FmuInstance& operator=(const FmuInstance&) = delete;
  ~FmuInstance();

  [[nodiscard]] bool is_fmi3() const { return is_fmi3_; }

  // In the order of an instance's life.
  void choose_log(const ModelDescription& model, std::vector<std::string> categories);
  void enter_configuration();
  void exit_configuration();
  void enter_initialisation(const Experiment& experiment);
  void exit_initialisation();
  /// False if the FMU asks for the run to end. Its values can still be got.
  [[nodiscard]] bool step(SimTime from, Duration period) {
    const auto time = in_its_unit(from.time_since_epoch());
    const auto length = in_its_unit(period);
    return is_fmi3_ ? step_fmi3(time, length) : step_fmi2(time, length);
  }
  void terminate();

  [[nodiscard]] bool has_getter(FmiType type) const {
    return library_->find(accessor_name(type, false)).has_value();
  }
  [[nodiscard]] Accessor getter(FmiType type) const { return accessor(type, false); }
  [[nodiscard]] Accessor setter(FmiType type) const { return accessor(type, true); }

  /// `values` are `count` of the accessor's C type. The accessors differ only in what that pointer
  /// points to, so one call serves for all, though Clang's sanitizer tells them apart.
#if defined(__clang__)
  [[clang::no_sanitize("function")]]
#endif
  void
  access(const Accessor& accessor, std::span<const std::uint32_t> references, void* values,
         std::size_t count) {
    using Fmi3 = fmi3Status (*)(void*, const std::uint32_t*, std::size_t, void*, std::size_t);
    using Fmi2 = fmi2Status (*)(void*, const std::uint32_t*, std::size_t, void*);
    if (is_fmi3_) {
      check(accessor, reinterpret_cast<Fmi3>(accessor.function)(instance_, references.data(),
                                                                references.size(), values, count));
    } else {
      check(accessor, reinterpret_cast<Fmi2>(accessor.function)(instance_, references.data(),
                                                                references.size(), values));
    }
  }

  // For an FMU that says it can.
  [[nodiscard]] std::vector<std::byte> save();
  void restore(std::span<const std::byte> saved);

 private:
  enum class Phase : std::uint8_t { starting, stepping, ended, corrupt };

  [[nodiscard]] void* require(const std::string& function) const;
  [[nodiscard]] std::string accessor_name(FmiType type, bool sets) const;
  [[nodiscard]] Accessor accessor(FmiType type, bool sets) const;

  [[nodiscard]] double in_its_unit(Duration time) const {
    return static_cast<double>(time.count()) / nanoseconds_in_unit_;
  }
  [[nodiscard]] std::optional<double> end_of_last_step(const Experiment& experiment) const;

  template <class Function, class... Arguments>
  void call(const char* function, Arguments... arguments);

  /// The two standards number their statuses alike.
  void check(const auto& function, int status) {
    if (status != fmi3OK) [[unlikely]] {
      handle(function, status);
    }
    log_.forget();
  }
  void handle(const Accessor& accessor, int status);
  void handle(std::string_view function, int status);
  [[noreturn]] void fail(std::string_view function, std::string_view deed);

  bool step_fmi3(double time, double length);
  bool step_fmi2(double time, double length);

  // First what a step touches.
  bool is_fmi3_;
  Phase phase_ = Phase::starting;
  double nanoseconds_in_unit_;  ///< That of its time.
  void* instance_ = nullptr;
  void* do_step_ = nullptr;
  FmuLog log_;

  std::unique_ptr<FmuLibrary> library_;
  std::string_view name_;
  Notices& notices_;

  // An FMU may keep pointers to these, and to the log.
  std::string token_;
  std::string resources_;
  fmi2CallbackFunctions callbacks_{};
};

}  // namespace orrery
