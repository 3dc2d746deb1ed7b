#include "orrery/card/card_keys.hpp"

#include <fmt/core.h>

#include "orrery/card/aim_card.hpp"
#include "orrery/card/plugin_card.hpp"
#include "orrery/core/text.hpp"
#include "orrery/mil1553/virtual_card.hpp"

namespace orrery::mil1553 {
namespace {

constexpr std::array<std::string_view, 2> card_type_names{"virtual", "aim"};
constexpr std::size_t aim_type = 1;

ChosenCard read_aim_card(Mapping& keys) {
  constexpr std::array<std::string_view, 3> coupling_names{"transformer", "direct", "network"};
  constexpr std::array couplings{aim::Coupling::transformer, aim::Coupling::direct,
                                 aim::Coupling::network};
  aim::Options options;
  options.board =
      static_cast<unsigned>(keys.optional("board").integer(0, aim::last_board).value_or(0));
  options.channel =
      static_cast<unsigned>(keys.optional("channel").integer(1, aim::last_channel).value_or(1));
  options.coupling = couplings.at(keys.optional("coupling").choice(coupling_names).value_or(0));
  if (const auto file = keys.optional("library").file()) {
    options.library = (file->has_parent_path() ? *file : "." / *file).string();
  }
  return choose_aim_card(options);
}

ChosenCard read_plugin_card(Mapping& keys, const std::filesystem::path& library) {
  PluginOptions options;
  for (const auto& [key, value] : keys.entries()) {
    if (key != "library") {
      options.emplace_back(key, value.text().value_or(""));
    }
  }
  return choose_plugin_card(library, std::move(options));
}

}  // namespace

ChosenCard choose_virtual_card() {
  return {std::make_unique<VirtualCard>(), "virtual bus", false};
}

ChosenCard choose_aim_card(const aim::Options& options) {
  return {std::make_unique<AimCard>(options),
          fmt::format("aim card {}, channel {}", options.board, options.channel), true,
          aim::most_retries};
}

ChosenCard choose_plugin_card(const std::filesystem::path& library, PluginOptions options) {
  auto name = "card plug-in " + library.filename().string();
  for (const auto& [key, value] : options) {
    name += fmt::format(", {} {}", key, value);
  }
  return {std::make_unique<PluginCard>(library, std::move(options)), printable(name), true};
}

ChosenCard read_card(const Node& node) {
  if (!node.is_mapping()) {
    return node.choice(card_type_names) == aim_type ? choose_aim_card({}) : choose_virtual_card();
  }
  Mapping keys(node);
  if (const auto type_key = keys.optional("type")) {
    const auto type = type_key.choice(card_type_names);
    if (!type) {
      keys.ignore_rest();
    }
    return type == aim_type ? read_aim_card(keys) : choose_virtual_card();
  }
  const auto library_key = keys.optional("library");
  if (const auto library = library_key.file()) {
    return read_plugin_card(keys, *library);
  }
  if (!library_key) {
    node.reject("a card needs a `type` (virtual or aim), or a plug-in's `library`");
  }
  keys.ignore_rest();
  return choose_virtual_card();
}

}  // namespace orrery::mil1553
