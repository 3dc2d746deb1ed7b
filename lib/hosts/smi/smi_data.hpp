#pragma once

#include <map>
#include <string>
#include <vector>

#include <orrery/smi.h>

#include "orrery/sim/equipment.hpp"
#include "orrery/smi/start_parameters.hpp"

namespace orrery {

/// The variables that one SMI model has published, and their way to and from its ports.
class SmiData {
 public:
  static constexpr std::size_t max_count = 65'536;

  /// A variable, an array or a text, as the model gave it.
  struct Publication {
    std::string name;
    SMIType type;
    void* address;
    std::size_t count;
    SMIAccess access;
    std::string unit{};
  };

  [[nodiscard]] static bool is_valid(SMIType type, SMIAccess access);

  /// The variable takes its start value at once, so that the model can work on from it.
  void publish(SMIId id, Publication publication, StartParameters& start);

  /// False if there is no such data.
  bool set_unit(SMIId id, std::string unit);

  /// Declares a port for each variable, at its start value or else at the one that it now holds.
  void declare(const std::string& model_id, Ports& ports, StartParameters& start);

  [[nodiscard]] const std::vector<Variable>& inputs() const noexcept { return inputs_; }
  [[nodiscard]] const std::vector<Variable>& outputs() const noexcept { return outputs_; }

  /// By their ids, until they have been declared.
  [[nodiscard]] const std::map<SMIId, Publication>& publications() const noexcept {
    return undeclared_;
  }

  void transfer(StateArchive& archive);

 private:
  /// Calls `use(name, variable)` for each value, after giving it its start value.
  template <class Use>
  static void start_each(const Publication& publication, StartParameters& start, Use use);

  std::map<SMIId, Publication> undeclared_;
  std::vector<Variable> inputs_;
  std::vector<Variable> outputs_;
};

}  // namespace orrery
