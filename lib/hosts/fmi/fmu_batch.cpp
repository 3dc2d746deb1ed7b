#include "orrery/fmi/fmu_batch.hpp"

#include <algorithm>
#include <limits>
#include <type_traits>
#include <utility>

#include <fmt/core.h>

#include "orrery/sim/guarded.hpp"

namespace orrery {
namespace {

constexpr WarningKind fmu_value_cut{
    "fmu_value_cut", [](std::string_view id, const Evidence& evidence) {
      return fmt::format("{} gave {}; the port holds the nearest that it can", id,
                         evidence.words[0]);
    }};

/// A variable's type as the FMU has it, and as its port does.
template <class InFmu, class InPort>
struct Crossing {
  using C = InFmu;
  using Port = InPort;
  using Loaded = std::conditional_t<std::same_as<Port, FixedText>, std::string, Port>;

  static constexpr bool is_text = std::same_as<Port, FixedText>;

  static C number_to_fmu(Port value) noexcept {
    if constexpr (std::same_as<Port, std::int64_t>) {
      if (!std::in_range<C>(value)) {
        return value < 0 ? std::numeric_limits<C>::min() : std::numeric_limits<C>::max();
      }
    }
    return static_cast<C>(value);
  }

  /// A text is good only until the next call on the FMU.
  static auto from_fmu(C value) noexcept {
    if constexpr (is_text) {
      return std::string_view(value == nullptr ? "" : value);
    } else if constexpr (std::same_as<C, std::uint64_t>) {
      return static_cast<Port>(std::min<C>(value, std::numeric_limits<Port>::max()));
    } else {
      return static_cast<Port>(value);
    }
  }

  /// What a port would lose of `value`, in words.
  static std::string_view excess(C value) noexcept {
    if constexpr (is_text) {
      return from_fmu(value).size() > FixedText::capacity ? "a text of more than 255 bytes" : "";
    } else if constexpr (std::same_as<C, std::uint64_t>) {
      return std::in_range<Port>(value) ? "" : "a UInt64 of 2^63 or more";
    } else {
      return {};
    }
  }
};

template <class Visit>
auto with_crossing(const FmuInstance& instance, FmiType type, Visit visit) {
  switch (type) {
    case FmiType::float32:
      return visit(Crossing<float, double>());
    case FmiType::float64:
      return visit(Crossing<double, double>());
    case FmiType::int8:
      return visit(Crossing<std::int8_t, std::int64_t>());
    case FmiType::uint8:
      return visit(Crossing<std::uint8_t, std::int64_t>());
    case FmiType::int16:
      return visit(Crossing<std::int16_t, std::int64_t>());
    case FmiType::uint16:
      return visit(Crossing<std::uint16_t, std::int64_t>());
    case FmiType::int32:
      return visit(Crossing<std::int32_t, std::int64_t>());
    case FmiType::uint32:
      return visit(Crossing<std::uint32_t, std::int64_t>());
    case FmiType::int64:
      return visit(Crossing<std::int64_t, std::int64_t>());
    case FmiType::uint64:
      return visit(Crossing<std::uint64_t, std::int64_t>());
    case FmiType::boolean:
      return instance.is_fmi3() ? visit(Crossing<bool, bool>())
                                : visit(Crossing<fmi2Boolean, bool>());
    default:
      return visit(Crossing<const char*, FixedText>());
  }
}

/// Room for values as C has them, which a vector of bool would not be.
template <class T>
class CArray {
 public:
  explicit CArray(std::size_t size) : values_(std::make_unique<T[]>(size)), size_(size) {}

  T& operator[](std::size_t index) noexcept { return values_[index]; }
  [[nodiscard]] std::span<T> writable() noexcept { return {values_.get(), size_}; }
  [[nodiscard]] std::span<const T> readable() const noexcept { return {values_.get(), size_}; }

 private:
  std::unique_ptr<T[]> values_;
  std::size_t size_;
};

/// Texts stay in `values`.
template <class Types>
CArray<typename Types::C> to_fmu(std::span<const FmiValue> values, std::size_t size) {
  CArray<typename Types::C> converted(size);
  for (std::size_t index = 0; index < values.size(); ++index) {
    const auto& value = std::get<typename Types::Loaded>(values[index]);
    if constexpr (Types::is_text) {
      converted[index] = value.c_str();
    } else {
      converted[index] = Types::number_to_fmu(value);
    }
  }
  return converted;
}

template <class Types>
class SendingBatch final : public FmuBatch {
 public:
  SendingBatch(FmuInstance& instance, FmiType type, Members members)
      : instance_(instance),
        setter_(instance.setter(type)),
        members_(std::move(members)),
        values_(members_.ports.size()),
        texts_(Types::is_text ? members_.ports.size() : 0) {}

