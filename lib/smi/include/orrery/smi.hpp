// The Simulation Model Interface for C++17: smi.h with lambdas, chrono and exceptions.
//
//     struct Wheel {
//       explicit Wheel(const std::string& instance) {
//         smi::out("speed", speed, "rpm");
//         smi::service("step", [this] { speed += 1; }).every(100ms);
//       }
//       double speed = 0;
//     };
//     ORRERY_SMI_MODEL(Wheel)
//
// A refused call throws smi::Error. An exception out of a callback fails the run.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <iterator>
#include <memory>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <orrery/smi.h>

namespace orrery::smi {

using Time = std::chrono::nanoseconds;

inline constexpr std::int32_t for_ever = SMI_FOR_EVER;

class Error : public std::runtime_error {
 public:
  Error(SMIError error, const char* sentence) : std::runtime_error(sentence), code(error) {}

  SMIError code;
};

namespace detail {

template <class Status>
Status checked(Status status) {
  if (status < 0) {
    std::array<char, 256> sentence{};
    SMIGetLastError(sentence.data(), sentence.size());
    throw Error(static_cast<SMIError>(status), sentence.data());
  }
  return status;
}

/// Makes a value last as long as this instance's copy of the library.
template <class T>
T* keep(T value) {
  static std::vector<std::unique_ptr<T>> kept;
  return kept.emplace_back(std::make_unique<T>(std::move(value))).get();
}

template <class Function>
void run(void* function) {
  (*static_cast<Function*>(function))();
}

/// A lambda that never changes, and captures no more than a pointer, as `[this]` does.
template <class Function>
inline constexpr bool fits_in_context =
    sizeof(Function) <= sizeof(void*) && std::is_trivially_copyable_v<Function> &&
    !std::is_copy_assignable_v<Function> && std::is_invocable_v<const Function&, Time, Time>;

/// Memory that is as a static variable's: it starts as zeros, and is still there for the teardown
/// hooks if a constructor throws. Not inlined, or the compiler would drop the zeros as dead.
template <class Model>
[[gnu::noinline]] void* memory_for() {
  struct alignas(Model) Memory {
    std::array<std::byte, sizeof(Model)> bytes;
  };
  return keep(std::make_unique<Memory>())->get();
}

template <class Model>
void make_model(const char* instance) {
  const auto destroy = [](Model* model) { model->~Model(); };
  auto* model = ::new (memory_for<Model>()) Model{std::string(instance)};
  keep(std::unique_ptr<Model, decltype(destroy)>(model, destroy));
}

template <class T>
constexpr SMIType type_of() {
  if constexpr (std::is_enum_v<T>) {
    return type_of<std::underlying_type_t<T>>();
  } else if constexpr (std::is_same_v<T, double>) {
    return SMI_FLOAT64;
  } else if constexpr (std::is_same_v<T, float>) {
    return SMI_FLOAT32;
  } else if constexpr (std::is_same_v<T, bool>) {
    return SMI_BOOL;
  } else if constexpr (std::is_same_v<T, char>) {
    return SMI_TEXT;
  } else {
    static_assert(std::is_integral_v<T> && sizeof(T) <= (std::is_signed_v<T> ? 8 : 4),
                  "no port can hold this type");
    constexpr std::array signed_types{SMI_INT8, SMI_INT16, SMI_INT32, SMI_INT64};
    constexpr std::array unsigned_types{SMI_UINT8, SMI_UINT16, SMI_UINT32};
    constexpr std::size_t width = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
    return std::is_signed_v<T> ? signed_types[width] : unsigned_types[width];
  }
}

template <class T>
void publish(const std::string& name, T& variable, const std::string& unit, SMIAccess access) {
  SMIId id = 0;
  if constexpr (std::is_scalar_v<T>) {
    id = SMIPublishData(name.c_str(), type_of<T>(), &variable, 1, access);
  } else {
    using Element = std::remove_pointer_t<decltype(std::data(variable))>;
    id = SMIPublishData(name.c_str(), type_of<Element>(), std::data(variable), std::size(variable),
                        access);
  }
  checked(SMISetUnit(checked(id), unit.c_str()));
}

template <class Given>
std::optional<Given> start(int (*get)(const char*, Given*), const std::string& name) {
  Given value{};
  return checked(get(name.c_str(), &value)) != 0 ? std::optional(value) : std::nullopt;
}

/// `bytes` is an array, a vector, a string or a span of them.
template <class Bytes>
std::size_t size_of(const Bytes& bytes) {
  static_assert(sizeof *std::data(bytes) == 1);
  static_assert(!std::is_same_v<std::remove_extent_t<Bytes>, char>,
                "a literal's zero would count; give a std::string_view or a std::array");
  return std::size(bytes);
}

}  // namespace detail

// Data: a number, an enumeration, or an array of them that never moves. An array of char is a text.

template <class T>
void in(const std::string& name, T& variable, const std::string& unit = "") {
  detail::publish(name, variable, unit, SMI_IN);
}

template <class T>
void out(const std::string& name, T& variable, const std::string& unit = "") {
  detail::publish(name, variable, unit, SMI_OUT);
}

template <class T>
void state(const std::string& name, T& variable, const std::string& unit = "") {
  detail::publish(name, variable, unit, SMI_STATE);
}

/// A value under `start` in the scenario: a double, std::int64_t, bool, Time or std::string.
template <class T>
std::optional<T> start(const std::string& name) {
  const auto as_wanted = [](auto given) { return given ? std::optional(T(*given)) : std::nullopt; };
  if constexpr (std::is_same_v<T, double>) {
    return detail::start(SMIGetStartReal, name);
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    return detail::start(SMIGetStartInteger, name);
  } else if constexpr (std::is_same_v<T, bool>) {
    return as_wanted(detail::start(SMIGetStartBool, name));
  } else if constexpr (std::is_same_v<T, Time>) {
    return as_wanted(detail::start(SMIGetStartTime, name));
  } else {
    static_assert(std::is_same_v<T, std::string>, "no start parameter has this type");
    return as_wanted(detail::start(SMIGetStartText, name));
  }
}

/// `function(time, dt)` is called at the model's step: after its inputs are written, before its
/// outputs are read. `time` is the tick's, and `dt` the model's period.
template <class Function>
void on_step(Function function) {
  if constexpr (detail::fits_in_context<Function>) {
    // The context is the lambda itself, so a step touches no memory but the model's.
    void* context = nullptr;
    std::memcpy(&context, &function, sizeof function);
    const auto step = [](void* bits, SMITime time, SMITime dt) {
      alignas(void*) std::array<std::byte, sizeof bits> copy{};
      std::memcpy(copy.data(), &bits, sizeof bits);
      (*std::launder(reinterpret_cast<const Function*>(copy.data())))(Time(time), Time(dt));
    };
    detail::checked(SMIOnStep(step, context));
  } else {
    const auto step = [](void* kept, SMITime time, SMITime dt) {
      (*static_cast<Function*>(kept))(Time(time), Time(dt));
    };
    detail::checked(SMIOnStep(step, detail::keep(std::move(function))));
  }
}

/// The model has no static variable that changes, so its instances may share a copy of the library.
inline void declare_reentrant() {
  detail::checked(SMIDeclareReentrant());
}

// Services and events.

struct Event {
  SMIId id = 0;

