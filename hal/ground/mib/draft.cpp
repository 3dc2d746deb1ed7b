#include "orrery/mib/draft.hpp"

#include <fmt/core.h>

#include "orrery/system/text_file.hpp"

namespace orrery::mib {
namespace {

constexpr std::size_t max_lines = 5'000'000;
constexpr std::size_t max_items = 10'000'000;
constexpr std::size_t max_group_depth = 16;

constexpr auto table_forms = std::to_array<Table::Form>({
    {"caf", "NUMBR DESCR ENGFMT RAWFMT RADIX UNIT NCURVE INTER", "NUMBR"},
    {"cap", "NUMBR XVALS YVALS", "NUMBR"},
    {"cca", "NUMBR DESCR ENGFMT RAWFMT RADIX UNIT NCURVE", "NUMBR"},
    {"ccf",
     "CNAME DESCR DESCR2 CTYPE CRITICAL PKTID TYPE STYPE APID NPARS PLAN EXEC ILSCOPE ILSTAGE "
     "SUBSYS HIPRI MAPID DEFSET RAPID ACK",
     "CNAME"},
    {"ccs", "NUMBR XVALS YVALS", "NUMBR"},
    {"cdf", "CNAME ELTYPE DESCR ELLEN BIT GRPSIZE PNAME INTER VALUE TMID - VPLB", "CNAME"},
    {"cpc",
     "PNAME DESCR PTC PFC DISPFMT RADIX UNIT CATEG PRFREF CCAREF PAFREF INTER DEFVAL CORR OBTID "
     "ENDIAN",
     "PNAME"},
    {"cur", "PNAME POS RLCHK VALPAR SELECT", "PNAME"},
    {"lgf", "IDENT DESCR POL1 POL2 POL3 POL4 POL5", "IDENT"},
    {"mcf", "IDENT DESCR POL1 POL2 POL3 POL4 POL5", "IDENT"},
    {"ocf", "NAME NBCHCK NBOOL INTER CODIN", "NAME"},
    {"ocp", "NAME POS TYPE LVALU HVALU RLCHK VALPAR", "NAME"},
    {"paf", "NUMBR DESCR RAWFMT NALIAS", "NUMBR"},
    {"pas", "NUMBR ALTXT ALVAL", "NUMBR"},
    {"pcdf", "TCNAME DESC TYPE LEN BIT PNAME VALUE RADIX", "TCNAME"},
    {"pcf",
     "NAME DESCR PID UNIT PTC PFC WIDTH VALID RELATED CATEG NATUR CURTX INTER USCON DECIM PARVAL "
     "SUBSYS VALPAR SPTYPE CORR OBTID DARC ENDIAN DESCR2 VPLB",
     "NAME"},
    {"pcpc", "PNAME DESC CODE", "PNAME"},
    {"pic", "TYPE STYPE PI1_OFF PI1_WID PI2_OFF PI2_WID APID", "TYPE"},
    {"pid", "TYPE STYPE APID PI1_VAL PI2_VAL SPID DESCR UNIT TPSD DFHSIZE TIME INTER VALID CHECK",
     "SPID"},
    {"plf", "NAME SPID OFFBY OFFBI NBOCC LGOCC", "SPID"},
    {"prf", "NUMBR DESCR INTER DSPFMT RADIX NRANGE", "NUMBR"},
    {"prv", "NUMBR MINVAL MAXVAL", "NUMBR"},
    {"tcp", "ID DESC", "ID"},
    {"tpcf", "SPID NAME", "SPID"},
    {"txf", "NUMBR DESCR RAWFMT NALIAS", "NUMBR"},
    {"txp", "NUMBR FROM TO ALTXT", "NUMBR"},
    {"vdf", "NAME COMMENT", "NAME"},
    {"vpd",
     "TPSD POS NAME GRPSIZE FIXREP CHOICE PIDREF DISDESC WIDTH JUSTIFY NEWLINE DCHAR FORM OFFSET",
     "TPSD"},
});

}  // namespace

Draft::Draft(const mission::Files& files) : path_(files.path) {
  std::size_t lines = 0;
  for (const auto& form : table_forms) {
    const auto name = std::string(form.name) + ".dat";
    const auto file = (std::filesystem::path(path_) / name).string();
    const auto found = files.contents.find(name);
    auto text = as_utf8(found != files.contents.end() ? found->second : std::string_view());
    if (!text) {
      throw Refusal{{{file}, text.error().message}};
    }
    lines += std::max(std::ranges::count(*text, '\n'), std::ranges::count(*text, '\r'));
    if (lines > max_lines) {
      throw Refusal{{{file}, fmt::format("a MIB has at most {} lines", max_lines)}};
    }
    tables_.try_emplace(form.name, form, file, std::move(*text), database_.flaws);
  }
}

mission::ParameterId Draft::add(mission::Parameter parameter) {
  if (database_.parameters.size() == mission::Database::max_parameters) {
    throw Refusal{{{path_},
                   fmt::format("a MIB has at most {} parameters and arguments",
                               mission::Database::max_parameters)}};
  }
  return database_.add(std::move(parameter));
}

mission::ContainerId Draft::add(mission::Container container) {
  constexpr std::size_t items_of_container = 20;
  spend(items_of_container);
  return database_.add(std::move(container));
}

mission::ParameterId Draft::add_hidden(std::string name, std::int64_t bits, std::int64_t initial) {
  return add(mission::Parameter{.name = std::move(name),
                                .encoding = {.width = static_cast<unsigned>(bits)},
                                .initial = Number(initial),
                                .is_initial_raw = true,
                                .is_hidden = true});
}

void Draft::spend(std::size_t items) {
  if (spent_ += items; spent_ > max_items) {
    throw Refusal{
        {{path_},
         fmt::format("the packets and parameters of a MIB use at most {} rows in all", max_items)}};
  }
}

void Draft::note(const Mistake& flaw) {
  if (noted_.insert(flaw.describe()).second) {
    database_.flaws.push_back(flaw);
  }
}

std::optional<Mistake> Draft::attempt(const std::function<void()>& read) {
  try {
    read();
    return std::nullopt;
  } catch (const Mistake& flaw) {
    note(flaw);
    return flaw;
  }
}

mission::Comparison equals(mission::ParameterId parameter, std::int64_t raw) {
  return {{parameter, true}, mission::Comparison::Operator::equal, mission::Datum(Number(raw))};
}

mission::Entry placed(std::int64_t bit, decltype(mission::Entry::what) what) {
  return {std::move(what), mission::Entry::Origin::packet_start, {bit}};
}

mission::Entry::Constant constant_of(std::uint64_t raw, std::size_t bits) {
  std::string bytes((bits + 7) / 8, '\0');
  for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte, raw >>= 8U) {
    *byte = static_cast<char>(raw);
  }
  return {std::move(bytes), bits};
}

mission::Entry::Group nest(Table::Rows rows, const std::function<Element(const Row&)>& element_of,
                           std::size_t depth) {
  mission::Entry::Group entries;
  while (!rows.empty()) {
    const auto& row = *rows.front();
    rows = rows.subspan(1);
    auto [entry, count] = element_of(row);
    if (entry) {
      entries.push_back(std::move(*entry));
    }
    const auto size = static_cast<std::size_t>(row.whole("GRPSIZE", 0, 9999, 0));
    if (size > rows.size()) {
      throw row.mistake("GRPSIZE",
                        fmt::format("is more than the {} rows that follow", rows.size()));
    }
    if (size > 0 && depth == max_group_depth) {
      throw row.mistake("GRPSIZE", fmt::format("nests more than {} groups", max_group_depth));
    }
    if (size > 0) {
      entries.push_back({.what = nest(rows.first(size), element_of, depth + 1), .count = count});
      rows = rows.subspan(size);
    }
  }
  return entries;
}

}  // namespace orrery::mib
