#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

// The numbers and texts of binary formats. They are little-endian unless an order is named.
namespace orrery {

static_assert(std::endian::native == std::endian::little);

/// A number as it lies in that order, or the other way round.
template <std::endian Order, class T>
constexpr T in_byte_order(T number) noexcept {
  static_assert(std::is_trivially_copyable_v<T>);
  if constexpr (Order == std::endian::native) {
    return number;
  } else {
    static_assert(std::unsigned_integral<T>);
    return static_cast<T>(__builtin_bswap64(number) >> (64 - 8 * sizeof number));
  }
}

/// The number at an offset of a string_view or a span of bytes. Zero if it is not wholly there.
template <class T, std::endian Order = std::endian::little>
T load(const auto& bytes, std::size_t offset) noexcept {
  static_assert(sizeof bytes[0] == 1 && !std::same_as<T, bool>);
  T number{};
  if (offset <= bytes.size() && sizeof number <= bytes.size() - offset) {
    std::memcpy(&number, bytes.data() + offset, sizeof number);
  }
  return in_byte_order<Order>(number);
}

/// There is room for it.
template <std::endian Order = std::endian::little>
void store(void* place, auto number) noexcept {
  number = in_byte_order<Order>(number);
  std::memcpy(place, &number, sizeof number);
}

template <class T>
requires std::is_arithmetic_v<T> || std::is_enum_v<T>
void append_number(std::string& bytes, T number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

/// Its length, which fits in a `Length`, and then the text.
template <std::unsigned_integral Length = std::uint32_t>
void append_text(std::string& bytes, std::string_view text) {
  append_number(bytes, static_cast<Length>(text.size()));
  bytes.append(text);
}

/// Takes one field after another from a string_view or a span of bytes. Once it has failed it gives
/// zeros and empty texts, so one look at failed() or fitted() checks a whole record.
template <class Bytes = std::string_view, std::endian Order = std::endian::little>
class ByteReader {
 public:
  explicit ByteReader(std::type_identity_t<Bytes> bytes = {}) noexcept : rest_(bytes) {}

  Bytes take_bytes(std::size_t size) noexcept {
    if (!require(size <= rest_.size())) {
      return rest_;
    }
    const Bytes taken(rest_.data(), size);
    rest_ = Bytes(rest_.data() + size, rest_.size() - size);
    return taken;
  }

  template <class T>
  T take() noexcept {
    return load<T, Order>(take_bytes(sizeof(T)), 0);
  }

  /// For an enumeration that may index a table, or a count. Fails unless it is from zero to `last`.
  template <class T>
  T take_up_to(T last) noexcept {
    const auto number = take<T>();
    return require(T{} <= number && number <= last) ? number : T{};
  }

  /// What append_text() wrote.
  template <std::unsigned_integral Length = std::uint32_t>
  std::string_view take_text() noexcept {
    const auto text = take_bytes(take<Length>());
    return {reinterpret_cast<const char*>(text.data()), text.size()};
  }

  /// Fails unless the condition holds, and returns it.
  bool require(bool condition) noexcept {
    if (!condition) {
      failed_ = true;
      rest_ = Bytes(rest_.data(), std::size_t{0});
    }
    return condition;
  }

  [[nodiscard]] Bytes rest() const noexcept { return rest_; }
  [[nodiscard]] bool is_at_end() const noexcept { return rest_.empty(); }
  [[nodiscard]] bool failed() const noexcept { return failed_; }

  /// Whether the fields that were taken are exactly those that were there.
  [[nodiscard]] bool fitted() const noexcept { return !failed_ && rest_.empty(); }

 private:
  Bytes rest_;
  bool failed_ = false;
};

}  // namespace orrery
