#include "orrery/debug/dwarf_type.hpp"

#include <algorithm>
#include <optional>
#include <unordered_set>

#include <dwarf.h>
#include <fmt/core.h>

namespace orrery {
namespace {

using enum DataType::Kind;

/// A damaged file may have a type that holds itself.
constexpr int max_type_depth = 64;
constexpr int max_type_parts = 200'000;

constexpr std::uint64_t not_a_number = UINT64_MAX;

std::optional<Dwarf_Die> type_of(Dwarf_Die entry) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  return dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type) != nullptr
             ? std::optional(type)
             : std::nullopt;
}

/// That of a typedef, if there is one among its qualifiers.
std::string spelling_of(Dwarf_Die type, std::string_view otherwise) {
  for (int depth = 0; depth < max_type_depth; ++depth) {
    if (const char* name = dwarf_diename(&type)) {
      return name;
    }
    const int tag = dwarf_tag(&type);
    if (tag != DW_TAG_const_type && tag != DW_TAG_volatile_type && tag != DW_TAG_atomic_type) {
      break;
    }
    type = type_of(type).value_or(type);
  }
  return std::string(otherwise);
}

DataType::Kind kind_of_encoding(std::uint64_t encoding, std::uint64_t size) {
  switch (size >= 1 && size <= 8 ? encoding : 0) {
    case DW_ATE_signed:
    case DW_ATE_signed_char:
      return signed_integer;
    case DW_ATE_address:
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF:
      return unsigned_integer;
    case DW_ATE_boolean:
      return boolean;
    case DW_ATE_float:
      return size == 4 || size == 8 ? real : bytes;
    default:
      return bytes;
  }
}

/// Zero if it is not fixed, or if the indices do not begin at zero, as Ada's and Fortran's may not.
std::uint64_t length_of(Dwarf_Die range) {
  return number_of(range, DW_AT_lower_bound) != 0
             ? 0
             : number_of(range, DW_AT_count, number_of(range, DW_AT_upper_bound, not_a_number) + 1);
}

/// The order that a number, or each number of an array, is marked with.
std::optional<ByteOrder> marked_order_of(Dwarf_Die entry) {
  for (int depth = 0; depth < max_type_depth; ++depth) {
    if (const auto mark = number_of(entry, DW_AT_endianity); mark != DW_END_default) {
      return mark == DW_END_big      ? ByteOrder::big
             : mark == DW_END_little ? ByteOrder::little
                                     : ByteOrder::unknown;
    }
    const auto inner = type_of(entry);
    if (!inner || dwarf_tag(&entry) == DW_TAG_pointer_type) {
      break;
    }
    entry = *inner;
  }
  return std::nullopt;
}

/// A base class's member is hidden by a later one of its name.
void drop_hidden(std::vector<DataType>& members) {
  std::unordered_set<std::string> names;
  std::ranges::reverse(members);
  std::erase_if(members, [&](const DataType& one) { return !names.insert(one.member).second; });
  std::ranges::reverse(members);
}

class TypeReader {
 public:
  explicit TypeReader(ByteOrder native) : native_(native) {}

  /// The type that `entry` has, within a structure of that order.
  DataType read(Dwarf_Die entry, ByteOrder order, int depth = 0) {
    auto named = type_of(entry);
    Dwarf_Die bare;
    Dwarf_Word size = 0;
    if (!named || dwarf_peel_type(&*named, &bare) != 0) {
      return {};
    }
    dwarf_aggregate_size(&bare, &size);
    DataType type{.name = "unknown", .size = size, .order = ByteOrder::unknown};
    if (depth < max_type_depth && ++parts_ < max_type_parts) {
      type.order = marked_order_of(entry).value_or(order);
      fill_in(type, bare, depth + 1);
    }
    if (type.order == ByteOrder::unknown && type.parts.empty()) {
      type.kind = bytes;
    }
    type.name = spelling_of(*named, type.name);
    return type;
  }

 private:
  void fill_in(DataType& type, Dwarf_Die bare, int depth) {
    switch (dwarf_tag(&bare)) {
      case DW_TAG_base_type:
        type.kind = kind_of_encoding(number_of(bare, DW_AT_encoding), type.size);
        break;
      case DW_TAG_enumeration_type:
        type.name = "enum";
        if (const auto base = read(bare, type.order, depth);
            base.size == type.size && base.parts.empty()) {
          type.kind = base.kind;
        }
        break;
      case DW_TAG_pointer_type:
      case DW_TAG_reference_type:
        type.name = "pointer";
        type.kind = kind_of_encoding(DW_ATE_address, type.size);
        doubt_if_reversed(type);
        break;
      case DW_TAG_array_type:
        fill_in_array(type, bare, depth);
        break;
      case DW_TAG_structure_type:
      case DW_TAG_class_type:
      case DW_TAG_union_type:
        type.name = dwarf_tag(&bare) == DW_TAG_union_type ? "union" : "struct";
        type.kind = dwarf_hasattr(&bare, DW_AT_declaration) != 0 ? bytes : structure;
        fill_in_members(type, bare, depth);
        break;
      default:
        break;
    }
  }

