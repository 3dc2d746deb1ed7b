#pragma once

#include <cstddef>
#include <streambuf>
#include <string>
#include <string_view>

#include "orrery/config/tree.hpp"

namespace orrery::config {

/// The bytes of a file as yaml-cpp 0.7 needs to be given them.
class YamlInput : public std::streambuf {
 public:
  /// Throws a Refusal if they are not text.
  explicit YamlInput(std::string bytes);

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

  /// Where a position in bytes() is in the file as it was written.
  [[nodiscard]] Position in_file(Position position) const;

  /// The parser has delivered a node, so it is not hoarding what it has read.
  void note_progress() { open_brackets_ = commas_ = 0; }

 protected:
  /// Throws a Refusal once what the parser holds back is sure to pass a limit.
  int_type underflow() override;

 private:
  void prepare_json();

  std::string bytes_;
  int marked_line_ = 0;  ///< The line that a document marker was put in front of, if any.
  std::size_t open_brackets_ = 0;
  std::size_t commas_ = 0;
};

}  // namespace orrery::config
