#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "orrery/core/bytes.hpp"
#include "orrery/data/value.hpp"
#include "orrery/sim/link.hpp"

// The bytes of the peer protocol, as docs/peer-protocol.md lays them down.
namespace orrery::peer {

enum class FrameKind : std::uint8_t { challenge = 1, proof, terms, verdict, tick, resume, goodbye };

inline constexpr std::size_t header_size = 9;
inline constexpr std::size_t max_payload = 1U << 20U;

struct FrameHeader {
  FrameKind kind;
  std::size_t length;  ///< Of the payload.
};

/// Reads the first `header_size` bytes. Nothing if they are not the start of a frame.
std::optional<FrameHeader> read_header(std::string_view bytes) noexcept;

struct Frame {
  FrameKind kind;
  std::string_view payload;
};

/// Nothing unless `bytes` is exactly one frame.
std::optional<Frame> read_frame(std::string_view bytes) noexcept;

/// What a tick frame holds before its values.
struct TickStamp {
  static constexpr std::size_t size = 25;

  std::int64_t tick = 0;  ///< In the sender's own steps.
  SimTime time;
  Duration chain_step{};  ///< The least common multiple of all steps on the sender's side.
  Intent intent = Intent::proceed;

  bool operator==(const TickStamp&) const = default;
};

struct Goodbye {
  SimTime time;
  Ending ending = Ending::completed;
  FixedText reason;
};

/// The most bytes that a value of this type takes in a frame.
constexpr std::size_t max_size_of(ValueType type) noexcept {
  return type == ValueType::text ? 2 + FixedText::capacity : 8;
}

/// Appends one frame to a buffer, and allocates only if that lacks the capacity.
/// The frame is complete once the writer has ended.
class FrameWriter {
 public:
  FrameWriter(std::string& buffer, FrameKind kind);
  FrameWriter(const FrameWriter&) = delete;
  FrameWriter& operator=(const FrameWriter&) = delete;
  ~FrameWriter();

  FrameWriter& bytes(std::string_view content);
  FrameWriter& time(Duration content) { return number(content.count()); }
  FrameWriter& text(std::string_view content);
  FrameWriter& value(const Value& content);
  FrameWriter& stamp(const TickStamp& content);
  FrameWriter& goodbye(const Goodbye& content);

  FrameWriter& choice(auto content) { return number(static_cast<std::uint8_t>(content)); }

  FrameWriter& number(auto content) {
    append_number(buffer_, content);
    return *this;
  }

 private:
  std::string& buffer_;
  std::size_t start_;
};

/// Takes a payload apart.
class PayloadReader : public ByteReader<> {
 public:
  using ByteReader::ByteReader;

  Duration time() noexcept { return Duration(take<std::int64_t>()); }
  std::string_view text() noexcept { return take_text<std::uint16_t>(); }
  Value value(ValueType type) noexcept;
  TickStamp stamp() noexcept;
  Goodbye goodbye() noexcept;

  /// One byte, from zero to `last`.
  template <class Enum>
  Enum choice(Enum last) noexcept {
    return static_cast<Enum>(take_up_to(static_cast<std::uint8_t>(last)));
  }
};

}  // namespace orrery::peer
