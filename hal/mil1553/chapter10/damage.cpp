#include "orrery/chapter10/damage.hpp"

#include <array>

#include <fmt/core.h>

namespace orrery::chapter10 {
namespace {

struct DamageWording {
  std::string_view name;
  std::string_view cause;
};

constexpr std::array<DamageWording, 8> damage_wordings{{
    {"cut", "the file ends in mid-packet"},
    {"junk", "there is no packet header"},
    {"bad_length", "a packet does not have the length that it states"},
    {"bad_checksum", "a packet's checksum is wrong"},
    {"malformed", "a packet's content does not follow its format"},
    {"missing", "packets before this one are missing, by its sequence number"},
    {"overflow", "the recorder dropped data before this packet"},
    {"unreadable", "the disk cannot read on from here"},
}};

}  // namespace

std::string_view Damage::name() const noexcept {
  return damage_wordings[static_cast<std::size_t>(kind)].name;
}

std::string_view Damage::cause() const noexcept {
  return damage_wordings[static_cast<std::size_t>(kind)].cause;
}

std::string Damage::describe() const {
  const auto text = fmt::format("at byte {}: {}", offset, cause());
  return size == 0 ? text
                   : fmt::format("{}; {} {} passed over", text, size,
                                 size == 1 ? "byte is" : "bytes are");
}

}  // namespace orrery::chapter10
