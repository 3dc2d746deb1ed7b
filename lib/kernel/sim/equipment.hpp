#pragma once

#include <memory>
#include <type_traits>

#include "orrery/sim/model_adapter.hpp"
#include "orrery/sim/ports.hpp"

namespace orrery {

/// A model with typed ports. In on_tick() it reads its inputs and writes its outputs; the master
/// brings the former and publishes the latter.
class Equipment : public ModelAdapter {
 public:
  explicit Equipment(std::string model_id, Ports ports = {});

  Result<> attach(Simulation& simulation) final;
  Result<> initialise(SimTime start_time) final;
  [[nodiscard]] ModelTraits traits() const override { return {.starts_in_check = true}; }

  template <class T>
  [[nodiscard]] T read(InPort<T> port) const noexcept {
    return decode<T>(inputs_ + port.offset);
  }

  /// What this model last wrote.
  template <class T>
  [[nodiscard]] T read(OutPort<T> port) const noexcept {
    return decode<T>(outputs_ + port.offset);
  }

  template <class T>
  void write(OutPort<T> port, const std::type_identity_t<T>& value) noexcept {
    encode<T>(value, outputs_ + port.offset);
  }

  /// For starting, with ports whose type is known only when loading. An IN port may be written too.
  [[nodiscard]] Word* words_of(PortDirection direction, std::uint32_t offset) noexcept {
    return (direction == PortDirection::in ? inputs_ : outputs_) + offset;
  }

 protected:
  /// The last chance to declare ports, and the place to publish services. No hardware is touched.
  virtual Result<> configure(Simulation& /*simulation*/, Ports& /*ports*/) { return {}; }

  /// Ports can be read and written from here on. What is written is their initial value.
  virtual Result<> power_on(SimTime /*start_time*/) { return {}; }

 private:
  /// What only loading needs, kept apart so that a step touches little memory.
  struct Loading {
    Ports ports;
    Simulation* simulation = nullptr;
    std::size_t first_input_word = 0;
    std::size_t first_output_word = 0;
  };

  std::unique_ptr<Loading> loading_;
  Word* inputs_ = nullptr;
  Word* outputs_ = nullptr;
};

}  // namespace orrery
