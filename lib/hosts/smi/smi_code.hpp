#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <unordered_map>

#include "orrery/sim/simulation.hpp"

namespace orrery {

/// Of the instances that share their code.
struct SharedCode {
  /// The id of the instance that has published each address.
  std::unordered_map<const void*, std::string> publishers;
};

/// The code of one instance of an SMI model. Making it touches nothing.
class SmiCode {
 public:
  virtual ~SmiCode() = default;

  virtual Result<> load(Simulation& simulation) = 0;

  /// Calls SMIModelInit, or what the language has for it.
  virtual Result<> init(const std::string& instance) = 0;

  /// The instance has declared itself re-entrant: those of its file that load later in this run
  /// take the same code. Returns what they all have in common.
  virtual SharedCode& share() = 0;

  /// Whether it runs in code that it, or an earlier instance, has shared.
  [[nodiscard]] virtual bool is_shared() const = 0;

  /// As SharedState finds it, once loaded.
  [[nodiscard]] virtual std::string shared_state() const = 0;

  /// Whether the machine code at `address` is this instance's. For any thread, once loaded.
  [[nodiscard]] virtual bool contains(const void* /*address*/) const { return false; }
};

/// A shared library that exports SMIModelInit.
std::unique_ptr<SmiCode> native_code(std::filesystem::path library);

/// A class in a jar, whose constructor takes an orrery.smi.Smi.
std::unique_ptr<SmiCode> java_code(std::filesystem::path jar, std::string class_name);

}  // namespace orrery
