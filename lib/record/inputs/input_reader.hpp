#pragma once

#include <map>

#include "orrery/inputs/input_record.hpp"
#include "orrery/run_file/run_reader.hpp"

namespace orrery {

/// Gives the inputs of a run file or a checkpoint in the order in which the run had them.
class InputReader {
 public:
  explicit InputReader(const RunReader& file) : blocks_(file.blocks(std::string(input_stream))) {}

  /// Nothing after the last, or after an error. Records of names are taken in, and not given.
  std::optional<InputRecord> next();

  /// How many records it has read, those of names among them.
  [[nodiscard]] std::uint64_t count() const noexcept { return count_; }
  [[nodiscard]] const std::optional<Error>& error() const noexcept { return error_; }

 private:
  bool has_more();
  bool take_names(InputRecord& record);

  BlockCursor blocks_;
  std::shared_ptr<const std::string> block_;
  std::string_view rest_;
  std::map<std::int64_t, InputRecord::Names> lists_;
  std::uint64_t count_ = 0;
  bool is_over_ = false;
  std::optional<Error> error_;
};

}  // namespace orrery
