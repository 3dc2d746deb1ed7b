// orrery decode, for a candump log and a DBC file

#include <climits>

#include <fmt/core.h>

#include "daemon/cli/decode_report.hpp"
#include "daemon/cli/value_text.hpp"
#include "orrery/capture/candump.hpp"
#include "orrery/core/text.hpp"
#include "orrery/dbc/database.hpp"
#include "orrery/export/export.hpp"
#include "orrery/rpc/rpc_error.hpp"
#include "orrery/system/text_file.hpp"

namespace orrery {
namespace {

/// One pass through a log.
class LogDecoding {
 public:
  LogDecoding(const Arguments& arguments, const dbc::Database& database, DecodeReport& report)
      : interfaces_(arguments.all("--interface")),
        database_(database),
        report_(report),
        text_(report.text()),
        keys_(report.kinds().size()) {}

  DecodeReport::Totals run() {
    if (report_.form() == DecodeReport::Form::csv) {
      append_headings();
    }
    auto reader = LineReader::open(report_.file());
    auto lines = reader.and_then([&](const auto& /*opened*/) { return reader->next(); });
    for (; lines && !lines->empty(); lines = reader->next()) {
      for (auto rest = *lines; !rest.empty();) {
        decode_line(take_line(rest));
      }
      if (!report_.advance(lines->size())) {
        return totals();
      }
    }
    if (!lines) {
      report_.stop("cannot read it: " + lines.error().message);
    } else if (report_.count() == 0 && bad_lines_ > 0) {
      report_.stop("no line of it is a frame; expected a log from candump");
    } else if (report_.count() == 0 && !interfaces_.empty()) {
      report_.stop("no frame of it is from " + some_of(interfaces_) + "; see --interface");
    }
    return totals();
  }

 private:
  [[nodiscard]] DecodeReport::Totals totals() const {
    return {{"frames", report_.count()},
            {"unknown", report_.count(mission::Outcome::unknown)},
            {"short", report_.count(mission::Outcome::too_short)},
            {"bad_lines", bad_lines_}};
  }

  [[nodiscard]] Place place() const {
    return {report_.file(), static_cast<int>(std::min<std::int64_t>(line_, INT_MAX))};
  }

  void decode_line(std::string_view line) {
    ++line_;
    const auto is_frame = candump::read_line(line, entry_);
    if (!is_frame) {
      ++bad_lines_;
      if (report_.takes_warnings()) {
        report_.warn({place(), fmt::format("{}; left out: {}", is_frame.error(), quoted(line))});
      }
    } else if (*is_frame &&
               (interfaces_.empty() || std::ranges::count(interfaces_, entry_.interface) > 0)) {
      decode_frame(entry_.frame());
    }
  }

  void decode_frame(const Frame& frame) {
    using enum mission::Outcome;
    const auto* message = frame.has(frame_flag::error)
                              ? nullptr
                              : database_.find(frame.address & ~can::remote_request);
    const auto kind = message != nullptr ? database_.index_of(*message) : report_.unknown_kind();
    const auto& layout =
        message != nullptr && !frame.has(can::flag::remote) ? message->layout : no_fields_;
    layout.unpack(frame.bytes, cells_);
    const bool is_short = &layout != &no_fields_ && frame.bytes.size() < message->size;
    if (is_short && report_.takes_warnings()) {
      report_.warn({place(), fmt::format("the frame has {} of the {} bytes of {}",
                                         frame.bytes.size(), message->size, message->name)});
    }
    const auto outcome = message == nullptr ? unknown : is_short ? too_short : whole;
    if (!report_.add(kind, outcome)) {
      return;
    }
    if (report_.form() == DecodeReport::Form::json) {
      append_json(frame, kind);
      append_objects(layout, kind);
    } else if (report_.form() == DecodeReport::Form::csv) {
      append_cells(frame, kind, outcome, layout);
    } else {
      append_words(frame, kind, layout);
    }
  }

  static bool is_extended(const Frame& frame) { return (frame.address & can::extended) != 0; }

  static std::string id_of(const Frame& frame) {
    return fmt::format("{:0{}X}", can::id_of(frame.address), is_extended(frame) ? 8 : 3);
  }

  void append_value(const LayoutField& field, std::uint64_t raw, Notation notation) {
    if (field.encoding.is_integer()) {
      append_raw(text_, field.encoding, raw, notation);
    } else {
      append_number(text_, field.encoding.decode(raw), notation);
    }
  }

  /// Where there is room for one form of a value. Returns whether its unit applies.
  bool append_shown(const LayoutField& field, std::uint64_t raw, Notation notation) {
    if (report_.wants_raw()) {
      append_raw(text_, field.encoding, raw, notation);
      return false;
    }
    if (const auto* label = field.label_of(raw)) {
      append_text(text_, *label, notation);
      return false;
    }
    append_value(field, raw, notation);
    return true;
  }

  void append_json(const Frame& frame, std::size_t kind) {
    const auto text_or_null = [this](std::string_view text) {
      if (text.empty()) {
        text_.append("null");
        return;
      }
      text_.append("\"");
      text_.append(text);  // A name or a time has nothing to escape.
      text_.append("\"");
    };
    text_.append(R"({"name":)");
    text_or_null(report_.kinds()[kind].name);
    text_.append(R"(,"time":)");
    text_or_null(entry_.time);
    text_.append(R"(,"interface":)");
    append_text(text_, entry_.interface, Notation::json);
    text_.append(R"(,"id":)");
    text_.append_number(can::id_of(frame.address));
    text_.append(is_extended(frame) ? R"(,"extended":true,)" : R"(,"extended":false,)");
    if (frame.flags != 0) {
      text_.append(frame.has(can::flag::fd) ? R"("fd":true,)" : "");
      text_.append(frame.has(can::flag::remote) ? R"("remote":true,)" : "");
      text_.append(frame.has(frame_flag::error) ? R"("error":true,)" : "");
    }
    text_.append(R"("data":")");
    append_hex(text_, frame.has(can::flag::remote) ? "" : frame.bytes);
  }

