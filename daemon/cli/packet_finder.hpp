#pragma once

#include "orrery/mission/decoder.hpp"

namespace orrery {

/// Finds the space packets of a file again, after bytes have been lost or added.
class PacketFinder {
 public:
  /// `skip` bytes come before each packet.
  PacketFinder(const mission::Database& database, const mission::Decoder::Options& options,
               std::size_t skip)
      : database_(database), options_(options), skip_(skip) {}

  /// With so many bytes, stray_bytes() has an answer.
  [[nodiscard]] std::size_t window() const {
    return 4 * (skip_ + mission::Database::max_packet_size);
  }

  /// For bytes that begin with a packet that is not whole, and that the database `is_known` to have
  /// or not: how many of them are in truth no packet. Nothing if more have to be read.
  std::optional<std::size_t> stray_bytes(std::string_view bytes, bool is_known, bool has_ended);

  /// Whether the bytes are one packet whose header gives too small a size, as it does before a link
  /// fills that in.
  bool is_one_odd_packet(std::string_view bytes);

 private:
  [[nodiscard]] std::string_view after_skip(std::string_view bytes) const {
    return bytes.substr(std::min(skip_, bytes.size()));
  }

  [[nodiscard]] bool leads_on(std::string_view bytes, int headers, bool has_ended) const;
  bool begins_good_packet(std::string_view bytes, bool has_ended);
  mission::Decoder& trial();

  const mission::Database& database_;
  const mission::Decoder::Options& options_;
  std::size_t skip_;
  std::optional<mission::Decoder> trial_;  ///< It leaves the values of earlier packets alone.
};

}  // namespace orrery
