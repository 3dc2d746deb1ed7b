#include "orrery/xtce/element.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/system/text_file.hpp"

namespace orrery::xtce {
namespace {

constexpr std::string_view white_space = " \t\r\n";
constexpr std::string_view remarks =
    "name shortDescription LongDescription AliasSet AncillaryDataSet xmlns";

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  for (auto start = text.find_first_not_of(white_space); start != std::string_view::npos;) {
    const auto end = text.find_first_of(white_space, start);
    words.emplace_back(text.substr(start, end - start));
    start = text.find_first_not_of(white_space, end);
  }
  return words;
}

std::string joined_words(std::string_view text, std::string_view between) {
  std::string all;
  for (const auto& word : split_words(text)) {
    all.append(all.empty() ? "" : between).append(word);
  }
  return all;
}

bool is_character_data(pugi::xml_node node) {
  return node.type() == pugi::node_pcdata || node.type() == pugi::node_cdata;
}

/// A comment may stand in the middle of it.
std::string character_data(pugi::xml_node node) {
  std::string text;
  for (const auto part : node) {
    text += is_character_data(part) ? part.value() : "";
  }
  return text;
}

}  // namespace

bool is_among(std::string_view word, std::string_view words) {
  for (auto at = words.find(word); at != std::string_view::npos; at = words.find(word, at + 1)) {
    const auto end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) {
      return !word.empty() && word.find(' ') == std::string_view::npos;
    }
  }
  return false;
}

std::string_view Element::tag() const {
  const auto* colon = std::strchr(node_.name(), ':');
  return colon != nullptr ? colon + 1 : node_.name();
}

std::vector<Element> Element::children() const {
  std::vector<Element> found;
  for (auto node = node_.first_child(); !node.empty(); node = node.next_sibling()) {
    if (node.type() == pugi::node_element) {
      found.emplace_back(node, document_);
    }
  }
  return found;
}

std::vector<Element> Element::children(std::string_view tags) const {
  auto found = children();
  std::erase_if(found, [&](Element each) { return !is_among(each.tag(), tags); });
  return found;
}

Element Element::child(std::string_view tags) const {
  Element found;
  for (auto node = node_.first_child(); !node.empty(); node = node.next_sibling()) {
    if (const Element each(node, document_); is_among(each.tag(), tags)) {
      if (found) {
        each.fail(fmt::format("{} has {} already; keep one of the two", tag(), found.tag()));
      }
      found = each;
    }
  }
  return found;
}

Element Element::required(std::string_view tags) const {
  const auto found = child(tags);
  if (!found) {
    fail(fmt::format("{} needs {}", tag(), joined_words(tags, " or ")));
  }
  return found;
}

void Element::allow(std::string_view known, std::string_view also) const {
  const auto check = [&](Element where, std::string_view kind, std::string_view word) {
    if (!is_among(word, known) && !is_among(word, also) && !is_among(word, remarks)) {
      where.fail(fmt::format("unknown {} {} in {}{}", kind, quoted(word), tag(),
                             did_you_mean(word, split_words(fmt::format("{} {}", known, also)))));
    }
  };
  for (auto each = node_.first_attribute(); !each.empty(); each = each.next_attribute()) {
    if (std::strchr(each.name(), ':') == nullptr) {
      check(*this, "attribute", each.name());
      if (node_.attribute(each.name()) != each) {
        fail(fmt::format("{} has the attribute {} twice", tag(), each.name()));
      }
    }
  }
  refuse_text();
  for (auto node = node_.first_child(); !node.empty(); node = node.next_sibling()) {
    const Element each(node, document_);
    check(each, "element", each.tag());
  }
}

void Element::refuse_text() const {
  if (const auto node = node_.find_child(is_character_data)) {
    refuse_entities(node.value());
    fail(fmt::format("{} holds the text {}, where only elements belong", tag(),
                     quoted(joined_words(node.value(), " "))));
  }
}

/// pugixml leaves a reference to an entity as it is, unless XML itself defines that.
void Element::refuse_entities(std::string_view value) const {
  for (auto at = value.find('&'); at != std::string_view::npos; at = value.find('&', at + 1)) {
    const auto end = value.find_first_of("&; ", at + 1);
    if (end != std::string_view::npos && end > at + 1 && value[end] == ';') {
      fail(fmt::format("the entity {} is not expanded; write its text in its place",
                       quoted(value.substr(at, end + 1 - at))));
    }
  }
}

std::string_view Element::word(const char* attribute,
                               std::optional<std::string_view> fallback) const {
  if (const auto found = node_.attribute(attribute)) {
    const std::string_view value = found.value();
    refuse_entities(value);
    return value;
  }
  if (!fallback) {
    fail(fmt::format("{} needs the attribute {}", tag(), attribute));
  }
  return *fallback;
}

std::int64_t Element::integer(const char* attribute, std::optional<std::int64_t> fallback) const {
  return fallback && !has(attribute) ? *fallback
                                     : checked(parse_integer(word(attribute)), attribute);
}

double Element::real(const char* attribute, std::optional<double> fallback) const {
  return fallback && !has(attribute) ? *fallback : checked(parse_real(word(attribute)), attribute);
}

