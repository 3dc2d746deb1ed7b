#include "orrery/emulator/variable_json.hpp"

#include <bit>

#include <fmt/format.h>

namespace orrery {

Json variable_json(std::span<const std::byte> data, const DataType& type) {
  using enum DataType::Kind;
  const auto bits = [&] { return integer_in(data, type); };
  const auto part_at = [&](std::uint64_t offset, const DataType& part) {
    return variable_json(data.subspan(offset, part.size), part);
  };
  switch (type.kind) {
    case signed_integer:
      return exact_json(static_cast<std::int64_t>(bits()));
    case unsigned_integer:
      return bits() > INT64_MAX ? Json(std::to_string(bits()))
                                : exact_json(static_cast<std::int64_t>(bits()));
    case boolean:
      return bits() != 0;
    case real:
      return value_json(type.size == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits()))
                                       : std::bit_cast<double>(bits()));
    case text: {
      const std::string_view all(reinterpret_cast<const char*>(data.data()), data.size());
      return all.substr(0, all.find('\0'));
    }
    case array: {
      auto elements = Json::array();
      for (std::uint64_t index = 0; index < type.count(); ++index) {
        elements.push_back(part_at(index * type.parts.front().size, type.parts.front()));
      }
      return elements;
    }
    case structure: {
      auto members = Json::object();
      for (const auto& part : type.parts) {
        members[part.member] = part_at(part.offset, part);
      }
      return members;
    }
    default:
      return fmt::format("{:02x}", fmt::join(data, ""));
  }
}

Json shape_json(const DataType& type) {
  using enum DataType::Kind;
  switch (type.kind) {
    case signed_integer:
    case unsigned_integer:
      return (type.bits != 0 ? type.bits : 8 * type.size) > 32 ? "integer64" : "integer";
    case boolean:
      return "boolean";
    case real:
      return "real";
    case text:
      return "text";
    case array:
      return Json::array({shape_json(type.parts.front())});
    case structure: {
      auto members = Json::object();
      for (const auto& part : type.parts) {
        members[part.member] = shape_json(part);
      }
      return members;
    }
    default:
      return "bytes";
  }
}

}  // namespace orrery
