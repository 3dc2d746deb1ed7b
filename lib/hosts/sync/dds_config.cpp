#include "orrery/sync/dds_config.hpp"

#include <array>
#include <memory>

#include <arpa/inet.h>
#include <fmt/format.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>

#include "orrery/system/descriptor.hpp"

namespace orrery::dds {
namespace {

// Discovery: only masters listen on well-known ports, and participants call those. So participants
// never discover each other, and the tag hides other sessions altogether. Each announcement renews
// the lease, so three may be lost in a row. Cyclone 0.10 neither takes nor calls the index that
// MaxAutoParticipantIndex names, so that is a count.
//
// Internal: with one sample in flight, no later one reveals a loss. Only a heartbeat does, so those
// come often. A busy writer asks for acknowledgements only at half its watermark, which thus bounds
// its memory. The other half is room to go on without waiting for them.
constexpr std::string_view config_template = R"(<CycloneDDS><Domain id="any">
  <General>
    <Interfaces><NetworkInterface address="{address}" multicast="false"/></Interfaces>
    <AllowMulticast>false</AllowMulticast>
  </General>
  <Discovery>
    <ExternalDomainId>{domain}</ExternalDomainId>
    <Tag>orrery-{tag:02x}</Tag>
    <ParticipantIndex>{index}</ParticipantIndex>
    <MaxAutoParticipantIndex>{index_count}</MaxAutoParticipantIndex>
    <Peers>{peers}</Peers>
    <SPDPInterval>450 ms</SPDPInterval>
    <LeaseDuration>2 s</LeaseDuration>
  </Discovery>
  <Internal>
    <HeartbeatInterval min="2 ms" minsched="10 ms" max="200 ms">10 ms</HeartbeatInterval>
    <NackDelay>5 ms</NackDelay>
    <SocketSendBufferSize max="1 MiB"/>
    <Watermarks>
      <WhcAdaptive>false</WhcAdaptive>
      <WhcHighInit>1 MiB</WhcHighInit>
      <WhcHigh>1 MiB</WhcHigh>
    </Watermarks>
  </Internal>
</Domain></CycloneDDS>)";

std::string dotted(const sockaddr* address) {
  std::array<char, INET_ADDRSTRLEN> text{};
  return inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in*>(address)->sin_addr, text.data(),
                   text.size());
}

Result<std::string> address_of_interface(const std::string& wanted) {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) {
    return failure("cannot list the network interfaces: " + errno_text(), Blame::host);
  }
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> list(first, freeifaddrs);
  std::string others;
  for (const auto* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != AF_INET ||
        (entry->ifa_flags & IFF_UP) == 0) {
      continue;
    }
    auto address = dotted(entry->ifa_addr);
    if (wanted == entry->ifa_name || wanted == address) {
      return address;
    }
    others += fmt::format("{}{} ({})", others.empty() ? "" : ", ", entry->ifa_name, address);
  }
  return failure(fmt::format("bench.dds.interface: no interface \"{}\" is up with an IPv4 address; "
                             "this host has {}",
                             wanted, others.empty() ? "none" : others),
                 Blame::host);
}

Result<std::string> address_of_host(const std::string& host) {
  const addrinfo hints{.ai_family = AF_INET, .ai_socktype = SOCK_DGRAM};
  addrinfo* first = nullptr;
  if (const int code = getaddrinfo(host.c_str(), nullptr, &hints, &first); code != 0) {
    return failure(fmt::format("bench.dds.peers: cannot find \"{}\": {}; give its IPv4 address",
                               host, gai_strerror(code)),
                   Blame::host);
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> list(first, freeaddrinfo);
  return dotted(first->ai_addr);
}

std::string peer_element(const std::string& address) {
  return fmt::format(R"(<Peer address="{}"/>)", address);
}

}  // namespace

Result<std::string> cyclone_config(const DdsSettings& settings, const Session& session, Role role) {
  auto own_address = address_of_interface(settings.interface);
  if (!own_address) {
    return own_address;
  }
  auto peers = peer_element(*own_address);
  for (const auto& host : settings.peers) {
    auto address = address_of_host(host);
    if (!address) {
      return address;
    }
    peers += peer_element(*address);
  }
  return fmt::format(config_template, fmt::arg("address", *own_address),
                     fmt::arg("domain", settings.domain),
                     fmt::arg("tag", fmt::join(std::as_bytes(std::span(session.name)), "")),
                     fmt::arg("index", role == Role::master ? "auto" : "none"),
                     fmt::arg("index_count", most_masters_on_a_host), fmt::arg("peers", peers));
}

}  // namespace orrery::dds
