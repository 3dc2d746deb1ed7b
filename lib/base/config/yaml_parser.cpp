#include "orrery/config/yaml_parser.hpp"

#include <algorithm>
#include <istream>
#include <vector>

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "orrery/config/syntax_doctor.hpp"
#include "orrery/config/tree_builder.hpp"
#include "orrery/config/yaml_input.hpp"
#include "orrery/core/text.hpp"

namespace orrery::config {
namespace {

/// Hands yaml-cpp's events to a TreeBuilder, and refuses what yaml-cpp wrongly lets through.
class Parser final : private YAML::EventHandler {
 public:
  Parser(YamlInput& input, TreeBuilder& builder) : input_(input), builder_(builder) {}

  /// Throws a Refusal.
  void run() {
    try {
      std::istream stream(&input_);
      YAML::Parser parser(stream);
      while (parser.HandleNextDocument(*this)) {
      }
    } catch (const YAML::Exception& error) {
      throw diagnose(error.mark, error.msg);
    }
    // yaml-cpp lets the end of the file close a quote, if a line break comes before it.
    if (may_end_in_quote_) {
      if (const auto refusal = doctor().endless_quote(last_line_)) {
        throw located(*refusal);
      }
    }
  }

 private:
  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma, yaml-cpp gives empty documents for ever.
    if (mark.pos == document_start_) {
      throw diagnose(mark, YAML::ErrorMsg::END_OF_MAP);
    }
    document_start_ = mark.pos;
  }

  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto bytes = input_.bytes();
    const auto rest = bytes.substr(std::min<std::size_t>(mark.pos, bytes.size()), 5);
    const auto word = rest.substr(0, rest.find_first_of(" \t\r\n,]}"));
    const bool is_spelt = word == "~" || word == "null" || word == "Null" || word == "NULL";
    input_.note_progress();
    builder_.add_empty(position_of(mark), anchor, is_spelt ? Kind::null : Kind::blank);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    builder_.add_alias(begin_node(mark, ""), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    builder_.add_scalar(begin_node(mark, tag), anchor, value);
    may_end_in_quote_ = tag == "!" && (value.ends_with(' ') || value.ends_with('\n'));
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open(begin_node(mark, tag), anchor, Kind::list, style);
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value style) override {
    open(begin_node(mark, tag), anchor, Kind::mapping, style);
  }

  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

  void open(Position position, YAML::anchor_t anchor, Kind kind, YAML::EmitterStyle::value style) {
    if (style == YAML::EmitterStyle::Flow || !bracket_lines_.empty()) {
      bracket_lines_.push_back(position.line);
    }
    builder_.open(position, anchor, kind);
  }

  void close() {
    if (!bracket_lines_.empty()) {
      bracket_lines_.pop_back();
    }
    builder_.close();
  }

  Position begin_node(const YAML::Mark& mark, const std::string& tag) {
    const auto position = position_of(mark);
    if (builder_.root().has_value()) {
      throw doctor().has_document_marker(last_line_, position.line)
          ? Refusal{position, "a second YAML document starts here; a file may hold only one"}
          : diagnose(mark, YAML::ErrorMsg::END_OF_MAP);
    }
    // The reader's expected type decides, so YAML's own tags are harmless. Others promise
    // something.
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      throw Refusal{position, "the tag " + quoted(tag) +
                                  " is not supported; put text that starts with ! in quotes"};
    }
    input_.note_progress();
    last_line_ = position.line;
    may_end_in_quote_ = false;
    return position;
  }

  [[nodiscard]] SyntaxDoctor doctor() const { return SyntaxDoctor(input_.bytes()); }

  [[nodiscard]] Refusal diagnose(const YAML::Mark& mark, const std::string& complaint) const {
    const auto sound_line = bracket_lines_.empty() ? last_line_ : bracket_lines_.front();
    return located(doctor().explain({{mark.line + 1, mark.column + 1}, complaint}, sound_line));
  }

  [[nodiscard]] Refusal located(Refusal refusal) const {
    refusal.position = input_.in_file(refusal.position);
    return refusal;
  }

  [[nodiscard]] Position position_of(const YAML::Mark& mark) const {
    return input_.in_file({mark.line + 1, mark.column + 1});
  }

  YamlInput& input_;
  TreeBuilder& builder_;
  int document_start_ = -1;
  int last_line_ = 1;
  std::vector<int> bracket_lines_;  ///< Where each collection that is still open in brackets began.
  bool may_end_in_quote_ = false;
};

}  // namespace

std::optional<Element> parse_yaml(std::string bytes, const Source& source, Tree& tree,
                                  Mistakes& mistakes) {
  // What is found before a syntax error may be only its echo, so it is held back.
  Mistakes found;
  TreeBuilder builder(tree, source, found);
  try {
    YamlInput input(std::move(bytes));
    Parser(input, builder).run();
  } catch (const Refusal& refusal) {
    mistakes.add(source.place(refusal.position), refusal.message);
    return std::nullopt;
  }
  mistakes.add(found);
  return builder.root();
}

}  // namespace orrery::config
