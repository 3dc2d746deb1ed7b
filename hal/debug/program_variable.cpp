#include "orrery/debug/program_variable.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

struct NamedType {
  std::string_view name;
  DataType::Kind kind;
  std::uint64_t size;
};

using enum DataType::Kind;
constexpr std::array<NamedType, 13> named_types{{{"int8", signed_integer, 1},
                                                 {"int16", signed_integer, 2},
                                                 {"int32", signed_integer, 4},
                                                 {"int64", signed_integer, 8},
                                                 {"uint8", unsigned_integer, 1},
                                                 {"uint16", unsigned_integer, 2},
                                                 {"uint32", unsigned_integer, 4},
                                                 {"uint64", unsigned_integer, 8},
                                                 {"float32", real, 4},
                                                 {"float64", real, 8},
                                                 {"bool", boolean, 1},
                                                 {"string", text, 0},
                                                 {"bytes", bytes, 0}}};

Result<DataType> member_of(const DataType& whole, const std::string& name, std::string_view key) {
  if (whole.kind != structure) {
    return failure(fmt::format("{} has no members: its type is {}", name, whole.name));
  }
  Suggestion suggestion(key);
  for (const auto& part : whole.parts) {
    if (part.member == key) {
      return part;
    }
    suggestion.consider(part.member);
  }
  return failure(fmt::format("{} has no member {}{}", name, quoted(key), suggestion.hint()));
}

Result<DataType> element_of(const DataType& whole, const std::string& name, std::string_view key) {
  if (whole.kind != array && whole.kind != text) {
    return failure(fmt::format("{} is not an array: its type is {}", name, whole.name));
  }
  const auto index = static_cast<std::uint64_t>(parse_integer(key).value_or(-1));
  if (index >= whole.count()) {
    return failure(
        fmt::format("{} has no element {}: its type is {}", name, quoted(key), whole.name));
  }
  auto element = whole.parts.front();
  element.offset = index * element.size;
  return element;
}

}  // namespace

Result<ProgramVariable> ProgramVariable::select(std::string name, std::string_view path) const {
  auto found = *this;
  while (!path.empty()) {
    if (found.type.name.empty()) {
      return failure(name + " has no known type, so no members or elements; build with -g");
    }
    const bool is_member = path.front() == '.';
    const auto end =
        is_member ? std::min(path.find_first_of(".[", 1), path.size()) : path.find(']');
    if (!is_member && (path.front() != '[' || end == std::string_view::npos)) {
      return failure(fmt::format("expected .MEMBER or [INDEX] after {}", name));
    }
    auto part = (is_member ? member_of : element_of)(found.type, name, path.substr(1, end - 1));
    if (!part) {
      return failure(part.error());
    }
    found.address += part->offset;
    found.type = std::move(*part);
    const auto step = path.substr(0, is_member ? end : end + 1);
    name += step;
    path.remove_prefix(step.size());
  }
  return found;
}

Result<ProgramVariable> ProgramVariable::viewed_as(std::string_view type_name) const {
  const auto* named = std::ranges::find(named_types, type_name, &NamedType::name);
  if (named == named_types.end()) {
    std::vector<std::string_view> names(named_types.size());
    std::ranges::transform(named_types, names.begin(), &NamedType::name);
    return failure(fmt::format("expected one of {}", fmt::join(names, ", ")));
  }
  if (type.bits != 0) {
    return failure("a bit-field cannot be read as another type");
  }
  const DataType one{named->kind, std::string(type_name), named->size > 0 ? named->size : type.size,
                     type.order};
  if (named->size > 1 && type.order == ByteOrder::unknown) {
    return failure("the variable's byte order is not known for sure; read its members, or bytes");
  }
  if (one.size == 0 || type.size % one.size != 0) {
    return failure(fmt::format("the variable has {} bytes, and that is no whole number of {}",
                               type.size, type_name));
  }
  auto viewed = *this;
  viewed.type = one.size == type.size
                    ? one
                    : DataType{.kind = array,
                               .name = fmt::format("{}[{}]", one.name, type.size / one.size),
                               .size = type.size,
                               .parts = {one}};
  return viewed;
}

std::uint64_t integer_in(std::span<const std::byte> bytes, const DataType& type) {
  const bool is_big_endian = type.order == ByteOrder::big;
  const auto bits = type.bits != 0 ? type.bits : 8 * type.size;
  std::uint64_t value = 0;
  for (std::uint64_t index = 0; index < bits; ++index) {  // From the highest.
    const auto place = type.first_bit + (is_big_endian ? index : bits - 1 - index);
    const auto shift = is_big_endian ? 7 - place % 8 : place % 8;
    const auto bit = std::to_integer<std::uint64_t>(bytes[place / 8]) >> shift & 1U;
    value = index == 0 && type.kind == signed_integer ? -bit : value << 1U | bit;
  }
  return value;
}

}  // namespace orrery
