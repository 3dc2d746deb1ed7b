#include "orrery/fmi/fmu_instance.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include <fmt/core.h>

#include "orrery/core/handle.hpp"
#include "orrery/core/text.hpp"
#include "orrery/sim/guarded.hpp"
#include "orrery/sim/simulation.hpp"

// Names a function once, for both its declared type and its symbol.
#define FMI_CALL(function, ...) call<decltype(function)>(#function __VA_OPT__(, ) __VA_ARGS__)
#define FMI_FIND(function) (reinterpret_cast<decltype(function)*>(require(#function)))

namespace orrery {
namespace {

constexpr WarningKind fmu_warning{
    "fmu_warning", [](std::string_view id, const Evidence& /*unused*/) {
      return fmt::format("{} answered a call with a warning; see what it logged", id);
    }};

/// A state is set only as a run begins, in a new instance. Given false, FMUs keep or redo steps.
constexpr bool never_goes_back = true;

/// A factor such as 1e-6 has no exact double, so the product is rounded to what was meant.
double nanoseconds_in(double seconds) {
  const double whole = std::round(seconds * 1e9);
  return std::abs(whole - seconds * 1e9) < 1e-12 * whole ? whole : seconds * 1e9;
}

std::string file_uri(const std::filesystem::path& path) {
  constexpr std::string_view unreserved =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~/";
  std::string uri = "file://";
  for (const char letter : path.string()) {
    uri += unreserved.find(letter) != std::string_view::npos
               ? std::string(1, letter)
               : fmt::format("%{:02X}", static_cast<unsigned char>(letter));
  }
  return uri;
}

}  // namespace

template <class Function, class... Arguments>
void FmuInstance::call(const char* function, Arguments... arguments) {
  check(function, reinterpret_cast<Function*>(require(function))(instance_, arguments...));
}

FmuInstance::FmuInstance(std::unique_ptr<FmuLibrary> library, const ModelDescription& model,
                         const std::string& name, const std::vector<std::string>& log,
                         Notices& notices)
    : is_fmi3_(model.is_fmi3()),
      nanoseconds_in_unit_(nanoseconds_in(model.time_unit.value_or(1))),
      log_(notices, name, model, !log.empty()),
      library_(std::move(library)),
      name_(name),
      notices_(notices),
      token_(model.token) {
  do_step_ = require(is_fmi3_ ? "fmi3DoStep" : "fmi2DoStep");
  constexpr bool visible = false;
  constexpr bool logging_on = true;  // Otherwise an FMU may not explain its errors.
  if (is_fmi3_) {
    constexpr bool uses_event_mode = false;
    constexpr bool allows_early_return = false;
    resources_ = library_->resources().string() + '/';
    std::error_code ignored;
    const auto* resources =
        is_directory(library_->resources(), ignored) ? resources_.c_str() : nullptr;
    instance_ = FMI_FIND(fmi3InstantiateCoSimulation)(
        name.c_str(), token_.c_str(), resources, visible, logging_on, uses_event_mode,
        allows_early_return, nullptr, 0, &log_, FmuLog::from_fmi3, nullptr);
  } else {
    resources_ = file_uri(library_->resources());
    callbacks_ = {FmuLog::from_fmi2, std::calloc, std::free, nullptr, &log_};
    instance_ = FMI_FIND(fmi2Instantiate)(name.c_str(), fmi2CoSimulation, token_.c_str(),
                                          resources_.c_str(), &callbacks_, visible, logging_on);
  }
  if (instance_ == nullptr) {
    fail(is_fmi3_ ? "fmi3InstantiateCoSimulation" : "fmi2Instantiate",
         model.needs_its_tool ? "gave no instance (it declares needsExecutionTool, so check that "
                                "its tool is installed and licensed)"
                              : "gave no instance");
  }
  log_.forget();
}

FmuInstance::~FmuInstance() {
  try {
    terminate();
  } catch (const Interruption&) {
    // The run never began, and the FMU's message is in the log.
  }
  if (phase_ == Phase::corrupt) {
    library_->abandon();
  } else if (is_fmi3_) {
    FMI_FIND(fmi3FreeInstance)(instance_);
  } else {
    FMI_FIND(fmi2FreeInstance)(instance_);
  }
  library_.reset();  // Its static destructors may still log.
}

void FmuInstance::choose_log(const ModelDescription& model, std::vector<std::string> categories) {
  const auto declares = [&](std::string_view category) {
    return std::ranges::count(model.log_categories, category) > 0;
  };
  const auto is_of_chatter = [](const std::string& category) {
    return !category.starts_with("logStatus") && category != log_all;
  };
  // What is turned off costs the FMU no formatting. But an FMU may log its errors under any
  // category if it declares none for them, and PythonFMU, which declares only those, uses none. For
  // such FMUs all stay on, and FmuLog drops the rest.
  const bool can_choose =
      declares("logStatusWarning") && declares("logStatusError") &&
      std::ranges::any_of(model.log_categories, is_of_chatter) &&
      library_->find(is_fmi3_ ? "fmi3SetDebugLogging" : "fmi2SetDebugLogging").has_value();
  if (categories.empty() ? !can_choose : std::ranges::count(categories, log_all) > 0) {
    return;
  }
  for (const auto* category :
       {"logStatusWarning", "logStatusDiscard", "logStatusError", "logStatusFatal"}) {
    if (declares(category) && std::ranges::count(categories, category) == 0) {
      categories.emplace_back(category);
    }
  }
  std::vector<const char*> names;
  names.reserve(categories.size());
  for (const auto& category : categories) {
    names.push_back(category.c_str());
  }
  const auto set = [&](bool on, std::size_t count, const char* const* list) {
    is_fmi3_ ? FMI_CALL(fmi3SetDebugLogging, on, count, list)
             : FMI_CALL(fmi2SetDebugLogging, on, count, list);
  };
  set(false, 0, nullptr);
  set(true, names.size(), names.data());
}

void FmuInstance::enter_configuration() {
  FMI_CALL(fmi3EnterConfigurationMode);
}

void FmuInstance::exit_configuration() {
  FMI_CALL(fmi3ExitConfigurationMode);
}

// An FMU has to refuse a step that ends after its stop time. The last step passes a stop time that
// is no multiple of the period, and the sum that the FMU makes may be rounded up.
std::optional<double> FmuInstance::end_of_last_step(const Experiment& experiment) const {
  const auto& [start, stop, period, tolerance] = experiment;
  const SimulationSettings steps{.dt = period, .start_time = start, .stop_time = stop};
  const auto last = std::max(steps.last_tick_time(), start);
  if (stop == never || after(last, period) == never) {
    return std::nullopt;
  }
  return std::max(in_its_unit(last.time_since_epoch() + period),
                  in_its_unit(last.time_since_epoch()) + in_its_unit(period));
}

void FmuInstance::enter_initialisation(const Experiment& experiment) {
  const auto& tolerance = experiment.tolerance;
  const auto start = in_its_unit(experiment.start_time.time_since_epoch());
  const auto stop = end_of_last_step(experiment);
  if (is_fmi3_) {
    FMI_CALL(fmi3EnterInitializationMode, tolerance.has_value(), tolerance.value_or(0), start,
             stop.has_value(), stop.value_or(0));
  } else {
    FMI_CALL(fmi2SetupExperiment, tolerance.has_value(), tolerance.value_or(0), start,
             stop.has_value(), stop.value_or(0));
    FMI_CALL(fmi2EnterInitializationMode);
  }
}

void FmuInstance::exit_initialisation() {
  is_fmi3_ ? FMI_CALL(fmi3ExitInitializationMode) : FMI_CALL(fmi2ExitInitializationMode);
  phase_ = Phase::stepping;
}

bool FmuInstance::step_fmi3(double time, double length) {
  bool needs_event_mode = false;
  bool ends = false;
  bool returned_early = false;
  double time_reached = 0;
  const auto status = reinterpret_cast<decltype(&fmi3DoStep)>(do_step_)(
      instance_, time, length, never_goes_back, &needs_event_mode, &ends, &returned_early,
      &time_reached);
  if (status <= fmi3Warning && returned_early && !ends) [[unlikely]] {
    fail("fmi3DoStep", "returned early, which it was not allowed to");
  }
  check("fmi3DoStep", status);
  return !ends;
}

bool FmuInstance::step_fmi2(double time, double length) {
  const auto status =
      reinterpret_cast<decltype(&fmi2DoStep)>(do_step_)(instance_, time, length, never_goes_back);
  if (status == fmi2Discard) [[unlikely]] {
    const auto ask = reinterpret_cast<decltype(&fmi2GetBooleanStatus)>(
        library_->find("fmi2GetBooleanStatus").value_or(nullptr));
    if (fmi2Boolean ends = 0;
        ask != nullptr && ask(instance_, fmi2Terminated, &ends) <= fmi2Warning && ends != 0) {
      log_.forget();
      return false;
    }
  }
  check("fmi2DoStep", status);
  return true;
}

void FmuInstance::terminate() {
  if (phase_ == Phase::stepping) {
    phase_ = Phase::ended;
    is_fmi3_ ? FMI_CALL(fmi3Terminate) : FMI_CALL(fmi2Terminate);
  }
}

std::vector<std::byte> FmuInstance::save() {
  if (phase_ != Phase::stepping) {
    throw Interruption("it has failed");
  }
  void* state = nullptr;
  std::size_t size = 0;
  std::vector<std::byte> bytes;
  if (is_fmi3_) {
    FMI_CALL(fmi3GetFMUState, &state);
    FMI_CALL(fmi3SerializedFMUStateSize, state, &size);
    bytes.resize(size);
    FMI_CALL(fmi3SerializeFMUState, state, reinterpret_cast<std::uint8_t*>(bytes.data()), size);
    FMI_CALL(fmi3FreeFMUState, &state);
  } else {
    FMI_CALL(fmi2GetFMUstate, &state);
    FMI_CALL(fmi2SerializedFMUstateSize, state, &size);
    bytes.resize(size);
    FMI_CALL(fmi2SerializeFMUstate, state, reinterpret_cast<char*>(bytes.data()), size);
    FMI_CALL(fmi2FreeFMUstate, &state);
  }
  return bytes;
}

void FmuInstance::restore(std::span<const std::byte> saved) {
  if (phase_ != Phase::stepping) {
    throw Interruption("it has failed");
  }
  void* state = nullptr;
  if (is_fmi3_) {
    FMI_CALL(fmi3DeserializeFMUState, reinterpret_cast<const std::uint8_t*>(saved.data()),
             saved.size(), &state);
    FMI_CALL(fmi3SetFMUState, state);
    FMI_CALL(fmi3FreeFMUState, &state);
  } else {
    FMI_CALL(fmi2DeSerializeFMUstate, reinterpret_cast<const char*>(saved.data()), saved.size(),
             &state);
    FMI_CALL(fmi2SetFMUstate, state);
    FMI_CALL(fmi2FreeFMUstate, &state);
  }
}

void* FmuInstance::require(const std::string& function) const {
  const auto found = library_->find(function);
  if (!found) {
    throw Interruption(found.error().message);
  }
  return *found;
}

std::string FmuInstance::accessor_name(FmiType type, bool sets) const {
  auto type_name = fmi_type_names.at(index_of(type));
  if (!is_fmi3_ && type < FmiType::boolean) {
    type_name = type == FmiType::float64 ? "Real" : "Integer";
  }
  return fmt::format("fmi{}{}{}", is_fmi3_ ? 3 : 2, sets ? "Set" : "Get", type_name);
}

FmuInstance::Accessor FmuInstance::accessor(FmiType type, bool sets) const {
  return {require(accessor_name(type, sets)), type, sets};
}

void FmuInstance::handle(const Accessor& accessor, int status) {
  // A warning needs no name, and the run goes on, so it must not allocate one.
  handle(status == fmi3Warning ? "" : accessor_name(accessor.type, accessor.sets), status);
}

void FmuInstance::handle(std::string_view function, int status) {
  switch (status) {
    case fmi3Warning:
      notices_.warn(fmu_warning, name_);
      return;
    case fmi3Discard:
      fail(function, "returned discard");
    case fmi3Error:
      fail(function, "returned error");
    default:
      phase_ = Phase::corrupt;
      fail(function,
           status == fmi3Fatal ? "returned fatal" : fmt::format("returned the status {}", status));
  }
}

void FmuInstance::fail(std::string_view function, std::string_view deed) {
  phase_ = std::max(phase_, Phase::ended);
  const auto explanation = log_.explanation();
  throw Interruption(
      explanation.empty()
          ? fmt::format("{} {}, and the FMU logged nothing in that call", function, deed)
          : fmt::format("{} {}; the FMU's last message was: {}", function, deed, explanation));
}

}  // namespace orrery

#undef FMI_CALL
#undef FMI_FIND
