#include "orrery/sync/dds_settings.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

namespace orrery {
namespace {

/// A domain's ports begin at 7400 + 250 * domain, and have to fit in 16 bits.
constexpr int last_domain = 232;

bool is_plain(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == '_';
  });
}

std::optional<std::string> read_name(const Node& node, std::string_view expected) {
  auto name = node.text();
  if (name && !is_plain(*name)) {
    node.reject(fmt::format("expected {} or an IPv4 address, not \"{}\"", expected, *name));
    return std::nullopt;
  }
  return name;
}

}  // namespace

DdsSettings read_dds_settings(Mapping& bench) {
  Mapping keys(bench.optional("dds"));
  DdsSettings settings;
  settings.domain = static_cast<int>(keys.optional("domain").integer(0, last_domain).value_or(0));

  const auto interface = keys.optional("interface");
  settings.interface = read_name(interface, "an interface's name").value_or(settings.interface);

  const auto peers = keys.optional("peers");
  for (const auto& peer : peers.one_or_more()) {
    if (auto host = read_name(peer, "a host's name")) {
      settings.peers.push_back(std::move(*host));
    }
  }
  if (!settings.peers.empty() && !interface) {
    peers.reject("say which interface leads to them, as in \"interface: eth0\"");
  }
  return settings;
}

}  // namespace orrery
