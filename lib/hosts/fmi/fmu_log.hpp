#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include <orrery/fmi2.h>
#include <orrery/fmi3.h>

#include "orrery/core/notices.hpp"
#include "orrery/fmi/model_description.hpp"

namespace orrery {

/// Passes on what an FMU logs, and keeps the message that will explain a failure of this call.
class FmuLog {
 public:
  /// `speaker` is the id that RunningModel has in each call. Without `is_verbose`, only warnings
  /// and errors pass.
  FmuLog(Notices& notices, const std::string& speaker, const ModelDescription& model,
         bool is_verbose);

  // The callbacks. Their environment is an FmuLog.
  static void from_fmi3(void* environment, fmi3Status status, const char* category,
                        const char* message) noexcept;
  static void from_fmi2(void* environment, const char* name, fmi2Status status,
                        const char* category, const char* format, ...) noexcept;

  /// The call has succeeded, so what it logged explains no later failure.
  void forget() noexcept { explanation_size_ = 0; }

  /// The last message since then; but chatter does not displace a warning, nor that an error.
  [[nodiscard]] std::string explanation() const;

 private:
  using Text = std::array<char, 2048>;

  /// The two standards number their statuses alike.
  static void take(FmuLog* log, int status, std::string_view message) noexcept;

  /// Has each reference, such as #r16#, replaced by the variable's name. It lies in `room`.
  std::string_view with_names(std::string_view message, Text& room) const noexcept;

  std::size_t explanation_size_ = 0;  ///< First, as each call sets it.
  Notices& notices_;
  const std::string& speaker_;
  bool is_verbose_;
  std::map<std::string, std::string, std::less<>> names_;  ///< By "r16"; in FMI 3, by "16".
  int explanation_status_ = fmi3OK;
  std::unique_ptr<Text> explanation_ = std::make_unique<Text>();  ///< Out of a step's way.
};

}  // namespace orrery
