#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "orrery/config/tree_builder.hpp"

namespace orrery::config {

/// yaml-cpp tells where it gave up, in its own terms. This finds the slip that led there.
/// It only looks at punctuation, and never decides what a valid file means.
class SyntaxDoctor {
 public:
  explicit SyntaxDoctor(std::string_view bytes);

  /// `complaint` is the parser's. All before `sound_line` is known to be complete and right.
  [[nodiscard]] Refusal explain(const Refusal& complaint, int sound_line) const;

  /// The quote that opens on `line` and is still open at the end of the file.
  [[nodiscard]] std::optional<Refusal> endless_quote(int line) const;

  /// Whether a `---` or `...` line comes after line `first`, and no later than line `last`.
  [[nodiscard]] bool has_document_marker(int first, int last) const;

 private:
  [[nodiscard]] std::size_t start_of(int line) const;
  [[nodiscard]] Position position_of(std::size_t offset) const;
  [[nodiscard]] Refusal unclosed(std::size_t offset) const;

  std::string text_;
};

/// Whether `text` starts like `key:value`, which YAML reads as one word.
bool lacks_space_after_colon(std::string_view text);

inline constexpr std::string_view space_hint = "put a space after the colon";

}  // namespace orrery::config
