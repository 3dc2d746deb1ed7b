#include "orrery/chapter10/packet.hpp"

namespace orrery::chapter10 {
namespace {

constexpr std::size_t header_checksum_at = header_size - 2;
constexpr std::uint8_t version_of_2007 = 3;

template <class Word>
Word sum_as(std::string_view bytes) {
  Word sum = 0;
  for (std::size_t at = 0; at + sizeof(Word) <= bytes.size(); at += sizeof(Word)) {
    sum = static_cast<Word>(sum + load<Word>(bytes, at));
  }
  return sum;
}

}  // namespace

std::uint32_t checksum_of(std::string_view bytes, std::size_t width) noexcept {
  if (width == 1) {
    return sum_as<std::uint8_t>(bytes);
  }
  return width == 2 ? sum_as<std::uint16_t>(bytes) : sum_as<std::uint32_t>(bytes);
}

std::optional<Header> Header::read(std::string_view bytes) noexcept {
  if (bytes.size() < header_size || !bytes.starts_with(sync_pattern) ||
      sum_as<std::uint16_t>(bytes.substr(0, header_checksum_at)) !=
          load<std::uint16_t>(bytes, header_checksum_at)) {
    return std::nullopt;
  }
  return Header{.channel = load<std::uint16_t>(bytes, 2),
                .packet_size = load<std::uint32_t>(bytes, 4),
                .data_size = load<std::uint32_t>(bytes, 8),
                .sequence = load<std::uint8_t>(bytes, 13),
                .flags = load<std::uint8_t>(bytes, 14),
                .type = load<PacketType>(bytes, 15),
                .counter = load<std::uint64_t>(bytes, 16) << 16U >> 16U};
}

void Header::write(char* place) const noexcept {
  sync_pattern.copy(place, sync_pattern.size());
  store(place + 2, channel);
  store(place + 4, packet_size);
  store(place + 8, data_size);
  store(place + 12, version_of_2007);
  store(place + 13, sequence);
  store(place + 14, flags);
  store(place + 15, type);
  store(place + 16, counter);  // The checksum takes the place of its top two bytes.
  store(place + header_checksum_at, sum_as<std::uint16_t>({place, header_checksum_at}));
}

std::size_t Header::data_offset() const noexcept {
  return header_size + (has(packet_flag::secondary_header) ? secondary_header_size : 0);
}

std::size_t Header::checksum_size() const noexcept {
  return (std::size_t{1} << (flags & packet_flag::checksum)) / 2;
}

bool Header::has_possible_sizes() const noexcept {
  return packet_size % 4 == 0 &&
         packet_size <= (type == PacketType::setup ? max_setup_size : max_packet_size) &&
         data_offset() + std::uint64_t{data_size} + checksum_size() <= packet_size;
}

}  // namespace orrery::chapter10
