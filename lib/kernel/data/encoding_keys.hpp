#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "orrery/config/node.hpp"
#include "orrery/layout/encoding.hpp"

// The parts of an Encoding, as the SRDB and a unit's description spell them.
namespace orrery {

/// `uint12`, `int16`, `float32` and the like.
std::optional<Encoding> read_number_type(const Node& node);

/// `[-40, 0.5, 1e-6]`
std::vector<double> read_coefficients(const Node& node);

/// `[[0, -40], [255, 125]]`
std::vector<std::pair<double, double>> read_calibration_points(const Node& node);

/// Rejects the node unless the encoding is sound, and can be inverted.
bool accept_for_sending(const Encoding& encoding, const Node& node);

}  // namespace orrery