  /// Whether scalar_storage_order reaches a pointer or a vector depends on the compiler's version.
  void doubt_if_reversed(DataType& type) const {
    type.order = type.order == native_ ? native_ : ByteOrder::unknown;
  }

  void fill_in_array(DataType& type, Dwarf_Die bare, int depth) {
    auto ranges = children_of(bare);
    parts_ += std::ssize(ranges);
    if (depth + std::ssize(ranges) > max_type_depth) {
      type.order = ByteOrder::unknown;
      return;
    }
    if (dwarf_hasattr(&bare, DW_AT_GNU_vector) != 0) {
      doubt_if_reversed(type);
    }
    auto inner = read(bare, type.order, depth + static_cast<int>(ranges.size()));
    const auto element = inner.name;
    std::ranges::reverse(ranges);
    std::string lengths;
    for (const auto& range : ranges) {
      lengths.insert(0, fmt::format("[{}]", length_of(range)));
      DataType outer{.kind = inner.name == "char" ? text : array,
                     .name = element + lengths,
                     .size = length_of(range) * inner.size,
                     .order = inner.order};
      outer.parts.push_back(std::move(inner));
      inner = std::move(outer);
    }
    if (inner.size == type.size && !ranges.empty()) {
      type = std::move(inner);
    }
  }

  /// An order is that of a whole structure, but GCC marks only some members: not an enumeration.
  void fill_in_members(DataType& whole, Dwarf_Die bare, int depth) {
    const auto children = children_of(bare);
    parts_ += std::ssize(children);
    auto order = native_;
    for (auto child : children) {
      order = dwarf_tag(&child) == DW_TAG_member ? marked_order_of(child).value_or(order) : order;
    }
    for (const auto& child : children) {
      add_member(whole, child, order, depth);
    }
    drop_hidden(whole.parts);
    const auto is_native = [this](const DataType& part) { return part.order == native_; };
    whole.order = std::ranges::all_of(whole.parts, is_native) ? native_ : ByteOrder::unknown;
  }

  /// The members of a base class, or of a nameless union, count as the whole's own.
  void add_member(DataType& whole, Dwarf_Die entry, ByteOrder order, int depth) {
    const int tag = dwarf_tag(&entry);
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
        dwarf_hasattr(&entry, DW_AT_declaration) != 0 ||
        dwarf_hasattr(&entry, DW_AT_artificial) != 0) {
      return;
    }
    auto part = read(entry, order, depth);
    if (dwarf_hasattr(&entry, DW_AT_data_member_location) != 0) {
      part.offset = offset_of(entry);
    }
    if (const auto bits = number_of(entry, DW_AT_bit_size); bits != 0) {
      narrow(part, entry, bits);
    }
    if (part.offset > whole.size || part.size > whole.size - part.offset) {
      return;
    }
    if (const char* name = dwarf_diename(&entry)) {
      part.member = name;
      whole.parts.push_back(std::move(part));
    } else if (part.kind == structure) {
      for (auto& inner : part.parts) {
        inner.offset += part.offset;
        whole.parts.push_back(std::move(inner));
      }
    }
  }

  /// A virtual base has none that is fixed.
  static std::uint64_t offset_of(Dwarf_Die member) {
    Dwarf_Attribute attribute;
    Dwarf_Op* steps = nullptr;
    std::size_t count = 0;
    dwarf_getlocation(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &steps, &count);
    return count == 1 && steps->atom == DW_OP_plus_uconst ? steps->number : not_a_number;
  }

  void narrow(DataType& field, Dwarf_Die entry, std::uint64_t bits) const {
    auto first = 8 * field.offset + number_of(entry, DW_AT_data_bit_offset);
    // Before DWARF 5 the count may begin at the highest bit of a whole word.
    if (dwarf_hasattr(&entry, DW_AT_bit_offset) != 0) {
      const auto above = number_of(entry, DW_AT_bit_offset);
      first += native_ == ByteOrder::big
                   ? above
                   : 8 * number_of(entry, DW_AT_byte_size, field.size) - above - bits;
    }
    field.offset = bits <= 64 && field.order != ByteOrder::unknown ? first / 8 : not_a_number;
    field.first_bit = static_cast<std::uint8_t>(first % 8);
    field.bits = static_cast<std::uint8_t>(bits);
    field.size = (field.first_bit + bits + 7) / 8;
    if (field.kind != signed_integer && field.kind != boolean) {
      field.kind = unsigned_integer;
    }
  }

  ByteOrder native_;
  std::ptrdiff_t parts_ = 0;
};

}  // namespace

DataType read_dwarf_type(Dwarf_Die entry, ByteOrder native) {
  return TypeReader(native).read(entry, native);
}

std::vector<Dwarf_Die> children_of(Dwarf_Die parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    children.push_back(child);
  }
  return children;
}

std::uint64_t number_of(Dwarf_Die entry, unsigned attribute, std::uint64_t otherwise) {
  Dwarf_Attribute found;
  Dwarf_Word number = 0;
  return dwarf_formudata(dwarf_attr(&entry, attribute, &found), &number) == 0 ? number : otherwise;
}

}  // namespace orrery
