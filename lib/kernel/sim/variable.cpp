#include "orrery/sim/variable.hpp"

#include <algorithm>
#include <limits>
#include <span>

namespace orrery {
namespace {

using VariableBytes = std::span<std::byte>;

/// A C type that stands behind a port of another.
template <class Stored, class Port>
struct NumberStorage {
  static constexpr std::size_t size = sizeof(Stored);

  static bool load(VariableBytes bytes, Word* port) {
    Stored stored{};
    std::memcpy(&stored, bytes.data(), sizeof stored);
    encode(static_cast<Port>(stored), port);
    return true;
  }

  static void store(VariableBytes bytes, const Word* port) {
    const auto stored = static_cast<Stored>(decode<Port>(port));
    std::memcpy(bytes.data(), &stored, sizeof stored);
  }

  static void describe(VariableBytes /*bytes*/, PortDefinition& port) {
    port.type = type_of(Port());
    if constexpr (std::is_same_v<Port, std::int64_t>) {
      port.least = std::int64_t{std::numeric_limits<Stored>::min()};
      port.most = std::int64_t{std::numeric_limits<Stored>::max()};
    }
  }
};

struct WordsStorage : NumberStorage<double, double> {
  static bool load(VariableBytes bytes, Word* port) {
    std::memcpy(port, bytes.data(), bytes.size());
    return true;
  }

  static void store(VariableBytes bytes, const Word* port) {
    std::memcpy(bytes.data(), port, bytes.size());
  }
};

/// Characters, filled up with `Filler`. A C string keeps room for its zero.
template <char Filler>
struct TextStorage {
  static constexpr std::size_t size = 1;

  static std::size_t room(VariableBytes bytes) {
    return std::min(FixedText::capacity, bytes.size() - (Filler == '\0' ? 1 : 0));
  }

  [[gnu::noinline]] static bool load(VariableBytes bytes, Word* port) {
    std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    text = text.substr(0, text.find('\0'));
    text = text.substr(0, text.find_last_not_of(Filler) + 1);
    encode(FixedText(text), port);
    return text.size() <= FixedText::capacity;
  }

  [[gnu::noinline]] static void store(VariableBytes bytes, const Word* port) {
    const auto value = decode<FixedText>(port);
    const auto text = fitted(value.view(), room(bytes));
    std::memset(bytes.data(), Filler, bytes.size());
    std::memcpy(bytes.data(), text.data(), text.size());
  }

  static void describe(VariableBytes bytes, PortDefinition& port) {
    port.type = ValueType::text;
    port.most = static_cast<std::int64_t>(room(bytes));
  }
};

template <class Use>
auto with_storage(Storage storage, Use use) {
  switch (storage) {
    case Storage::float64:
      return use(NumberStorage<double, double>());
    case Storage::int64:
      return use(NumberStorage<std::int64_t, std::int64_t>());
    case Storage::words:
      return use(WordsStorage());
    case Storage::float32:
      return use(NumberStorage<float, double>());
    case Storage::int32:
      return use(NumberStorage<std::int32_t, std::int64_t>());
    case Storage::int16:
      return use(NumberStorage<std::int16_t, std::int64_t>());
    case Storage::int8:
      return use(NumberStorage<std::int8_t, std::int64_t>());
    case Storage::uint32:
      return use(NumberStorage<std::uint32_t, std::int64_t>());
    case Storage::uint16:
      return use(NumberStorage<std::uint16_t, std::int64_t>());
    case Storage::uint8:
      return use(NumberStorage<std::uint8_t, std::int64_t>());
    case Storage::boolean:
      return use(NumberStorage<std::uint8_t, bool>());
    case Storage::text:
      return use(TextStorage<'\0'>());
    case Storage::padded_text:
      break;
  }
  return use(TextStorage<' '>());
}

}  // namespace

Variable::Variable(void* its_address, Storage its_storage, std::uint32_t port_offset)
    : address(static_cast<std::byte*>(its_address)),
      offset(port_offset),
      size(with_storage(its_storage, [](auto kind) -> std::uint8_t { return kind.size; })),
      storage(its_storage) {}

PortDefinition Variable::port() const {
  PortDefinition definition;
  with_storage(storage, [&](auto kind) { kind.describe({address, size}, definition); });
  return definition;
}

void Variable::store_converted(const Word* port) const noexcept {
  with_storage(storage, [&](auto kind) { kind.store({address, size}, port); });
}

bool Variable::load_converted(Word* port) const noexcept {
  return with_storage(storage, [&](auto kind) { return kind.load({address, size}, port); });
}

}  // namespace orrery
