#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <memory_resource>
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

/// Zeros, which go with `memory`.
template <class T>
std::span<T> make_array(std::size_t size, std::pmr::monotonic_buffer_resource& memory) {
  auto* array = std::pmr::polymorphic_allocator<T>(&memory).allocate(size);
  std::uninitialized_value_construct_n(array, size);
  return {array, size};
}

/// Variables of one type that cross between ports and an FMU in one call, without allocating.
/// It and its arrays lie in `memory`, and go with that.
class FmuBatch {
 public:
  struct Members {
    std::vector<std::uint32_t> references;  ///< One for each variable.
    std::vector<std::uint32_t> ports;       ///< An offset for each element.
  };

  static FmuBatch* sending(FmuInstance& instance, FmiType type, const Members& members,
                           std::pmr::monotonic_buffer_resource& memory);
  static FmuBatch* receiving(FmuInstance& instance, FmiType type, const Members& members,
                             const NarrowPorts& narrow,
                             std::pmr::monotonic_buffer_resource& memory);

  /// Once the ports have their places. If they lie as the FMU has the values, it gets them there.
  void bind(Equipment& equipment);

  /// Sets the variables to their IN ports' values.
  void send(FmuInstance& instance, Equipment& equipment) {
    if (!is_in_place_) {
      convert(equipment);
    }
    call(instance);
  }

  /// Writes the variables' values to their OUT ports.
  void receive(FmuInstance& instance, Equipment& equipment) {
    call(instance);
    if (!is_in_place_) {
      convert(equipment);
    }
  }

  FmuBatch* next = nullptr;  ///< For its owner to make a list.

 protected:
  FmuBatch(FmuInstance::Accessor accessor, const Members& members, void* values,
           bool is_like_its_ports, std::pmr::monotonic_buffer_resource& memory);
  ~FmuBatch() = default;

  [[nodiscard]] std::span<const std::uint32_t> ports() const { return {numbers_, size_}; }
  [[nodiscard]] void* values() const { return values_; }

 private:
  /// From the ports to values(), or back.
  virtual void convert(Equipment& equipment) = 0;

  void call(FmuInstance& instance) const {
    instance.access(accessor_, {numbers_ + size_, variables_}, values_, size_);
  }

  FmuInstance::Accessor accessor_;
  void* values_;
  std::uint32_t* numbers_;  ///< The ports, and then the references.
  std::uint32_t variables_;
  std::uint32_t size_;
  bool is_in_place_;
};

// For loading: all the elements of one variable. One that the FMU leaves unwritten is taken
// from `expected`.
void set_variable(FmuInstance& instance, const FmiVariable& variable,
                  std::span<const FmiValue> values);
std::vector<FmiValue> get_variable(FmuInstance& instance, const FmiVariable& variable,
                                   std::size_t count, std::span<const FmiValue> expected = {});

}  // namespace orrery
