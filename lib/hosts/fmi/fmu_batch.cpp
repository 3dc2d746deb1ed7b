#include "orrery/fmi/fmu_batch.hpp"

#include <algorithm>
#include <limits>
#include <memory>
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

  /// Whether so many values lie in ports that follow each other as they do in a C array.
  static constexpr bool is_like_ports(std::size_t count) {
    return std::same_as<C, Port> && (sizeof(C) == sizeof(Word) || count == 1);
  }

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
  [[nodiscard]] T* data() noexcept { return values_.get(); }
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
  SendingBatch(FmuInstance& instance, FmiType type, const Members& members,
               std::pmr::monotonic_buffer_resource& memory)
      : FmuBatch(instance.setter(type), members,
                 make_array<typename Types::C>(members.ports.size(), memory).data(),
                 Types::is_like_ports(members.ports.size()), memory),
        texts_(Types::is_text ? make_array<Text>(members.ports.size(), memory).data() : nullptr) {}

 private:
  using Text = std::array<char, FixedText::capacity + 1>;

  void convert(Equipment& equipment) override {
    auto* to = static_cast<typename Types::C*>(values());
    for (std::size_t index = 0; const auto port : ports()) {
      const auto value = equipment.read(InPort<typename Types::Port>{port});
      if constexpr (Types::is_text) {
        auto& text = texts_[index];
        text[value.view().copy(text.data(), FixedText::capacity)] = '\0';
        to[index++] = text.data();
      } else {
        to[index++] = Types::number_to_fmu(value);
      }
    }
  }

  Text* texts_;
};

template <class Types>
class ReceivingBatch final : public FmuBatch {
 public:
  ReceivingBatch(FmuInstance& instance, FmiType type, const Members& members,
                 const NarrowPorts& narrow, std::pmr::monotonic_buffer_resource& memory)
      : FmuBatch(instance.getter(type), members,
                 make_array<typename Types::C>(members.ports.size(), memory).data(),
                 Types::is_like_ports(members.ports.size()), memory),
        narrow_(narrow) {}

 private:
  void convert(Equipment& equipment) override {
    using Port = typename Types::Port;
    for (const auto* from = static_cast<typename Types::C*>(values()); const auto port : ports()) {
      const auto value = *from++;
      equipment.write(OutPort<Port>{port}, Port(Types::from_fmu(value)));
      if (const auto excess = Types::excess(value); !excess.empty()) {
        narrow_.report(equipment, port, excess);
      }
    }
  }

  const NarrowPorts& narrow_;
};

template <class Batch, class... Arguments>
FmuBatch* make_batch(std::pmr::monotonic_buffer_resource& memory, Arguments&... arguments) {
  static_assert(std::is_trivially_destructible_v<Batch>);
  return std::pmr::polymorphic_allocator<>(&memory).new_object<Batch>(arguments..., memory);
}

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

FmuBatch::FmuBatch(FmuInstance::Accessor accessor, const Members& members, void* values,
                   bool is_like_its_ports, std::pmr::monotonic_buffer_resource& memory)
    : accessor_(accessor),
      values_(values),
      numbers_(make_array<std::uint32_t>(members.ports.size() + members.references.size(), memory)
                   .data()),
      variables_(static_cast<std::uint32_t>(members.references.size())),
      size_(static_cast<std::uint32_t>(members.ports.size())),
      // The ports ascend.
      is_in_place_(is_like_its_ports && members.ports.back() - members.ports.front() == size_ - 1) {
  std::ranges::copy(members.references, std::ranges::copy(members.ports, numbers_).out);
}

void FmuBatch::bind(Equipment& equipment) {
  if (is_in_place_) {
    values_ = equipment.words_of(accessor_.sets ? PortDirection::in : PortDirection::out,
                                 ports().front());
  }
}

FmuBatch* FmuBatch::sending(FmuInstance& instance, FmiType type, const Members& members,
                            std::pmr::monotonic_buffer_resource& memory) {
  return with_crossing(instance, type, [&]<class Types>(Types) {
    return make_batch<SendingBatch<Types>>(memory, instance, type, members);
  });
}

FmuBatch* FmuBatch::receiving(FmuInstance& instance, FmiType type, const Members& members,
                              const NarrowPorts& narrow,
                              std::pmr::monotonic_buffer_resource& memory) {
  return with_crossing(instance, type, [&]<class Types>(Types) {
    return make_batch<ReceivingBatch<Types>>(memory, instance, type, members, narrow);
  });
}

void set_variable(FmuInstance& instance, const FmiVariable& variable,
                  std::span<const FmiValue> values) {
  with_crossing(instance, variable.type, [&]<class Types>(Types) {
    auto converted = to_fmu<Types>(values, values.size());
    instance.access(instance.setter(variable.type), {&variable.reference, 1}, converted.data(),
                    values.size());
  });
}

std::vector<FmiValue> get_variable(FmuInstance& instance, const FmiVariable& variable,
                                   std::size_t count, std::span<const FmiValue> expected) {
  std::vector<FmiValue> values;
  with_crossing(instance, variable.type, [&]<class Types>(Types) {
    auto got = to_fmu<Types>(expected, count);
    instance.access(instance.getter(variable.type), {&variable.reference, 1}, got.data(), count);
    for (const auto value : got.readable()) {
      values.emplace_back(typename Types::Loaded(Types::from_fmu(value)));
    }
  });
  return values;
}

}  // namespace orrery
