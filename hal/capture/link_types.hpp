#pragma once

#include "orrery/core/time.hpp"
#include "orrery/network/frame.hpp"

namespace orrery {

/// How the frames of one type of bus look in a capture file.
struct LinkType {
  struct Captured {
    Frame frame;
    ZuluTime date;
    std::size_t interface;
    std::string_view sender;
  };

  std::string_view codec;
  std::uint16_t number;  ///< In tcpdump.org's list of link types.
  std::string (*packet_of)(const Captured& captured);
};

/// CAN comes first.
extern const std::array<LinkType, 5> link_types;

}  // namespace orrery