bool Element::flag(const char* attribute, bool fallback) const {
  return has(attribute) ? checked(parse_boolean(word(attribute)), attribute) : fallback;
}

std::string_view Element::name(const char* attribute) const {
  const auto value = trimmed(word(attribute));
  if (value.empty() || value.size() > max_name || printable(value) != value) {
    fail(fmt::format("{} has 1 to {} bytes, and no control characters", attribute, max_name));
  }
  return value;
}

std::string Element::text() const {
  if (const auto inner = children(); !inner.empty()) {
    inner.front().fail(fmt::format("{} holds text, and no elements", tag()));
  }
  auto all = character_data(node_);
  refuse_entities(all);
  all.erase(all.find_last_not_of(white_space) + 1);
  return all.erase(0, all.find_first_not_of(white_space));
}

std::string Element::description() const {
  auto line = joined_words(node_.attribute("shortDescription").value(), " ");
  if (line.empty()) {
    const auto longer = children("LongDescription");
    line = longer.empty() ? "" : joined_words(character_data(longer.front().node_), " ");
  }
  return line;
}

std::size_t Element::weight() const {
  constexpr std::size_t markup = 16;
  auto sum = markup + std::strlen(node_.value());
  for (auto each = node_.first_attribute(); !each.empty(); each = each.next_attribute()) {
    sum += markup + std::strlen(each.value());
  }
  for (auto node = node_.first_child(); !node.empty(); node = node.next_sibling()) {
    sum += Element(node, document_).weight();
  }
  return sum;
}

bool Element::reads_as(Element other) const {
  const auto is_spelt_alike = [](auto a, auto b) {
    return std::strcmp(a.name(), b.name()) == 0 && std::strcmp(a.value(), b.value()) == 0;
  };
  const auto is_alike = [&](pugi::xml_node a, pugi::xml_node b) {
    return Element(a, document_).reads_as({b, document_});
  };
  return is_spelt_alike(node_, other.node_) &&
         std::equal(node_.attributes_begin(), node_.attributes_end(),
                    other.node_.attributes_begin(), other.node_.attributes_end(), is_spelt_alike) &&
         std::equal(node_.begin(), node_.end(), other.node_.begin(), other.node_.end(), is_alike);
}

Place Element::place() const {
  return document_->place_at(node_.offset_debug() - 1);  // The offset is that of its tag, after <.
}

void Element::fail(std::string message) const {
  throw mistake(std::move(message));
}

Mistake Element::unsupported() const {
  return mistake(fmt::format("{} is not supported", printable(tag())));
}

Document::Document(std::string_view bytes, std::string file) : file_(std::move(file)) {
  auto text = as_utf8(bytes);
  if (!text) {
    throw Refusal{{{file_}, text.error().message}};
  }
  text_ = std::move(*text);
  // Each of these takes many times its byte in memory.
  const auto is_mark = [](char c) { return c == '<' || c == '=' || c == '\n' || c == '\r'; };
  if (text_.size() > max_marks &&
      std::ranges::count_if(text_, is_mark) > std::ptrdiff_t{max_marks}) {
    throw Refusal{
        {{file_},
         fmt::format("an XTCE file has at most {} tags, attributes and lines", max_marks)}};
  }
  for (std::string_view rest = text_; !rest.empty(); take_line(rest)) {
    line_starts_.push_back(rest.data() - text_.data());
  }
  if (const auto zero = text_.find('\0'); zero != std::string::npos) {
    throw Refusal{{place_at(static_cast<std::ptrdiff_t>(zero)),
                   "this is not XML: it has a zero byte; save the file as UTF-8"}};
  }
  const auto parsed = xml_.load_buffer_inplace(
      text_.data(), text_.size(), pugi::parse_default | pugi::parse_doctype, pugi::encoding_utf8);
  if (!parsed) {
    throw Refusal{
        {place_at(parsed.offset), fmt::format("this is not XML: {}", parsed.description())}};
  }
  for (const auto node : xml_) {
    if (node.type() == pugi::node_doctype && std::strstr(node.value(), "<!ATTLIST") != nullptr) {
      throw Refusal{
          {place_at(node.offset_debug()),
           "the attributes that a DOCTYPE gives are not read; write them in the elements"}};
    }
    if (node.type() == pugi::node_element && node != xml_.document_element()) {
      throw Refusal{Element(node, this).mistake("this is not XML: it has a second root element")};
    }
  }
  check_depth(xml_.document_element(), 1);
}

void Document::check_depth(pugi::xml_node node, int depth) const {
  if (depth > max_depth && node.type() == pugi::node_element) {
    throw Refusal{
        Element(node, this).mistake(fmt::format("elements nest at most {} deep", max_depth))};
  }
  for (auto each = node.first_child(); !each.empty(); each = each.next_sibling()) {
    check_depth(each, depth + 1);
  }
}

Place Document::place_at(std::ptrdiff_t offset) const {
  const auto next = std::ranges::upper_bound(line_starts_, offset);
  if (next == line_starts_.begin()) {
    return {file_};
  }
  return {file_, static_cast<int>(next - line_starts_.begin()),
          static_cast<int>(offset - *std::prev(next) + 1)};
}

}  // namespace orrery::xtce
