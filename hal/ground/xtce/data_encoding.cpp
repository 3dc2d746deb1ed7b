#include "orrery/xtce/data_encoding.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/mission/charset.hpp"
#include "orrery/xtce/criteria.hpp"

namespace orrery::xtce {
namespace {

constexpr std::string_view in_any_encoding = "bitOrder byteOrder ByteOrderList ErrorDetectCorrect";
constexpr std::int64_t most_bits = 8 * mission::Database::max_packet_size;

struct NumberFormat {
  std::string_view name;
  Encoding::Kind kind;
  bool is_float = false;
};

/// XTCE 1.1 spells "Compliment", and "signed" is common though in no schema.
constexpr std::array<NumberFormat, 12> number_formats{{
    {"unsigned", Encoding::Kind::unsigned_integer},
    {"twosComplement", Encoding::Kind::signed_integer},
    {"twosCompliment", Encoding::Kind::signed_integer},
    {"signed", Encoding::Kind::signed_integer},
    {"onesComplement", Encoding::Kind::ones_complement},
    {"onesCompliment", Encoding::Kind::ones_complement},
    {"signMagnitude", Encoding::Kind::sign_magnitude},
    {"BCD", Encoding::Kind::bcd},
    {"packedBCD", Encoding::Kind::packed_bcd},
    {"IEEE754_1985", Encoding::Kind::floating, true},
    {"IEEE754", Encoding::Kind::floating, true},
    {"MILSTD_1750A", Encoding::Kind::mil_1750a, true},
}};

constexpr std::array<std::pair<std::string_view, mission::Charset>, 6> charset_names{{
    {"UTF-8", mission::Charset::utf8},
    {"US-ASCII", mission::Charset::ascii},
    {"ISO-8859-1", mission::Charset::latin1},
    {"UTF-16", mission::Charset::utf16_big},
    {"UTF-16BE", mission::Charset::utf16_big},
    {"UTF-16LE", mission::Charset::utf16_little},
}};

Encoding::Kind read_number_format(Element encoding, bool is_float) {
  const auto name = encoding.word("encoding", is_float ? "IEEE754_1985" : "unsigned");
  Suggestion suggestion(name);
  for (const auto& format : number_formats) {
    if (format.is_float == is_float) {
      if (format.name == name) {
        return format.kind;
      }
      suggestion.consider(format.name);
    }
  }
  encoding.fail(fmt::format("the encoding {} is not supported{}", quoted(name), suggestion.hint()));
}

/// `bytes` is how many a list of their significances has to have.
std::endian read_order(Element encoding, std::int64_t bytes) {
  if (const auto bits = encoding.word("bitOrder", "mostSignificantBitFirst");
      bits != "mostSignificantBitFirst") {
    encoding.fail(fmt::format("the bitOrder {} is not supported", quoted(bits)));
  }
  std::string order(encoding.word("byteOrder", ""));
  std::erase(order, ' ');
  const auto list = encoding.child("ByteOrderList");
  list.allow("Byte");
  for (const auto byte : list.children("Byte")) {
    order += fmt::format("{}{}", order.empty() ? "" : ",", byte.integer("byteSignificance"));
  }
  if (order.empty() || order == "mostSignificantByteFirst") {
    return std::endian::big;
  }
  std::string rising = "0";
  std::string falling = "0";
  for (std::int64_t byte = 1; byte < std::min<std::int64_t>(bytes, 8); ++byte) {
    rising += fmt::format(",{}", byte);
    falling.insert(0, fmt::format("{},", byte));
  }
  if (order != falling && order != rising && order != "leastSignificantByteFirst") {
    encoding.fail(fmt::format("the byte order {} is not supported", quoted(order)));
  }
  return order == falling ? std::endian::big : std::endian::little;
}

void read_number_layout(Element encoding, std::int64_t bits, mission::Parameter& pattern) {
  const bool is_float = encoding.tag() == "FloatDataEncoding";
  const Encoding read{.kind = read_number_format(encoding, is_float),
                      .width = static_cast<unsigned>(bits)};
  if (const auto good = read.check(); !good) {
    encoding.fail(fmt::format("{} bits are not supported: {}", bits, good.error().message));
  }
  const auto order = read_order(encoding, (bits + 7) / 8);
  if (order == std::endian::little && bits % 8 != 0) {
    encoding.fail(fmt::format(
        "leastSignificantByteFirst is supported for whole bytes, and not for {} bits", bits));
  }
  pattern.kind = mission::Parameter::Kind::number;
  pattern.encoding = read;
  pattern.order = order;
}

void read_bytes_layout(Element encoding, mission::Parameter& pattern) {
  if (read_order(encoding, 1) != std::endian::big) {
    encoding.fail(fmt::format("leastSignificantByteFirst is not supported in {}", encoding.tag()));
  }
  const bool is_string = encoding.tag() == "StringDataEncoding";
  const auto name = encoding.word("encoding", "UTF-8");
  const auto* charset =
      std::ranges::find(charset_names, name, [](auto each) { return each.first; });
  if (charset == charset_names.end()) {
    encoding.fail(fmt::format("the character set {} is not supported", quoted(name)));
  }
  if (pattern.kind == mission::Parameter::Kind::number) {
    pattern.kind = is_string ? mission::Parameter::Kind::text : mission::Parameter::Kind::blob;
  }
  if (pattern.kind == mission::Parameter::Kind::text) {
    pattern.charset = charset->second;
  }
}

void check_binary_contents(Element encoding) {
  encoding.allow(in_any_encoding,
                 "SizeInBits FromBinaryTransformAlgorithm ToBinaryTransformAlgorithm");
  const auto transforms =
      encoding.children("FromBinaryTransformAlgorithm ToBinaryTransformAlgorithm");
  if (!transforms.empty()) {
    throw transforms.front().unsupported();
  }
}

mission::Amount read_size(Draft& draft, Element holder, const Scope& scope,
                          std::string_view also = {}) {
  const auto size = read_amount(draft, holder, scope, also);
  if (!size.value && (size.constant < 0 || size.constant > most_bits)) {
    holder.fail(fmt::format("a size is 0 to {} bits", most_bits));
  }
  return size;
}

}  // namespace

void read_data_encoding(Draft& draft, DataType& type, bool wants_number) {
  const auto encoding = type.encoding;
  auto& pattern = type.pattern;
  std::optional<std::int64_t> bits;
  if (encoding.tag() == "StringDataEncoding") {
    encoding.allow(in_any_encoding, "encoding SizeInBits Variable");
  } else if (encoding.tag() == "BinaryDataEncoding") {
    check_binary_contents(encoding);
    if (const auto fixed = encoding.required("SizeInBits").child("FixedValue");
        fixed && wants_number) {
      bits = fixed.checked(parse_integer(fixed.text()), fixed.tag());
    }
  } else {
    encoding.allow(in_any_encoding,
                   "encoding sizeInBits changeThreshold DefaultCalibrator ContextCalibratorList");
    bits = encoding.integer("sizeInBits", encoding.tag() == "FloatDataEncoding" ? 32 : 8);
  }
  if (bits && (*bits < 1 || *bits > most_bits)) {
    encoding.fail(fmt::format("a number has 1 to 64 bits, not {}", *bits));
  }
  // Its size is known, so what follows it can be read whatever is wrong from here on.
  pattern.calibration_flaw = draft.attempt([&] {
    if (bits) {
      read_number_layout(encoding, *bits, pattern);
    } else {
      read_bytes_layout(encoding, pattern);
    }
  });
  if (pattern.calibration_flaw) {
    type.is_opaque = true;
    pattern.kind = mission::Parameter::Kind::blob;
    pattern.extent.bits = mission::Amount{bits.value_or(0)};
  }
  if (const auto detection = encoding.child("ErrorDetectCorrect")) {
    draft.attempt([&] {
      type.is_crc = bits == 16 && pattern.order == std::endian::big && is_pus_crc(detection);
      if (!type.is_crc) {
        detection.fail("only the CRC-16 of PUS is checked and filled in; this is a plain value");
      }
    });
  }
}

void read_extent(Draft& draft, const Variable& variable) {
  const Scope scope{variable.command, &variable};
  const auto encoding = variable.type->encoding;
  auto& parameter = draft[*variable.id];
  auto& extent = parameter.extent = {};
  if (encoding.tag() == "BinaryDataEncoding") {
    const auto size = encoding.required("SizeInBits");
    // With -1, Yamcs sends as many bytes as the argument has.
    if (variable.command == nullptr || size.child("FixedValue").text() != "-1") {
      extent.bits = read_size(draft, size, scope);
    }
    return;
  }
  constexpr std::string_view ends = "TerminationChar LeadingSize";
  const auto size = encoding.required("SizeInBits Variable");
  if (size.tag() == "SizeInBits") {
    size.allow(ends, "Fixed");
    if (const auto fixed = size.child("Fixed")) {
      extent.bits = read_size(draft, fixed, scope);
    }
  } else {
    constexpr std::string_view beside = "TerminationChar LeadingSize maxSizeInBits";
    size.allow(beside, "DynamicValue DiscreteLookupList");
    // The schema demands one of the two, so files for Yamcs fill it with a name that means none.
    const auto given = size.child("DynamicValue DiscreteLookupList");
    if (given && given.child("ParameterInstanceRef").word("parameterRef", "") != "_yamcs_ignore") {
      extent.bits = read_size(draft, size, scope, beside);
    }
  }
  if (const auto leading = size.child("LeadingSize")) {
    leading.allow("sizeInBitsOfSizeTag");
    const auto bits = leading.integer("sizeInBitsOfSizeTag", 16);
    if (bits < 8 || bits > 32 || bits % 8 != 0) {
      leading.fail("a leading size has 8, 16, 24 or 32 bits");
    }
    extent.prefix_bits = static_cast<unsigned>(bits);
  } else if (const auto end = size.child("TerminationChar")) {
    extent.terminator = read_bytes(end, end.text().empty() ? "00" : end.text());
    if (mission::unit_of(parameter.charset) == 2) {
      if (extent.terminator.find_first_not_of('\0') != std::string::npos) {
        end.fail("in UTF-16, only zero is supported as a TerminationChar");
      }
      extent.terminator.resize(2);
    }
  } else if (!extent.bits) {
    size.fail("a string needs a size, a LeadingSize or a TerminationChar");
  }
  if (variable.type->is_opaque) {
    if (!extent.bits) {
      size.fail("without a size, the end of a string in this encoding cannot be found");
    }
    extent = {.bits = extent.bits};
  } else if (size.has("maxSizeInBits")) {
    const auto bytes = (std::clamp<std::int64_t>(size.integer("maxSizeInBits"), 0, most_bits) -
                        extent.prefix_bits) /
                       8;
    parameter.max_bytes = std::max<std::int64_t>(bytes - std::ssize(extent.terminator), 0);
  }
}

void check_container_encoding(Element encoding) {
  check_binary_contents(encoding);
  if (read_order(encoding, 1) != std::endian::big) {
    encoding.fail("leastSignificantByteFirst is not supported for a container as a whole");
  }
}

bool is_pus_crc(Element detection) {
  const auto crc = detection.child("CRC");
  if (!crc || detection.children().size() != 1 || !crc.has("width")) {
    return false;
  }
  crc.allow(
      "Polynomial InitRemainder FinalXOR width reflectData reflectRemainder bitsFromReference "
      "reference");
  const auto value_of = [&](std::string_view tag) {
    const auto part = crc.child(tag);
    auto bytes = part ? read_bytes(part, part.text()) : "";
    return bytes.erase(0, bytes.find_first_not_of('\0'));
  };
  return crc.integer("width") == 16 && value_of("Polynomial") == "\x10\x21" &&
         value_of("InitRemainder") == "\xFF\xFF" && value_of("FinalXOR").empty() &&
         !crc.flag("reflectData", false) && !crc.flag("reflectRemainder", false) &&
         crc.integer("bitsFromReference", 0) == 0 && crc.word("reference", "start") == "start";
}

std::string read_bytes(Element where, std::string_view text) {
  const auto bytes =
      where.checked(parse_hex(text, mission::Database::max_packet_size), where.tag());
  return {bytes.begin(), bytes.end()};
}

}  // namespace orrery::xtce
