#pragma once

#include <functional>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include "orrery/system/descriptor.hpp"

namespace orrery {

struct RpcError;

/// A command's standard output. Whatever else in the process prints there, a model for instance,
/// goes to standard error instead, so a JSON document stays whole.
class Output {
 public:
  using View = std::function<std::string(const nlohmann::json&)>;

  explicit Output(bool as_json);

  [[nodiscard]] bool as_json() const { return as_json_; }
  [[nodiscard]] bool is_terminal() const;

  /// Prints a result as JSON, or else as `view` words it. Returns `status`, unless it cannot print.
  int report(const nlohmann::json& result, const View& view, int status = 0);

  /// Says what went wrong on standard error, and in JSON too if that was asked for.
  /// Returns the exit status.
  int fail(const RpcError& error);

  [[nodiscard]] bool print(std::string_view text) const { return stream_.write_all(text); }

 private:
  bool as_json_;
  Descriptor stream_;
};

/// For a command that prints messages as it goes, when print() has failed. Returns the exit status.
int report_unprinted();

}  // namespace orrery