  void set_cycle(Time cycle) const { detail::checked(SMISetEventCycle(id, cycle.count())); }
  void set_repeats(std::int32_t repeats) const { detail::checked(SMISetEventRepeats(id, repeats)); }
  void set_time(Time time) const { detail::checked(SMISetEventTime(id, time.count())); }
  void cancel() const { detail::checked(SMIExtDeleteEvent(id)); }
};

// NOLINTBEGIN(modernize-use-nodiscard): most events are never changed.
struct Service {
  SMIId id = 0;

  Event every(Time cycle, Time delay = {}, std::int32_t repeats = for_ever) const {
    return {detail::checked(SMIScheduleRepeats(id, cycle.count(), delay.count(), repeats))};
  }
  Event after(Time delay) const {
    return {detail::checked(SMIExtScheduleEvent(id, 0, delay.count()))};
  }
  Event immediately() const { return {detail::checked(SMIScheduleImmediate(id))}; }

  void operator()() const { detail::checked(SMICallService(id)); }
};
// NOLINTEND(modernize-use-nodiscard)

template <class Function>
Service service(const std::string& name, Function function) {
  return {detail::checked(
      SMIPublishService(name.c_str(), detail::run<Function>, detail::keep(std::move(function))))};
}

/// INSTANCE.service, to be called.
inline Service find_service(const std::string& name) {
  return {detail::checked(SMIFindService(name.c_str()))};
}

template <class Function>
void on_teardown(Function function) {
  detail::checked(SMIOnTeardown(detail::run<Function>, detail::keep(std::move(function))));
}

/// Every variable that changes is published, so a checkpoint can save this model.
inline void declare_state_published() {
  detail::checked(SMIDeclareStatePublished());
}

// The run.

inline Time simulation_time() {
  return Time(detail::checked(SMIGetSimulationTime()));
}
inline Time epoch_time() {
  return Time(SMIGetEpochTime());
}
inline Time mission_time() {
  return Time(SMIGetMissionTime());
}
inline Time zulu_time() {
  return Time(SMIGetZuluTime());
}

/// This instance's own seed for its random numbers.
inline std::uint64_t seed() {
  return SMIGetSeed();
}

inline void log(const char* text) {
  SMILog(text);
}
inline void log(const std::string& text) {
  SMILog(text.c_str());
}

inline void finish() {
  detail::checked(SMIFinish());
}

[[noreturn]] inline void fail(const std::string& reason) {
  SMIFail(reason.c_str());
  throw Error(SMI_ERROR_FAILED, reason.c_str());
}

/// Waits for hardware until `poll()` is true. False after the time-out, or if the run is stopped.
template <class Poll>
[[nodiscard]] bool hal_wait(const char* what, Time timeout, Poll poll) {
  const auto ask = [](void* erased) { return (*static_cast<Poll*>(erased))() ? 1 : 0; };
  const int status = SMIHalWait(what, ask, &poll, timeout.count());
  return status != SMI_ERROR_TIMEOUT && status != SMI_ERROR_CANCELLED &&
         detail::checked(status) == 0;
}

// Serial, CAN, SpaceWire and datagram buses.

/// The model's end of a bus.
class Bus {
 public:
  /// It only sends.
  explicit Bus(const std::string& id)
      : id_(detail::checked(SMIBusAttach(id.c_str(), nullptr, nullptr))) {}

