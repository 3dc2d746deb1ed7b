#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "orrery/fmi/fmu_instance.hpp"
#include "orrery/sim/equipment.hpp"

namespace orrery {

/// The outputs that an FMU can give more than a port holds: texts, and those of type UInt64.
class NarrowPorts {
 public:
  explicit NarrowPorts(Notices& notices) : notices_(notices) {}

  void add(std::uint32_t offset, std::string name) { names_[offset] = std::move(name); }
  void set_wired(std::vector<std::uint32_t> offsets) { wired_ = std::move(offsets); }

  /// Counts a value that was cut. If a wire would carry it on, throws an Interruption instead.
  void report(const Equipment& equipment, std::uint32_t offset, std::string_view excess) const;

 private:
  Notices& notices_;
  std::map<std::uint32_t, std::string> names_;
  std::vector<std::uint32_t> wired_;
};

/// Variables of one type that cross between ports and an FMU in one call, without allocating.
class FmuBatch {
 public:
  struct Members {
    std::vector<std::uint32_t> references;  ///< One for each variable.
    std::vector<std::uint32_t> ports;       ///< An offset for each element.
  };

  /// Sets the variables to their IN ports' values.
  static std::unique_ptr<FmuBatch> sending(FmuInstance& instance, FmiType type, Members members);

  /// Writes the variables' values to their OUT ports.
  static std::unique_ptr<FmuBatch> receiving(FmuInstance& instance, FmiType type, Members members,
                                             const NarrowPorts& narrow);

  virtual ~FmuBatch() = default;

  virtual void carry(Equipment& equipment) = 0;
};

// For loading: all the elements of one variable. One that the FMU leaves unwritten is taken
// from `expected`.
void set_variable(FmuInstance& instance, const FmiVariable& variable,
                  std::span<const FmiValue> values);
std::vector<FmiValue> get_variable(FmuInstance& instance, const FmiVariable& variable,
                                   std::size_t count, std::span<const FmiValue> expected = {});

}  // namespace orrery
