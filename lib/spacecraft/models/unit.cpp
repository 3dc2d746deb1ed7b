#include "orrery/models/unit.hpp"

#include <algorithm>
#include <cmath>

#include "orrery/core/text.hpp"
#include "orrery/sim/simulation.hpp"

namespace orrery {
namespace {

constexpr WarningKind bad_input{
    "bad_input", [](std::string_view endpoint, const Evidence& evidence) {
      if (const auto complaint = evidence.words[0]; !complaint.empty()) {
        return std::string(endpoint).append(" ").append(complaint);
      }
      return std::string(endpoint) + " got " + format_real(evidence.numbers[0]) +
             ", which its model cannot use; it took " + format_real(evidence.numbers[1]) +
             " instead";
    }};

}  // namespace

Unit::Unit(std::string_view domain, const std::string& id, Result<> verdict)
    : Equipment(id), prefix_(std::string(domain) + "." + id + "."), verdict_(std::move(verdict)) {}

Result<> Unit::configure(Simulation& simulation, Ports& ports) {
  if (!verdict_) {
    return failure("the setting " + verdict_.error().message);
  }
  simulation_ = &simulation;
  random_ = RandomStream(simulation.settings.seed, model_id());
  ports = std::move(ports_);
  return {};
}

std::string Unit::own(std::string_view port) const {
  return std::string(prefix_).append(port);
}

Unit::Input Unit::input(const std::string& name, const std::string& unit, Bounds bounds,
                        double initial) {
  return {ports_.in(name, unit, initial), bounds.low, bounds.high, initial, endpoint_of(name)};
}

Unit::Choice Unit::choice(const std::string& name, std::int64_t last, std::int64_t initial) {
  return {ports_.in<std::int64_t>(name, "", initial), 0, last, initial, endpoint_of(name)};
}

Unit::VectorInput Unit::vector_input(const std::string& stem, const std::string& unit,
                                     double limit) {
  const auto bounds = plus_or_minus(limit);
  return {input(stem + "_x", unit, bounds), input(stem + "_y", unit, bounds),
          input(stem + "_z", unit, bounds)};
}

Unit::Output Unit::output(const std::string& name, const std::string& unit, double initial) {
  return ports_.out(name, unit, initial);
}

Unit::Status Unit::status(const std::string& name, std::int64_t initial) {
  return ports_.out<std::int64_t>(name, "", initial);
}

Unit::VectorOutput Unit::vector_output(const std::string& stem, const std::string& unit) {
  return {output(stem + "_x", unit), output(stem + "_y", unit), output(stem + "_z", unit)};
}

Unit::QuaternionOutput Unit::quaternion_output(const std::string& stem) {
  return {output(stem + "_w", "", 1), output(stem + "_x"), output(stem + "_y"),
          output(stem + "_z")};
}

void Unit::complain(const Input& about, std::string_view complaint) noexcept {
  notices().warn(bad_input, *about.endpoint, {.words = {complaint}});
}

Notices& Unit::notices() const noexcept {
  return simulation_->notices;
}

const Calendar& Unit::calendar() const noexcept {
  return simulation_->settings.calendar;
}

const std::string* Unit::endpoint_of(const std::string& name) {
  return &endpoints_.emplace_back(model_id() + "." + name);
}

double Unit::mend(const Input& from, double fallback) noexcept {
  const double given = read(from.port);
  const double used = std::isnan(given) ? fallback : std::clamp(given, from.low, from.high);
  notices().warn(bad_input, *from.endpoint, {.numbers = {given, used}});
  return used;
}

std::int64_t Unit::mend(const Choice& from) noexcept {
  notices().warn(
      bad_input, *from.endpoint,
      {.numbers = {static_cast<double>(read(from.port)), static_cast<double>(from.initial)}});
  return from.initial;
}

}  // namespace orrery
