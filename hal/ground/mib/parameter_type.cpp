#include "orrery/mib/parameter_type.hpp"

#include <cmath>

#include <fmt/core.h>

namespace orrery::mib {
namespace {

/// Seconds, from a raw value whose fields each count their own unit. From the lowest field up, each
/// has its bits and its seconds.
std::vector<Encoding::Term> sum_of_fields(std::initializer_list<std::pair<int, double>> fields) {
  std::vector<Encoding::Term> terms{{"number", 0}};
  int low = 0;
  for (const auto& [bits, seconds] : fields) {
    terms.insert(terms.end(), {{"raw"},
                               {"number", std::ldexp(1, low + bits)},
                               {"%"},
                               {"raw"},
                               {"number", std::ldexp(1, low)},
                               {"%"},
                               {"-"},
                               {"number", std::ldexp(1 / seconds, low)},
                               {"/"},
                               {"+"}});
    low += bits;
  }
  return terms;
}

std::optional<Encoding> encoding_of_time(bool is_relative, unsigned pfc) {
  using enum Encoding::Kind;
  if (pfc >= 3 && pfc <= 18) {
    const auto fraction = 8 * ((pfc - 3) % 4);
    return Encoding{.kind = is_relative ? signed_integer : unsigned_integer,
                    .width = 8 * (1 + (pfc - 3) / 4) + fraction,
                    .scale = std::ldexp(1, -static_cast<int>(fraction))};
  }
  switch (is_relative ? 0 : pfc) {
    case 1:
      return Encoding{.width = 48, .formula = sum_of_fields({{32, 1e-3}, {16, 86'400}})};
    case 2:
      return Encoding{.width = 64,
                      .formula = sum_of_fields({{16, 1e-6}, {32, 1e-3}, {16, 86'400}})};
    case 30:
      return Encoding{.width = 64, .formula = sum_of_fields({{32, 1e-6}, {32, 1}})};
    default:
      return std::nullopt;
  }
}

std::optional<Encoding> encoding_of_type(std::int64_t ptc, unsigned pfc) {
  using enum Encoding::Kind;
  constexpr std::array<unsigned, 4> wide_integers{24, 32, 48, 64};
  constexpr std::array<unsigned, 4> reals{32, 64, 32, 48};
  if (ptc == 1 && pfc == 0) {
    return Encoding{.width = 1};
  }
  if ((ptc == 2 || ptc == 6) && pfc >= 1 && pfc <= 64) {
    return Encoding{.width = pfc};
  }
  if ((ptc == 3 || ptc == 4) && pfc <= 16) {
    return Encoding{ptc == 3 ? unsigned_integer : signed_integer,
                    pfc <= 12 ? pfc + 4 : wide_integers[pfc - 13]};
  }
  if (ptc == 5 && pfc >= 1 && pfc <= 4) {
    return Encoding{pfc <= 2 ? floating : mil_1750a, reals[pfc - 1]};
  }
  return ptc == 9 || ptc == 10 ? encoding_of_time(ptc == 10, pfc) : std::nullopt;
}

}  // namespace

mission::Parameter typed_parameter(const Row& row, std::string_view name) {
  using enum mission::Parameter::Kind;
  mission::Parameter parameter{.name = std::string(name),
                               .description = std::string(row.text("DESCR")),
                               .unit = is_time(row) ? "s" : std::string(row.text("UNIT")),
                               .place = row.place()};
  const auto ptc = row.whole("PTC", 1, 13);
  const auto pfc = row.whole("PFC", 0, 65'535);
  if (const auto encoding = encoding_of_type(ptc, static_cast<unsigned>(pfc))) {
    parameter.kind = ptc == 1 ? flag : number;
    parameter.encoding = *encoding;
  } else if (ptc == 7 || ptc == 8 || (ptc == 6 && pfc > 0)) {
    parameter.kind = ptc == 8 ? text : blob;
    if (pfc > 0) {
      parameter.extent.bits = {ptc == 6 ? pfc : 8 * pfc};
    }
  } else {
    throw row.mistake(
        "PTC", fmt::format("with PFC {} is not supported, so {} is left out", pfc, parameter.name));
  }
  if (bits_of(parameter).value_or(16) > 8 && row.letter("ENDIAN", "BL") == 'L') {
    if (parameter.kind != number || parameter.encoding.width % 8 != 0) {
      throw row.mistake("ENDIAN", "is supported only for a number of whole bytes");
    }
    parameter.order = std::endian::little;
  }
  return parameter;
}

std::optional<std::int64_t> bits_of(const mission::Parameter& parameter) {
  using enum mission::Parameter::Kind;
  if (parameter.kind == number || parameter.kind == flag) {
    return parameter.encoding.width;
  }
  return parameter.extent.bits ? std::optional(parameter.extent.bits->constant) : std::nullopt;
}

unsigned length_bits_of(const Row& row) {
  return 8 * static_cast<unsigned>(row.whole("VPLB", 0, 4, 1));
}

bool is_whole(const mission::Parameter& parameter) {
  using enum mission::Parameter::Kind;
  const auto kind = parameter.encoding.kind;
  return (parameter.kind == number || parameter.kind == flag) &&
         (kind == Encoding::Kind::unsigned_integer || kind == Encoding::Kind::signed_integer);
}

bool is_time(const Row& row) {
  const auto ptc = row.whole("PTC", 1, 13);
  return ptc == 9 || ptc == 10;
}

}  // namespace orrery::mib
