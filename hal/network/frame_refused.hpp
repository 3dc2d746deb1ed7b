#pragma once

#include <string_view>

namespace orrery {

class Network;

/// Raises `bus_unsent` for `size` bytes that did not get onto the bus. The sender may be empty.
/// Both texts last as long as the run.
void warn_of_refusal(const Network& network, std::string_view sender, std::size_t size,
                     std::string_view cause) noexcept;

}  // namespace orrery
