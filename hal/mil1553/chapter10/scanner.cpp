#include "orrery/chapter10/scanner.hpp"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <unistd.h>

namespace orrery::chapter10 {
namespace {

constexpr auto nowhere = std::string_view::npos;

std::size_t find_header(std::string_view bytes, std::size_t from = 0) {
  auto at = bytes.find(sync_pattern, from);
  while (at != nowhere && !Header::read(bytes.substr(at))) {
    at = bytes.find(sync_pattern, at + 1);
  }
  return at;
}

/// The standard sums words, and a widely used library sums bytes.
bool has_right_secondary_checksum(std::string_view packet) {
  const auto summed = packet.substr(header_size, secondary_header_size - 2);
  const auto stated = load<std::uint16_t>(packet, header_size + summed.size());
  unsigned sum_of_bytes = 0;
  for (const char byte : summed) {
    sum_of_bytes += static_cast<unsigned char>(byte);
  }
  return stated == checksum_of(summed, 2) || stated == sum_of_bytes;
}

bool has_right_checksums(const Header& header, std::string_view packet) {
  const auto width = header.checksum_size();
  const auto trailer = packet.size() - width;
  const auto body = packet.substr(0, trailer).substr(header.data_offset());
  return (!header.has(packet_flag::secondary_header) || has_right_secondary_checksum(packet)) &&
         (width == 0 || checksum_of(body, width) == checksum_of(packet.substr(trailer), width));
}

/// Without a checksum, a packet that lost its end shows by a header within it and none behind it.
bool runs_into_next_packet(std::string_view bytes, std::size_t size) {
  return bytes.size() > size && !Header::read(bytes.substr(size)) &&
         find_header(bytes.substr(0, size + header_size - 1), 1) != nowhere;
}

}  // namespace

// With room for two packets, the window is shifted only after a whole packet's worth of progress.
Scanner::Scanner(Descriptor file, DamageHandler on_damage)
    : file_(std::move(file)),
      on_damage_(std::move(on_damage)),
      window_(2 * (max_packet_size + header_size)) {}

Result<> Scanner::begin() {
  if (!seek_header(max_leading_junk)) {
    if (read_error_ != 0) {
      return failure(std::generic_category().message(read_error_));
    }
    if (offset_ == 0) {
      return failure("it is empty");
    }
    return failure(std::string("it is not an IRIG 106 Chapter 10 recording: there is no packet") +
                   (offset_ > max_leading_junk ? " in its first 64 MiB" : " in it"));
  }
  if (offset_ > 0) {
    report({Damage::Kind::junk, 0, offset_});
  }
  return {};
}

std::optional<Packet> Scanner::next() {
  while (!look(header_size).empty()) {
    const auto start = offset_;
    const auto packet = take_packet();
    if (packet) {
      return *packet;
    }
    const bool goes_on = seek_header();
    const bool was_too_long = goes_on && packet.error() == Damage::Kind::cut;
    report({was_too_long ? Damage::Kind::bad_length : packet.error(), start, offset_ - start});
  }
  if (std::exchange(read_error_, 0) != 0) {
    report({Damage::Kind::unreadable, offset_});
  }
  return std::nullopt;
}

void Scanner::report(const Damage& damage) {
  ++damages_;
  on_damage_(damage);
}

tl::expected<Packet, Damage::Kind> Scanner::take_packet() {
  using enum Damage::Kind;
  const auto refuse = [this](Damage::Kind kind, std::size_t passed = 1) {
    pass(passed);
    return tl::unexpected(kind);
  };
  auto bytes = look(header_size);
  const auto header = Header::read(bytes);
  if (!header) {
    const bool is_start_of_one =
        bytes.size() < header_size && sync_pattern.starts_with(bytes.substr(0, 2));
    return refuse(is_start_of_one ? cut : junk);
  }
  const std::size_t size = header->packet_size;
  if (!header->has_possible_sizes()) {
    return refuse(bad_length);
  }
  if (size > max_packet_size) {
    return take_long_setup(*header);
  }
  bytes = look(size + header_size);
  if (bytes.size() < size) {
    return refuse(cut);
  }
  if (header->checksum_size() == 0 && runs_into_next_packet(bytes, size)) {
    return refuse(bad_length);
  }
  if (!has_right_checksums(*header, bytes.substr(0, size))) {
    // If it lost bytes, whole packets lie within its stated length. But a file of nothing but
    // nested headers must not be summed over and over.
    summed_in_vain_ += size;
    return refuse(bad_checksum, summed_in_vain_ > 4 * (offset_ + window_.size()) ? size : 1);
  }
  Packet packet{*header, offset_, {}, bytes.substr(header->data_offset(), header->data_size)};
  if (header->has(packet_flag::secondary_header)) {
    packet.secondary_time = load<std::uint64_t>(bytes, header_size);
  }
  pass(size);
  return packet;
}

/// It is text, so it ends at the next header, and its length need not be taken on trust.
tl::expected<Packet, Damage::Kind> Scanner::take_long_setup(const Header& header) {
  const Packet packet{header, offset_};
  pass(header_size);
  seek_header();
  const auto size = offset_ - packet.offset;
  if (size == header.packet_size) {
    return packet;
  }
  return tl::unexpected(size < header.packet_size ? Damage::Kind::cut : Damage::Kind::bad_length);
}

bool Scanner::seek_header(std::uint64_t limit) {
  while (offset_ <= limit) {
    const auto bytes = look(header_size);
    if (bytes.size() < header_size) {
      pass(bytes.size());
      break;
    }
    const auto at = find_header(bytes);
    pass(std::min(at, bytes.size() - header_size + 1));
    if (at != nowhere) {
      return true;
    }
  }
  return false;
}

std::string_view Scanner::look(std::size_t size) {
  if (first_ + size > window_.size()) {
    std::memmove(window_.data(), window_.data() + first_, last_ - first_);
    last_ -= std::exchange(first_, 0);
  }
  while (last_ - first_ < size && !is_exhausted_) {
    const auto got = ::read(file_.get(), window_.data() + last_, window_.size() - last_);
    if (got > 0) {
      last_ += got;
    } else if (got == 0 || errno != EINTR) {
      is_exhausted_ = true;
      read_error_ = got == 0 ? 0 : errno;
    }
  }
  return {window_.data() + first_, last_ - first_};
}

void Scanner::pass(std::size_t size) noexcept {
  first_ += size;
  offset_ += size;
}

}  // namespace orrery::chapter10