  /// `receive(address, bytes)` gets a std::string_view, which lasts until it returns.
  template <class Receive>
  Bus(const std::string& id, Receive receive)
      : id_(detail::checked(SMIBusAttach(
            id.c_str(),
            [](void* kept, std::uint32_t address, const void* bytes, std::size_t size) {
              (*static_cast<Receive*>(kept))(
                  address, std::string_view(static_cast<const char*>(bytes), size));
            },
            detail::keep(std::move(receive))))) {}

  template <class Bytes>
  void send(std::uint32_t address, const Bytes& bytes) const {
    detail::checked(SMIBusSend(id_, address, std::data(bytes), detail::size_of(bytes)));
  }

 private:
  SMIId id_;
};

// Devices that no bus covers.

/// As an SMIDriver. Each may be empty.
struct Driver {
  std::function<int()> open;
  std::function<int()> arm;
  std::function<std::int64_t(std::uint32_t address, void* bytes, std::size_t size)> read;
  std::function<std::int64_t(std::uint32_t address, const void* bytes, std::size_t size)> write;
  std::function<void()> make_safe;
  std::function<void()> close;
};

// NOLINTBEGIN(modernize-use-nodiscard): many devices move all or nothing.
class Device {
 public:
  Device(const std::string& name, Driver driver) {
    const SMIDriver in_c{
        to_c<&Driver::open>(driver.open),           to_c<&Driver::arm>(driver.arm),
        to_c<&Driver::read>(driver.read),           to_c<&Driver::write>(driver.write),
        to_c<&Driver::make_safe>(driver.make_safe), to_c<&Driver::close>(driver.close)};
    id_ = detail::checked(SMIDeclareDevice(name.c_str(), &in_c, detail::keep(std::move(driver))));
  }

  // Each returns how many bytes it has moved.

  template <class Bytes>
  std::size_t read(std::uint32_t address, Bytes&& bytes) const {
    static_assert(sizeof *std::data(bytes) == 1);
    return static_cast<std::size_t>(
        detail::checked(SMIDeviceRead(id_, address, std::data(bytes), std::size(bytes))));
  }

  template <class Bytes>
  std::size_t write(std::uint32_t address, const Bytes& bytes) const {
    return static_cast<std::size_t>(
        detail::checked(SMIDeviceWrite(id_, address, std::data(bytes), detail::size_of(bytes))));
  }

 private:
  template <auto Member, class Returned, class... Arguments>
  static auto to_c(const std::function<Returned(Arguments...)>& given)
      -> Returned (*)(void*, Arguments...) {
    const auto call = [](void* kept, Arguments... arguments) {
      return (static_cast<Driver*>(kept)->*Member)(arguments...);
    };
    return given ? +call : nullptr;
  }

  SMIId id_ = 0;
};
// NOLINTEND(modernize-use-nodiscard)

// The emulated processor.

inline void use_emulator(const std::string& id) {
  detail::checked(SMIUseEmulator(id.c_str()));
}

inline void raise_interrupt(int level) {
  detail::checked(SMIRaiseInterrupt(level));
}

/// `bytes` is an array, a vector or a span of them.
template <class Bytes>
void read_memory(std::uint32_t address, Bytes&& bytes) {
  static_assert(sizeof *std::data(bytes) == 1);
  detail::checked(SMIReadMemory(address, std::data(bytes), std::size(bytes)));
}

template <class Bytes>
void write_memory(std::uint32_t address, const Bytes& bytes) {
  static_assert(sizeof *std::data(bytes) == 1);
  detail::checked(SMIWriteMemory(address, std::data(bytes), std::size(bytes)));
}

/// `read(offset)` gives a register's value, and `write(offset, value)` takes one.
template <class Read, class Write>
void serve_registers(std::uint32_t address, std::uint32_t size, Read read, Write write) {
  using Both = std::pair<Read, Write>;
  detail::checked(SMIServeRegisters(
      address, size,
      [](void* both, std::uint32_t offset) -> std::uint32_t {
        return static_cast<Both*>(both)->first(offset);
      },
      [](void* both, std::uint32_t offset, std::uint32_t value) {
        static_cast<Both*>(both)->second(offset, value);
      },
      detail::keep(Both(std::move(read), std::move(write)))));
}

}  // namespace orrery::smi

/// Defines SMIModelInit, which makes a `Model` from the instance's id. It is destroyed as the
/// library is unloaded, after all teardown hooks.
#define ORRERY_SMI_MODEL(Model)                         \
  int SMIModelInit(const char* instance) {              \
    ::orrery::smi::detail::make_model<Model>(instance); \
    return 0;                                           \
  }
