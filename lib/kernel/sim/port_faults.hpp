#pragma once

#include <vector>

#include "orrery/sim/simulation.hpp"

namespace orrery {

/// Faults on any port, which its model knows nothing of. One on an OUT port changes what everyone
/// else sees. One on an IN port changes only what its model sees.
class PortFaults final : public FaultSite, ParameterStore::Filter {
 public:
  explicit PortFaults(Simulation& simulation) : simulation_(simulation) {}

  /// Ends loading, after the fault table has.
  void seal();

  // Around the models' steps.
  void distort_inputs(SimTime t) noexcept;
  void restore_inputs() noexcept;

  /// Whether a fault, in force or to come, is on the parameter of that index or on a later one.
  [[nodiscard]] bool reach_parameters_from(std::size_t first) const noexcept;

  void transfer(StateArchive& archive);

  [[nodiscard]] bool has_target(std::string_view target) const override;
  [[nodiscard]] std::vector<std::string> targets() const override;
  [[nodiscard]] Result<FaultEffect> resolve(const FaultRequest& request) const override;
  void adopt(SimTime time, std::span<const FaultEffect> in_force) noexcept override;

 private:
  /// Values that are kept aside, laid out like a store's.
  struct Shadow {
    std::vector<Word> words;
    std::vector<SimTime> stamps;

    void fit(const SlotTable& table);
    void keep(const SlotTable& table, std::size_t index) noexcept;
    void put_back(SlotTable& table, std::size_t index) const noexcept;
    void transfer(StateArchive& archive, const SlotTable& table, std::size_t index);
  };

  /// What is kept for one of the two stores.
  struct Side {
    SlotTable& table;
    std::vector<std::size_t>& faulty;  ///< Ascending.
    Shadow truth{};
    Shadow held{};                       ///< What was seen when the port froze.
    std::vector<std::uint8_t> frozen{};  ///< Whether `held` is in use.
  };

  /// Calls `visit(side, index)` for each port of an effect.
  template <class Visit>
  void for_each_port(const FaultEffect& effect, Visit visit) noexcept;

  void filter(std::size_t index) noexcept override;
  void distort(Side& side, std::size_t index, SimTime moment) noexcept;

  Simulation& simulation_;
  std::vector<FaultEffect> effects_;
  std::vector<std::size_t> faulty_inputs_;
  Side outputs_{simulation_.parameters.slots(), filtered};
  Side inputs_{simulation_.commands.slots(), faulty_inputs_};
};

}  // namespace orrery
