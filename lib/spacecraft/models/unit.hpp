#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <string>

#include "orrery/core/calendar.hpp"
#include "orrery/core/notices.hpp"
#include "orrery/core/random.hpp"
#include "orrery/models/settings_check.hpp"
#include "orrery/models/vector.hpp"
#include "orrery/sim/equipment.hpp"

namespace orrery {

/// An IN port, and what its model can use of it.
template <class T>
struct CheckedPort {
  InPort<T> port;
  T low;
  T high;
  T initial;
  const std::string* endpoint;  ///< `EQUIPMENT.PORT`, for warnings.
};

/// What the built-in models share: checked settings, checked inputs, vector ports and noise.
/// A model declares its ports as it initialises its members.
class Unit : public Equipment {
 public:
  void transfer(StateArchive& archive) override { archive(random_); }
  [[nodiscard]] Threading threading() const override { return Threading::unbound(); }
  /// One number for all the built-in models.
  [[nodiscard]] Attempt<std::uint32_t> state_version() const noexcept override { return 1; }

 protected:
  using Input = CheckedPort<double>;
  using Choice = CheckedPort<std::int64_t>;
  using Output = OutPort<double>;
  using Status = OutPort<std::int64_t>;
  using VectorInput = std::array<Input, 3>;
  using VectorOutput = std::array<Output, 3>;
  using QuaternionOutput = std::array<Output, 4>;

  /// If `verdict` is an error, the unit cannot be added to a simulation.
  Unit(std::string_view domain, const std::string& id, Result<> verdict);

  /// `DOMAIN.ID.port`
  [[nodiscard]] std::string own(std::string_view port) const;

  Input input(const std::string& name, const std::string& unit, Bounds bounds, double initial = 0);
  /// From 0 to `last`.
  Choice choice(const std::string& name, std::int64_t last, std::int64_t initial);
  Choice power_switch() { return choice(own("power_enable"), 1, 1); }
  VectorInput vector_input(const std::string& stem, const std::string& unit, double limit);

  Output output(const std::string& name, const std::string& unit = "", double initial = 0);
  Status status(const std::string& name, std::int64_t initial = 0);
  VectorOutput vector_output(const std::string& stem, const std::string& unit);
  QuaternionOutput quaternion_output(const std::string& stem);

  /// Clamped; and in place of NaN, `fallback`. Either raises the warning `bad_input`.
  double get(const Input& from, double fallback) noexcept {
    const double value = read(from.port);
    return value >= from.low && value <= from.high ? value : mend(from, fallback);
  }
  double get(const Input& from) noexcept { return get(from, from.initial); }
  Vector3 get(const VectorInput& from, const Vector3& fallback = {}) noexcept {
    return {get(from[0], fallback[0]), get(from[1], fallback[1]), get(from[2], fallback[2])};
  }
  std::int64_t get(const Choice& from) noexcept {
    const auto value = read(from.port);
    return value >= from.low && value <= from.high ? value : mend(from);
  }
  bool is_on(const Choice& from) noexcept { return get(from) != 0; }

  template <std::size_t Size>
  void put(const std::array<Output, Size>& to, const std::array<double, Size>& values) noexcept {
    for (std::size_t index = 0; index < Size; ++index) {
      write(to[index], values[index]);
    }
  }
  void put(Status to, bool value) noexcept { write(to, value ? 1 : 0); }

  /// A Gaussian sample from this unit's own stream.
  double noise(double deviation) noexcept {
    return deviation > 0 ? deviation * random_.normal() : 0;
  }

  /// Raises `bad_input` for a reason that is not the port's range. `complaint` is a literal.
  void complain(const Input& about, std::string_view complaint) noexcept;

  [[nodiscard]] Notices& notices() const noexcept;
  [[nodiscard]] const Calendar& calendar() const noexcept;

 private:
  Result<> configure(Simulation& simulation, Ports& ports) final;

  const std::string* endpoint_of(const std::string& name);
  double mend(const Input& from, double fallback) noexcept;
  std::int64_t mend(const Choice& from) noexcept;

  RandomStream random_;
  Simulation* simulation_ = nullptr;
  std::string prefix_;
  Result<> verdict_;
  Ports ports_;
  std::deque<std::string> endpoints_;
};

}  // namespace orrery
