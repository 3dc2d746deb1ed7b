#pragma once

#include <atomic>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include <orrery/card.h>

#include "orrery/mil1553/card.hpp"

namespace orrery::mil1553 {

using PluginOptions = std::vector<std::pair<std::string, std::string>>;

/// A card behind the C interface of <orrery/card.h>. What goes to the plug-in is checked first, and
/// so is what comes back.
class PluginCard final : public Card {
 public:
  PluginCard(std::filesystem::path library, PluginOptions options)
      : library_(std::move(library)), options_(std::move(options)) {}
  PluginCard(const PluginCard&) = delete;
  PluginCard& operator=(const PluginCard&) = delete;
  ~PluginCard() override { close(); }

  Result<> open(const CardSetup& setup) override;
  Result<> enable() override;
  void disable() noexcept override;
  void close() noexcept override;
  void advance(SimTime now) noexcept override;
  Attempt<> load(unsigned address, unsigned subaddress,
                 std::span<const std::uint16_t> words) noexcept override;
  Attempt<> set_status(unsigned address, std::uint16_t flags,
                       std::uint16_t vector) noexcept override;
  Attempt<> set_faults(unsigned address, const TerminalFaults& faults) noexcept override;
  Attempt<> send(std::span<const Transfer> frame) noexcept override;
  Attempt<> play(const Message& message) noexcept override;
  Attempt<std::optional<Message>> collect() noexcept override;

 private:
  [[nodiscard]] tl::unexpected<Error> blamed(std::string_view cause) const;

  std::filesystem::path library_;
  PluginOptions options_;
  OrreryCardPlugin plugin_{};
  void* card_ = nullptr;
  bool is_open_ = false;
  std::atomic<bool> is_enabled_{false};
  CardSetup setup_{.is_controller = false};
  std::array<TerminalFaults, broadcast_address> faults_{};
  std::vector<OrreryCardTransfer> frame_;
};

}  // namespace orrery::mil1553
