#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "orrery/data/port.hpp"

namespace orrery {

/// How a model keeps a value in its own memory.
enum class Storage : std::uint8_t {
  float64,
  int64,
  words,  ///< Several of those two, side by side.
  float32,
  int32,
  int16,
  int8,
  uint32,
  uint16,
  uint8,
  boolean,      ///< One byte.
  text,         ///< Ended by a zero.
  padded_text,  ///< Filled up with spaces.
};

/// A model's own variable, which stands behind a port. It may be a member of a packed structure.
struct Variable {
  /// A number or a truth value.
  Variable(void* its_address, Storage its_storage, std::uint32_t port_offset = 0);

  /// Takes its value from the port.
  void store(const Word* ports) const noexcept {
    if (storage <= Storage::int64) [[likely]] {
      std::memcpy(address, ports + offset, sizeof(Word));
    } else {
      store_converted(ports + offset);
    }
  }

  /// Gives its value to the port. False if it is a text that had to be cut.
  bool load(Word* ports) const noexcept {
    if (storage <= Storage::int64) [[likely]] {
      std::memcpy(ports + offset, address, sizeof(Word));
      return true;
    }
    return load_converted(ports + offset);
  }

  [[nodiscard]] bool is_text() const noexcept { return storage >= Storage::text; }

  /// The type and the limits of a port that holds what the variable does.
  [[nodiscard]] PortDefinition port() const;

  std::byte* address;
  std::uint32_t offset;     ///< Of its port's first word.
  std::uint32_t size : 24;  ///< In bytes. For a text, it is set afterwards.
  Storage storage : 8;

 private:
  void store_converted(const Word* port) const noexcept;
  bool load_converted(Word* port) const noexcept;
};

}  // namespace orrery
