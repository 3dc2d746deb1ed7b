#pragma once

#include <filesystem>

#include "orrery/campaign/deadline.hpp"
#include "orrery/campaign/findings.hpp"

namespace orrery::campaign {

/// Node.js, with the module that runs a procedure in it.
class Interpreter {
 public:
  static constexpr std::string_view log_name = "procedure.log";

  static Result<Interpreter> find();

  /// Runs a procedure to its end, or to the deadline. Nothing that it started is left.
  /// `arguments` is main.mjs's argument, and what the script prints is kept in `folder`.
  void run(const Json& arguments, const std::filesystem::path& folder, const Deadline& deadline,
           Findings& findings) const;

 private:
  Interpreter(std::filesystem::path node, std::filesystem::path main)
      : node_(std::move(node)), main_(std::move(main)) {}

  std::filesystem::path node_;
  std::filesystem::path main_;
};

}  // namespace orrery::campaign
