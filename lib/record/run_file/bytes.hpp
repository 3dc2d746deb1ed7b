#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

// The fields of a block's records: little-endian integers, and texts that follow their length.
namespace orrery {

static_assert(std::endian::native == std::endian::little);

template <std::integral T>
void put_integer(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

inline void put_text(std::string& bytes, std::string_view text) {
  put_integer(bytes, static_cast<std::uint32_t>(text.size()));
  bytes.append(text);
}

/// Past the end it gives zeros and empty texts, so one look at is_cut() checks a whole record.
class FieldReader {
 public:
  explicit FieldReader(std::string_view bytes) : rest_(bytes) {}

  template <std::integral T>
  T integer() {
    T value{};
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  std::string_view text() { return take(integer<std::uint32_t>()); }

  std::string_view take(std::size_t size) {
    is_cut_ = is_cut_ || size > rest_.size();
    const auto taken = rest_.substr(0, is_cut_ ? 0 : size);
    rest_.remove_prefix(is_cut_ ? rest_.size() : size);
    return taken;
  }

  [[nodiscard]] bool is_at_end() const { return rest_.empty(); }
  [[nodiscard]] bool is_cut() const { return is_cut_; }

 private:
  std::string_view rest_;
  bool is_cut_ = false;
};

}  // namespace orrery
