#include "orrery/card/plugin_card.hpp"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

#include "orrery/card/plugin_table.hpp"
#include "orrery/card/plugin_types.hpp"
#include "orrery/core/text.hpp"
#include "orrery/mil1553/card_checks.hpp"

namespace orrery::mil1553 {
namespace {

Attempt<> plugin_outcome(const char* error) {
  return error == nullptr ? Attempt<>() : refusal(error);
}

std::string_view lack_of(const OrreryCardPlugin& plugin, const CardSetup& setup) {
  if (setup.uses_internal_loop && (plugin.capabilities & ORRERY_CARD_HAS_INTERNAL_LOOP) == 0) {
    return "it has no internal loop";
  }
  if (setup.is_controller && plugin.send == nullptr) {
    return "it cannot be the bus controller";
  }
  if (to_c(setup).terminals != 0 && plugin.load == nullptr) {
    return "it cannot be a remote terminal";
  }
  return {};
}

}  // namespace

Result<> PluginCard::open(const CardSetup& setup) {
  if (auto checked = check_setup(setup); !checked) {
    return checked;
  }
  close();
  const auto plugin = load_plugin(library_);
  if (!plugin) {
    return failure(plugin.error());
  }
  if (const auto lack = lack_of(*plugin, setup); !lack.empty()) {
    return blamed(lack);
  }
  std::vector<OrreryCardOption> options;
  for (const auto& [key, value] : options_) {
    options.push_back({key.c_str(), value.c_str()});
  }
  auto plain = to_c(setup);
  plain.options = options.data();
  plain.option_count = static_cast<std::uint32_t>(options.size());
  if (const char* error = plugin->open(&plain, &card_)) {
    return blamed(error);
  }
  plugin_ = *plugin;
  is_open_ = true;
  setup_ = setup;
  faults_ = {};
  frame_.resize(setup.queue_size);
  return {};
}

Result<> PluginCard::enable() {
  if (!is_open_) {
    return failure("the card is not open", Blame::run);
  }
  if (is_enabled_.exchange(true)) {
    return {};
  }
  const char* error = plugin_.enable(card_);
  // A disable() from another thread may have come too early to undo this.
  if (error != nullptr || !is_enabled_) {
    is_enabled_ = false;
    plugin_.disable(card_);
  }
  return error != nullptr ? blamed(error) : Result<>();
}

void PluginCard::disable() noexcept {
  if (is_enabled_.exchange(false)) {
    plugin_.disable(card_);
  }
}

void PluginCard::close() noexcept {
  disable();
  setup_ = {.is_controller = false};
  if (std::exchange(is_open_, false)) {
    plugin_.close(card_);
  }
}

void PluginCard::advance(SimTime now) noexcept {
  if (is_open_) {
    plugin_.advance(card_, now.time_since_epoch().count());
  }
}

Attempt<> PluginCard::load(unsigned address, unsigned subaddress,
                           std::span<const std::uint16_t> words) noexcept {
  return check_load(setup_, address, subaddress, words.size()).and_then([&] {
    const auto count = static_cast<std::uint32_t>(words.size());
    return plugin_outcome(plugin_.load(card_, address, subaddress, words.data(), count));
  });
}

Attempt<> PluginCard::set_status(unsigned address, std::uint16_t flags,
                                 std::uint16_t vector) noexcept {
  if (auto checked = check_terminal(setup_, address); !checked) {
    return checked;
  }
  if (plugin_.set_status != nullptr) {
    return plugin_outcome(plugin_.set_status(card_, address, flags, vector));
  }
  return flags == 0 && vector == 0 ? Attempt<>()
                                   : refusal("the card's plug-in cannot set a terminal's status");
}

Attempt<> PluginCard::set_faults(unsigned address, const TerminalFaults& faults) noexcept {
  if (auto checked = check_faults(setup_, address, faults); !checked) {
    return checked;
  }
  if (faults == faults_[address]) {
    return {};
  }
  if (plugin_.set_faults == nullptr) {
    return refusal("the card's plug-in makes no faults");
  }
  const std::array plain{to_c(faults[0]), to_c(faults[1])};
  return plugin_outcome(plugin_.set_faults(card_, address, plain.data())).map([&] {
    faults_[address] = faults;
  });
}

Attempt<> PluginCard::send(std::span<const Transfer> frame) noexcept {
  if (auto checked = check_frame(setup_, frame); !checked) {
    return checked;
  }
  if (!is_enabled_) {
    return refusal(card_not_enabled);
  }
  if (frame.size() > frame_.size()) {
    return refusal(card_queue_full);
  }
  std::ranges::transform(frame, frame_.begin(), [](const Transfer& one) { return to_c(one); });
  return plugin_outcome(
      plugin_.send(card_, frame_.data(), static_cast<std::uint32_t>(frame.size())));
}

Attempt<> PluginCard::play(const Message& message) noexcept {
  if (auto checked = check_recorded(message); !checked) {
    return checked;
  }
  if (!is_enabled_) {
    return refusal(card_not_enabled);
  }
  if (plugin_.play == nullptr) {
    return refusal("the card's plug-in cannot play a recording");
  }
  const auto plain = to_c(message);
  return plugin_outcome(plugin_.play(card_, &plain));
}

Attempt<std::optional<Message>> PluginCard::collect() noexcept {
  OrreryCardMessage plain{};
  if (const char* error = is_open_ ? plugin_.collect(card_, &plain) : nullptr) {
    return refusal(error);
  }
  if (plain.size == 0) {
    return std::nullopt;
  }
  if (plain.size > Message::max_words || plain.line > ORRERY_CARD_LINE_B ||
      plain.end < plain.time) {
    return refusal("the card's plug-in gave a message with an impossible size, line or end");
  }
  auto message = from_c(plain);
  for (auto left = message.taken_by; left != 0; left &= left - 1) {
    if (!check_terminal(setup_, static_cast<unsigned>(std::countr_zero(left)))) {
      return refusal("the card's plug-in gave a message taken by a terminal that it does not play");
    }
  }
  return message;
}

tl::unexpected<Error> PluginCard::blamed(std::string_view cause) const {
  return failure(
      fmt::format("the card plug-in {}: {}", quoted(library_.string()), printable(cause)),
      Blame::host);
}

}  // namespace orrery::mil1553
