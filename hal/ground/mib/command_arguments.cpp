#include "orrery/mib/command_arguments.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/mib/calibrations.hpp"
#include "orrery/mib/parameter_type.hpp"
#include "orrery/mission/values.hpp"

namespace orrery::mib {
namespace {

using Kind = mission::Parameter::Kind;

std::optional<std::string> bytes_in(std::string_view digits) {
  digits.remove_prefix(digits.starts_with("0x") || digits.starts_with("0X") ? 2 : 0);
  std::string even;
  std::ranges::remove_copy(digits, std::back_inserter(even), ' ');
  even.insert(0, even.size() % 2, '0');
  const auto bytes = parse_hex(even, mission::Database::max_packet_size);
  return bytes ? std::optional(std::string(bytes->begin(), bytes->end())) : std::nullopt;
}

/// A relative time is written as days.hours.minutes.seconds, perhaps with a fraction.
double seconds_in(const Row& cpc, const Row& row, std::string_view column) {
  auto rest = row.text(column);
  if (std::ranges::count(rest, '.') < 3) {
    return row.real(column);
  }
  if (cpc.whole("PTC", 1, 13) == 9) {
    throw row.mistake(column, "is a date, which is not supported: a MIB does not give the epoch");
  }
  const double sign = rest.starts_with('-') ? -1 : 1;
  rest.remove_prefix(rest.starts_with('-') || rest.starts_with('+') ? 1 : 0);
  double seconds = 0;
  for (const double unit : {86'400, 3600, 60, 1}) {
    const auto digits = unit == 1 ? rest : rest.substr(0, rest.find('.'));
    const auto count = parse_real(digits);
    if (!count || !(*count >= 0)) {
      throw row.mistake(column, "is no time such as 000.01.30.00");
    }
    seconds += *count * unit;
    rest.remove_prefix(std::min(rest.size(), digits.size() + 1));
  }
  return sign * seconds;
}

void add_ranges(Draft& draft, mission::Parameter& argument, const Row& cpc) {
  const auto& prf = draft["prf"].named_by(cpc, "PRFREF");
  if (argument.kind == Kind::text || argument.kind == Kind::blob) {
    throw cpc.mistake("PRFREF", "is a range, but the parameter is no number");
  }
  const char format = prf.letter("DSPFMT", "UAIRTD");
  const bool is_raw = prf.letter("INTER", "RE") == 'R';
  const char radix = format == 'U' && is_raw ? prf.letter("RADIX", "DHO") : 'D';
  argument.are_valid_raw = !is_time(cpc) && (is_raw || format == 'A');
  for (const auto* prv : parts_of(draft, prf, "NRANGE", "prv")) {
    const auto end_in = [&](std::string_view column) {
      draft.spend(format == 'A' ? argument.labels.end() - argument.labels.begin() : 0);
      return format == 'A'  ? values_of_label(argument.labels, *prv, column).front().low
             : is_time(cpc) ? seconds_in(cpc, *prv, column)
                            : prv->real(column, radix);
    };
    argument.valid.push_back({end_in("MINVAL"), end_in(prv->has("MAXVAL") ? "MAXVAL" : "MINVAL")});
  }
}

void set_initial(Draft& draft, mission::Parameter& argument, const Row& cpc, const Row& row,
                 std::string_view column) {
  if (!row.has(column)) {
    return;
  }
  const char category = cpc.letter("CATEG", "NCTBAP");
  const bool is_raw = row.letter("INTER", "RED") != 'E';
  if (category == 'A') {
    throw row.mistake(column, "names a command to embed, which is not supported; give its bytes");
  }
  if (argument.kind == Kind::text) {
    argument.initial = row.whole_text(column);
  } else if (argument.kind == Kind::blob) {
    const auto bytes = bytes_in(row.text(column));
    if (!bytes) {
      throw row.mistake(column, "is not in hexadecimal");
    }
    argument.initial = *bytes;
  } else if (is_time(cpc)) {
    argument.initial = Number(seconds_in(cpc, row, column));
  } else if (const auto* pcf = category == 'P' ? draft["pcf"].find(row.text(column)) : nullptr) {
    argument.initial = Number(pcf->whole("PID", 0, std::numeric_limits<std::uint32_t>::max()));
  } else if (!is_raw && category == 'T') {
    const auto raw = argument.labels.value_of(row.text(column));
    if (!raw) {
      throw row.mistake(column, "is none of the parameter's texts");
    }
    argument.initial = Number(*raw);
  } else {
    const bool has_radix = is_raw && argument.encoding.kind == Encoding::Kind::unsigned_integer;
    argument.initial = row.number(column, has_radix ? cpc.letter("RADIX", "DHO") : 'D');
    argument.is_initial_raw = is_raw;
  }
}

}  // namespace

mission::Parameter argument_of(Draft& draft, const Row& cdf) {
  const auto& cpc = draft["cpc"].named_by(cdf, "PNAME");
  auto argument = typed_parameter(cpc, cpc.text("PNAME"));
  const auto bits = bits_of(argument);
  if (!bits) {
    argument.extent.prefix_bits = length_bits_of(cdf);
  } else if (const auto said = cdf.whole("ELLEN", 0, 1'000'000, 0); said != 0 && said != *bits) {
    throw cdf.mistake("ELLEN", fmt::format("is not the {} bits of {}", *bits, argument.name));
  }
  const char category = cpc.letter("CATEG", "NCTBAP");
  if (category == 'B') {
    throw cpc.mistake("CATEG", "is not supported");
  }
  if (category == 'C') {
    argument.encoding = command_calibration(draft, argument, cpc);
    argument.kind = Kind::number;
  } else if (category == 'T') {
    argument.labels = command_labels(draft, argument, cpc);
  }
  if (cpc.has("PRFREF")) {
    add_ranges(draft, argument, cpc);
  }
  // A default that comes from telemetry, or cannot be read, only makes the argument required.
  const char source = cdf.letter("INTER", "REDT");
  const auto flaw = draft.attempt([&] {
    if (source != 'T') {
      set_initial(draft, argument, cpc, source == 'D' ? cpc : cdf,
                  source == 'D' ? "DEFVAL" : "VALUE");
    }
  });
  if (!argument.initial && cdf.letter("ELTYPE", "EFA") == 'F') {
    throw flaw.value_or(cdf.mistake("PNAME", "is fixed, but has no value"));
  }
  return argument;
}

mission::Entry::Constant fixed_argument_of(const mission::Parameter& argument, const Row& cdf) {
  const auto misfit = [&] { return cdf.mistake("PNAME", "has a value that does not fit it"); };
  if (const auto* number = std::get_if<Number>(&*argument.initial)) {
    const auto& encoding = argument.encoding;
    if (!argument.is_initial_raw && !encoding.is_invertible()) {
      throw cdf.mistake("PNAME", "is a time whose code cannot be made from seconds");
    }
    const auto raw =
        argument.is_initial_raw ? encoding.encode_raw(*number) : encoding.encode(*number);
    if (!raw.fits) {
      throw misfit();
    }
    if (!mission::is_in_range(argument, encoding, raw.value)) {
      throw cdf.mistake("PNAME", "is fixed to a value outside its range");
    }
    auto constant = constant_of(raw.value, encoding.width);
    if (argument.order == std::endian::little) {
      std::ranges::reverse(constant.bytes);
    }
    return constant;
  }
  auto bytes = std::get<std::string>(*argument.initial);
  if (const auto bits = bits_of(argument)) {
    const auto size = static_cast<std::size_t>(*bits / 8);
    if (*bits % 8 != 0 || bytes.size() > size ||
        (argument.kind == Kind::blob && bytes.size() < size)) {
      throw misfit();
    }
    bytes.resize(size);
  } else if (const auto prefix = argument.extent.prefix_bits; prefix > 0) {
    if (bytes.size() >> prefix != 0) {
      throw misfit();
    }
    bytes.insert(0, constant_of(bytes.size(), prefix).bytes);
  }
  return {bytes, 8 * bytes.size()};
}

mission::Entry::Constant fixed_area_of(const Row& row, std::int64_t bits) {
  const auto size = static_cast<std::size_t>(bits + 7) / 8;
  auto bytes = bytes_in(row.text("VALUE"));
  if (bytes) {
    bytes->erase(0, bytes->find_first_not_of('\0'));
  }
  if (!bytes || !row.has("VALUE") ||
      (!bytes->empty() &&
       8 * (std::ssize(*bytes) - 1) + static_cast<int>(std::bit_width(bytes->front() & 0xFFU)) >
           bits)) {
    throw row.mistake("VALUE", fmt::format("is no hexadecimal number of {} bits", bits));
  }
  return {bytes->insert(0, size - bytes->size(), '\0'), static_cast<std::size_t>(bits)};
}

}  // namespace orrery::mib
