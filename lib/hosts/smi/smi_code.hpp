#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "orrery/core/result.hpp"

namespace orrery {

/// The code of one instance of an SMI model. Making it touches nothing.
class SmiCode {
 public:
  virtual ~SmiCode() = default;

  virtual Result<> load() = 0;

  /// Calls SMIModelInit, or what the language has for it.
  virtual Result<> init(const std::string& instance) = 0;

  /// Whether the machine code at `address` is this instance's. For any thread, once loaded.
  [[nodiscard]] virtual bool contains(const void* /*address*/) const { return false; }
};

/// A shared library that exports SMIModelInit.
std::unique_ptr<SmiCode> native_code(std::filesystem::path library);

/// A class in a jar, whose constructor takes an orrery.smi.Smi.
std::unique_ptr<SmiCode> java_code(std::filesystem::path jar, std::string class_name);

}  // namespace orrery