  void carry(Equipment& equipment) override {
    for (std::size_t index = 0; index < members_.ports.size(); ++index) {
      const auto value = equipment.read(InPort<typename Types::Port>{members_.ports[index]});
      if constexpr (Types::is_text) {
        auto& text = texts_[index];
        text[value.view().copy(text.data(), FixedText::capacity)] = '\0';
        values_[index] = text.data();
      } else {
        values_[index] = Types::number_to_fmu(value);
      }
    }
    instance_.access(setter_, members_.references, values_.readable());
  }

 private:
  FmuInstance& instance_;
  FmuInstance::Accessor setter_;
  Members members_;
  CArray<typename Types::C> values_;
  std::vector<std::array<char, FixedText::capacity + 1>> texts_;
};

template <class Types>
class ReceivingBatch final : public FmuBatch {
 public:
  ReceivingBatch(FmuInstance& instance, FmiType type, Members members, const NarrowPorts& narrow)
      : instance_(instance),
        getter_(instance.getter(type)),
        members_(std::move(members)),
        values_(members_.ports.size()),
        narrow_(narrow) {}

  void carry(Equipment& equipment) override {
    using Port = typename Types::Port;
    instance_.access(getter_, members_.references, values_.writable());
    for (std::size_t index = 0; index < members_.ports.size(); ++index) {
      equipment.write(OutPort<Port>{members_.ports[index]}, Port(Types::from_fmu(values_[index])));
      if (const auto excess = Types::excess(values_[index]); !excess.empty()) {
        narrow_.report(equipment, members_.ports[index], excess);
      }
    }
  }

 private:
  FmuInstance& instance_;
  FmuInstance::Accessor getter_;
  Members members_;
  CArray<typename Types::C> values_;
  const NarrowPorts& narrow_;
};

}  // namespace

void NarrowPorts::report(const Equipment& equipment, std::uint32_t offset,
                         std::string_view excess) const {
  if (std::ranges::binary_search(wired_, offset)) {
    throw Interruption(
        fmt::format("it gave {} for {}, which its wire cannot carry; remove the wire, or have the "
                    "FMU give less",
                    excess, names_.at(offset)));
  }
  notices_.warn(fmu_value_cut, equipment.model_id(), {.words = {excess}});
}

std::unique_ptr<FmuBatch> FmuBatch::sending(FmuInstance& instance, FmiType type, Members members) {
  return with_crossing(instance, type, [&]<class Types>(Types) -> std::unique_ptr<FmuBatch> {
    return std::make_unique<SendingBatch<Types>>(instance, type, std::move(members));
  });
}

std::unique_ptr<FmuBatch> FmuBatch::receiving(FmuInstance& instance, FmiType type, Members members,
                                              const NarrowPorts& narrow) {
  return with_crossing(instance, type, [&]<class Types>(Types) -> std::unique_ptr<FmuBatch> {
    return std::make_unique<ReceivingBatch<Types>>(instance, type, std::move(members), narrow);
  });
}

void set_variable(FmuInstance& instance, const FmiVariable& variable,
                  std::span<const FmiValue> values) {
  with_crossing(instance, variable.type, [&]<class Types>(Types) {
    const auto converted = to_fmu<Types>(values, values.size());
    instance.access(instance.setter(variable.type), {&variable.reference, 1}, converted.readable());
  });
}

std::vector<FmiValue> get_variable(FmuInstance& instance, const FmiVariable& variable,
                                   std::size_t count, std::span<const FmiValue> expected) {
  std::vector<FmiValue> values;
  with_crossing(instance, variable.type, [&]<class Types>(Types) {
    auto got = to_fmu<Types>(expected, count);
    instance.access(instance.getter(variable.type), {&variable.reference, 1}, got.writable());
    for (const auto value : got.readable()) {
      values.emplace_back(typename Types::Loaded(Types::from_fmu(value)));
    }
  });
  return values;
}

}  // namespace orrery
