#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <pugixml.hpp>

#include "orrery/config/mistakes.hpp"
#include "orrery/core/result.hpp"

// XML, read strictly. What is wrong with one definition is thrown as a Mistake.
namespace orrery::xtce {

/// Thrown for what is wrong with the file as a whole.
struct Refusal {
  Mistake mistake;
};

class Document;

/// Whether `words`, which have spaces between them, include `word`.
bool is_among(std::string_view word, std::string_view words);

/// An element, or none, which has no attributes and no children. Names have no prefix.
class Element {
 public:
  static constexpr std::size_t max_name = 1000;

  Element() = default;
  Element(pugi::xml_node node, const Document* document) : node_(node), document_(document) {}

  explicit operator bool() const { return !node_.empty(); }
  [[nodiscard]] const void* identity() const { return node_.internal_object(); }

  [[nodiscard]] std::string_view tag() const;
  [[nodiscard]] Element parent() const { return {node_.parent(), document_}; }
  [[nodiscard]] std::vector<Element> children() const;
  [[nodiscard]] std::vector<Element> children(std::string_view tags) const;
  /// The only child with one of those tags, or none.
  [[nodiscard]] Element child(std::string_view tags) const;
  [[nodiscard]] Element required(std::string_view tags) const;

  /// Fails on text, and on any attribute or child that is not known and is more than a remark.
  void allow(std::string_view known, std::string_view also = {}) const;
  void refuse_text() const;

  [[nodiscard]] bool has(const char* attribute) const {
    return !node_.attribute(attribute).empty();
  }
  // Without a fallback, the attribute is required.
  [[nodiscard]] std::string_view word(const char* attribute,
                                      std::optional<std::string_view> fallback = {}) const;
  [[nodiscard]] std::int64_t integer(const char* attribute,
                                     std::optional<std::int64_t> fallback = {}) const;
  [[nodiscard]] double real(const char* attribute, std::optional<double> fallback = {}) const;
  [[nodiscard]] bool flag(const char* attribute, bool fallback) const;
  /// A name or a reference.
  [[nodiscard]] std::string_view name(const char* attribute = "name") const;

  /// Without white space at its ends.
  [[nodiscard]] std::string text() const;
  /// The short one, or else the long one, on one line.
  [[nodiscard]] std::string description() const;

  /// About the bytes that it takes in the file.
  [[nodiscard]] std::size_t weight() const;
  [[nodiscard]] bool reads_as(Element other) const;

  [[nodiscard]] Place place() const;
  [[nodiscard]] Mistake mistake(std::string message) const { return {place(), std::move(message)}; }
  [[noreturn]] void fail(std::string message) const;
  /// For an element of XTCE that Orrery has no use for.
  [[nodiscard]] Mistake unsupported() const;

  template <class T>
  T checked(Result<T> result, std::string_view what) const {
    if (!result) {
      fail(std::string(what) + ": " + result.error().message);
    }
    return std::move(*result);
  }

 private:
  void refuse_entities(std::string_view value) const;

  pugi::xml_node node_;
  const Document* document_ = nullptr;
};

class Document {
 public:
  static constexpr int max_depth = 64;
  static constexpr std::size_t max_marks = 20'000'000;

  /// Throws a Refusal.
  Document(std::string_view bytes, std::string file);

  [[nodiscard]] Element root() const { return {xml_.document_element(), this}; }
  [[nodiscard]] Place place_at(std::ptrdiff_t offset) const;

 private:
  void check_depth(pugi::xml_node node, int depth) const;

  std::string file_;
  std::string text_;  ///< Parsed in place.
  std::vector<std::ptrdiff_t> line_starts_;
  pugi::xml_document xml_;
};

}  // namespace orrery::xtce
