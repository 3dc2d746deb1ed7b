#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "orrery/core/bytes.hpp"
#include "orrery/core/time.hpp"
#include "orrery/data/value.hpp"

// The fields of an input's record, each of which begins with its type. docs/replay.md defines them.
namespace orrery {

enum class InputTag : char { real = 'f', integer = 'i', boolean = 'b', text = 't', end = '.' };

/// All the remaining fields of a record.
template <class T>
struct Tail {
  std::span<const T> items{};
  std::shared_ptr<std::vector<T>> storage{};  ///< Of one that has been read.
};

/// Writes fields to anything that can `append` a string_view. It allocates only if that does.
template <class Sink>
class FieldEncoder {
 public:
  explicit FieldEncoder(Sink& sink) : sink_(sink) {}

  void operator()(const auto&... fields) { (put(fields), ...); }

  void end() {
    constexpr auto tag = static_cast<char>(InputTag::end);
    sink_.append(std::string_view(&tag, 1));
  }

 private:
  void put_tagged(InputTag tag, auto number) {
    std::array<char, 1 + sizeof number> bytes{static_cast<char>(tag)};
    store(&bytes[1], number);
    sink_.append(std::string_view(bytes.data(), bytes.size()));
  }

  template <class T>
  void put(const std::optional<T>& field) {
    field ? put(*field) : put(false);
  }

  template <class T>
  void put(const Tail<T>& tail) {
    for (const auto& item : tail.items) {
      put(item);
    }
  }

  template <class T>
  void put(const T& field) {
    if constexpr (std::is_same_v<T, Value>) {
      std::visit([this](const auto& value) { this->put(value); }, field);
    } else if constexpr (std::is_same_v<T, FixedText>) {
      put(field.view());
    } else if constexpr (std::is_same_v<T, SimTime>) {
      put(field.time_since_epoch());
    } else if constexpr (std::is_same_v<T, Duration>) {
      put(field.count());
    } else if constexpr (std::is_same_v<T, bool>) {
      put_tagged(InputTag::boolean, static_cast<std::uint8_t>(field));
    } else if constexpr (std::is_same_v<T, double>) {
      put_tagged(InputTag::real, field);
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      put_tagged(InputTag::integer, static_cast<std::int64_t>(field));
    } else {
      const std::string_view text = field;
      put_tagged(InputTag::text, static_cast<std::uint32_t>(text.size()));
      sink_.append(text);
    }
  }

  Sink& sink_;
};

/// Reads the fields of one record. A field that is missing or of another type is left as it was, so
/// a record can gain fields at its end. Texts point into the bytes.
class FieldDecoder {
 public:
  explicit FieldDecoder(std::string_view bytes) : bytes_(bytes) {}

  /// Whether all of them were there.
  bool operator()(auto&... fields) {
    bool is_whole = true;
    ((is_whole = take(fields) && is_whole), ...);
    return is_whole;
  }

  /// Passes over the other fields, and counts them.
  std::size_t skip_to_end() {
    std::size_t count = 0;
    for (; has_more(); ++count) {
      next();
    }
    return count;
  }

  [[nodiscard]] bool has_more() const {
    return !rest().empty() && rest().front() != static_cast<char>(InputTag::end);
  }

  /// Empty once a field has been damaged.
  [[nodiscard]] std::string_view rest() const { return bytes_.rest(); }

 private:
  using Field = std::variant<double, std::int64_t, bool, std::string_view>;

  Field next() {
    switch (bytes_.take<InputTag>()) {
      case InputTag::real:
        return bytes_.take<double>();
      case InputTag::integer:
        return bytes_.take<std::int64_t>();
      case InputTag::boolean:
        return bytes_.take<std::uint8_t>() != 0;
      case InputTag::text:
        return bytes_.take_text();
      default:
        return bytes_.require(false);
    }
  }

  template <class T>
  bool take(std::optional<T>& field) {
    T value{};
    field = take(value) ? std::optional(value) : std::nullopt;
    return true;
  }

  template <class T>
  bool take(Tail<T>& tail) {
    tail.storage = std::make_shared<std::vector<T>>();
    tail.storage->reserve(FieldDecoder(*this).skip_to_end());
    while (has_more()) {
      take(tail.storage->emplace_back());
    }
    tail.items = *tail.storage;
    return true;
  }

  template <class T>
  bool take(T& field) {
    return has_more() && std::visit([&](auto stored) { return assign(field, stored); }, next());
  }

  template <class T, class Stored>
  static bool assign(T& field, Stored stored) {
    constexpr bool is_count = std::is_same_v<Stored, std::int64_t>;
    if constexpr (std::is_same_v<T, Value> && std::is_same_v<Stored, std::string_view>) {
      field = FixedText(stored);
    } else if constexpr (std::is_same_v<T, Value> || std::is_same_v<T, Stored>) {
      field = stored;
    } else if constexpr (is_count && (std::is_same_v<T, SimTime> || std::is_same_v<T, Duration>)) {
      field = T(Duration(stored));
    } else if constexpr (is_count && (std::is_enum_v<T> || std::is_same_v<T, std::uint64_t>)) {
      field = static_cast<T>(stored);
    } else {
      return false;
    }
    return true;
  }

  ByteReader<> bytes_;
};

}  // namespace orrery
