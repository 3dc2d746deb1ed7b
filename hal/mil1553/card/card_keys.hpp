#pragma once

#include <memory>
#include <optional>
#include <string>

#include "orrery/card/aim_options.hpp"
#include "orrery/card/plugin_card.hpp"
#include "orrery/config/node.hpp"
#include "orrery/mil1553/card.hpp"

namespace orrery::mil1553 {

struct ChosenCard {
  std::unique_ptr<Card> card;  ///< Not yet opened. Never null.
  std::string name;            ///< "aim card 0, channel 1"
  bool is_real = false;
  std::optional<unsigned> most_retries{};  ///< Of one transfer, if the card has a known limit.
};

ChosenCard choose_virtual_card();
ChosenCard choose_aim_card(const aim::Options& options);
ChosenCard choose_plugin_card(const std::filesystem::path& library, PluginOptions options);

/// Reads the `card` of a bus under `bench`, which is the virtual bus if it is absent. It loads no
/// library and touches no hardware.
ChosenCard read_card(const Node& node);

}  // namespace orrery::mil1553
