#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "orrery/fmi/fmu_library.hpp"
#include "orrery/fmi/fmu_log.hpp"

namespace orrery {

/// One instance of a co-simulation FMU, with the two standards' differences hidden.
///
/// A call that the FMU does not carry out throws an Interruption, with the FMU's explanation. From
/// then on the FMU gets only the calls that the standard still allows.
class FmuInstance {
 public:
  /// The function that gets, or sets, values of one type.
  struct Accessor {
    std::string name;
    void* function = nullptr;
  };

  /// `name` lasts as long as the run.
  FmuInstance(std::unique_ptr<FmuLibrary> library, const ModelDescription& model,
              const std::string& name, Notices& notices);
  FmuInstance(const FmuInstance&) = delete;
  FmuInstance& operator=(const FmuInstance&) = delete;
  ~FmuInstance();

  [[nodiscard]] bool is_fmi3() const { return is_fmi3_; }

  // In the order of an instance's life.
  void log_only(const std::vector<std::string>& categories);
  void enter_configuration();
  void exit_configuration();
  void enter_initialisation(double start_time);
  void exit_initialisation();
  /// False if the FMU asks for the run to end. Its values can still be got.
  [[nodiscard]] bool step(double time, double length) {
    return is_fmi3_ ? step_fmi3(time, length) : step_fmi2(time, length);
  }
  void terminate();

  [[nodiscard]] Accessor getter(FmiType type) const { return accessor("Get", type); }
  [[nodiscard]] Accessor setter(FmiType type) const { return accessor("Set", type); }

  /// `T` is the accessor's C type, and const for a setter.
  template <class T>
  void access(const Accessor& accessor, std::span<const std::uint32_t> references,
              std::span<T> values) {
    using Fmi3 = fmi3Status (*)(void*, const std::uint32_t*, std::size_t, T*, std::size_t);
    using Fmi2 = fmi2Status (*)(void*, const std::uint32_t*, std::size_t, T*);
    if (is_fmi3_) {
      check(accessor.name,
            reinterpret_cast<Fmi3>(accessor.function)(
                instance_, references.data(), references.size(), values.data(), values.size()));
    } else {
      check(accessor.name, reinterpret_cast<Fmi2>(accessor.function)(
                               instance_, references.data(), references.size(), values.data()));
    }
  }

  // For an FMU that says it can.
  [[nodiscard]] std::vector<std::byte> save();
  void restore(std::span<const std::byte> saved);

 private:
  enum class Phase : std::uint8_t { starting, stepping, ended, corrupt };

  [[nodiscard]] void* require(const std::string& function) const;
  [[nodiscard]] Accessor accessor(std::string_view verb, FmiType type) const;

  template <class Function, class... Arguments>
  void call(const char* function, Arguments... arguments);

  /// The two standards number their statuses alike.
  void check(std::string_view function, int status) {
    if (status != fmi3OK) [[unlikely]] {
      handle(function, status);
    }
  }
  void handle(std::string_view function, int status);
  [[noreturn]] void fail(std::string_view function, std::string_view deed);

  bool step_fmi3(double time, double length);
  bool step_fmi2(double time, double length);

  std::unique_ptr<FmuLibrary> library_;
  bool is_fmi3_;
  bool never_goes_back_;
  Phase phase_ = Phase::starting;
  void* instance_ = nullptr;
  void* do_step_;
  std::string_view name_;
  Notices& notices_;

  // An FMU may keep pointers to these.
  std::string token_;
  std::string resources_;
  fmi2CallbackFunctions callbacks_{};
  FmuLog log_;
};

}  // namespace orrery
