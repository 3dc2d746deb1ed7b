#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "orrery/chapter10/damage.hpp"
#include "orrery/chapter10/packet.hpp"
#include "orrery/core/result.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery::chapter10 {

/// A whole packet, whose checksums are right.
struct Packet {
  Header header;
  std::uint64_t offset = 0;
  std::optional<std::uint64_t> secondary_time{};
  std::string_view data{};
};

/// Finds the packets of a file or a pipe, in constant memory and linear time. After damage it goes
/// on at the next header.
class Scanner {
 public:
  /// A file with no header in this many bytes from its start is no recording.
  static constexpr std::uint64_t max_leading_junk = std::uint64_t{64} << 20U;

  Scanner(Descriptor file, DamageHandler on_damage);

  /// Goes to the first header.
  Result<> begin();

  /// Its data last until the next call. Those of a setup record above max_packet_size are left out.
  std::optional<Packet> next();

  void report(const Damage& damage);

  /// How many have been reported.
  [[nodiscard]] std::uint64_t damages() const noexcept { return damages_; }

 private:
  /// At least `size` bytes from here on, unless the file ends first.
  std::string_view look(std::size_t size);
  void pass(std::size_t size) noexcept;

  /// False at the end of the file, or beyond the offset `limit`.
  bool seek_header(std::uint64_t limit = std::numeric_limits<std::uint64_t>::max());

  /// Each passes over one byte at least.
  tl::expected<Packet, Damage::Kind> take_packet();
  tl::expected<Packet, Damage::Kind> take_long_setup(const Header& header);

  Descriptor file_;
  DamageHandler on_damage_;
  std::vector<char> window_;
  std::size_t first_ = 0;  ///< The bytes in the window that are still to come.
  std::size_t last_ = 0;
  std::uint64_t offset_ = 0;  ///< Of `first_` in the file.
  std::uint64_t summed_in_vain_ = 0;
  std::uint64_t damages_ = 0;
  bool is_exhausted_ = false;
  int read_error_ = 0;
};

}  // namespace orrery::chapter10