  void append_objects(const Layout& layout, std::size_t kind) {
    const auto& fields = layout.fields();
    auto& keys = keys_[kind];
    while (keys.size() < fields.size()) {
      keys.push_back(',' + dump(fields[keys.size()].name) + ':');
    }
    const auto append_object = [&](std::string_view opening, auto has_item, auto append_item) {
      text_.append(opening);
      std::size_t skipped = 1;  // The comma of the first.
      for (std::size_t index = 0; index < fields.size(); ++index) {
        if (cells_[index].is_present && has_item(fields[index], cells_[index].raw)) {
          text_.append(std::string_view(keys[index]).substr(std::exchange(skipped, 0)));
          append_item(fields[index], cells_[index].raw);
        }
      }
    };
    const auto always = [](const LayoutField& /*field*/, std::uint64_t /*raw*/) { return true; };
    append_object(R"(","raw":{)", always, [this](const LayoutField& field, std::uint64_t raw) {
      append_raw(text_, field.encoding, raw, Notation::json);
    });
    append_object(R"(},"values":{)", always, [this](const LayoutField& field, std::uint64_t raw) {
      append_value(field, raw, Notation::json);
    });
    append_object(R"(},"labels":{)", std::mem_fn(&LayoutField::label_of),
                  [this](const LayoutField& field, std::uint64_t raw) {
                    append_text(text_, *field.label_of(raw), Notation::json);
                  });
    text_.append("}}");
  }

  void append_words(const Frame& frame, std::size_t kind, const Layout& layout) {
    const auto name = frame.has(frame_flag::error)     ? "(error)"
                      : kind == report_.unknown_kind() ? "(unknown)"
                                                       : printable(report_.kinds()[kind].name);
    text_.append(fmt::format("{}{}{}  {:>8}  {:<24}  ", entry_.time,
                             entry_.time.empty() ? "" : "  ", printable(entry_.interface),
                             id_of(frame), name));
    if (frame.has(can::flag::remote)) {
      text_.append("remote request");
    } else if (layout.fields().empty()) {
      append_hex(text_, frame.bytes);
    }
    std::string_view comma;
    for (std::size_t index = 0; index < layout.fields().size(); ++index) {
      if (const auto& field = layout.fields()[index]; cells_[index].is_present) {
        text_.append(fmt::format("{}{} = ", std::exchange(comma, ", "), printable(field.name)));
        if (append_shown(field, cells_[index].raw, Notation::words) && !field.unit.empty()) {
          text_.append(' ' + printable(field.unit));
        }
      }
    }
    text_.append("\n");
  }

  void append_headings() {
    text_.append("time,interface,id,name,outcome");
    for (const auto& message : database_.messages()) {
      first_columns_.push_back(columns_);
      if (report_.kinds()[database_.index_of(message)].has_columns) {
        for (const auto& field : message.layout.fields()) {
          text_.append(',' + csv_heading(message.name + '.' + field.name));
          ++columns_;
        }
      }
    }
    first_columns_.push_back(0);
    text_.append("\n");
  }

  void append_cells(const Frame& frame, std::size_t kind, mission::Outcome outcome,
                    const Layout& layout) {
    text_.append(entry_.time.starts_with('-') ? csv_text(entry_.time) : entry_.time);
    text_.append(fmt::format(",{},0x{},{},{}", csv_heading(entry_.interface), id_of(frame),
                             report_.kinds()[kind].name,
                             mission::outcome_names[index_of(outcome)]));
    append_commas(text_, first_columns_[kind]);
    for (std::size_t index = 0; index < layout.fields().size(); ++index) {
      text_.append(",");
      if (cells_[index].is_present) {
        append_shown(layout.fields()[index], cells_[index].raw, Notation::csv);
      }
    }
    append_commas(text_, columns_ - first_columns_[kind] - layout.fields().size());
    text_.append("\n");
  }

  std::vector<std::string> interfaces_;
  const dbc::Database& database_;
  DecodeReport& report_;
  TextBuffer& text_;
  const Layout no_fields_ = *Layout::compile({});

  // By kind.
  std::vector<std::vector<std::string>> keys_;  ///< Of JSON, each after a comma.
  std::vector<std::size_t> first_columns_;
  std::size_t columns_ = 0;

  candump::Entry entry_;
  std::vector<Layout::Cell> cells_ = std::vector<Layout::Cell>(dbc::max_signals_in_message);
  std::int64_t line_ = 0;
  std::int64_t bad_lines_ = 0;
};

}  // namespace

int decode_log(const Arguments& arguments, const Output& output) {
  const auto database = dbc::Database::read(arguments.one("--database"));
  if (!database) {
    throw rpc_error(std::vector{database.error()});
  }
  std::vector<DecodeReport::Kind> kinds;
  for (const auto& message : database->messages()) {
    kinds.push_back({message.name});
  }
  DecodeReport report(arguments, output, std::move(kinds), database->flaws());
  return report.run([&] { return LogDecoding(arguments, *database, report).run(); });
}

}  // namespace orrery
