#include "orrery/sync/dds_domain.hpp"

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <set>

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "orrery/system/descriptor.hpp"

namespace orrery::dds {
namespace {

using Qos = std::unique_ptr<dds_qos_t, decltype(&dds_delete_qos)>;

Qos qos_in(const std::string& partition) {
  Qos qos(dds_create_qos(), dds_delete_qos);
  dds_qset_partition1(qos.get(), partition.c_str());
  dds_qset_reliability(qos.get(), DDS_RELIABILITY_RELIABLE, DDS_SECS(2));
  dds_qset_history(qos.get(), DDS_HISTORY_KEEP_ALL, 0);
  // KEEP_ALL keeps a sample only until it is acknowledged. It is this that serves a late joiner.
  dds_qset_durability(qos.get(), DDS_DURABILITY_TRANSIENT_LOCAL);
  dds_qset_durability_service(qos.get(), 0, DDS_HISTORY_KEEP_LAST, 1, DDS_LENGTH_UNLIMITED,
                              DDS_LENGTH_UNLIMITED, DDS_LENGTH_UNLIMITED);
  return qos;
}

/// Cyclone has one configuration for each domain id in a process, so each side takes an id of its
/// own. The network sees only the configuration's ExternalDomainId.
dds_domainid_t unused_local_id() {
  static std::atomic<dds_domainid_t> next = 1000;
  return next++;
}

bool is_open_to_all(int descriptor) {
  sockaddr_in address{};
  socklen_t address_size = sizeof address;
  int type = 0;
  socklen_t type_size = sizeof type;
  return getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &address_size) == 0 &&
         address.sin_family == AF_INET && address.sin_addr.s_addr == INADDR_ANY &&
         getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &type, &type_size) == 0 && type == SOCK_DGRAM;
}

std::set<int> sockets_open_to_all() {
  std::set<int> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    if (const int descriptor = std::stoi(entry.path().filename()); is_open_to_all(descriptor)) {
      found.insert(descriptor);
    }
  }
  return found;
}

/// Cyclone binds its receiving sockets to every address, whichever interface it is given, and has
/// no setting against that. So they are found afterwards: they are those that are not `earlier`.
Result<> tie_to_loopback(const std::set<int>& earlier) {
  constexpr std::string_view loopback = "lo";
  for (const int socket : sockets_open_to_all()) {
    // EPERM means that it is tied already. The other two, that another thread has just closed it.
    if (!earlier.contains(socket) &&
        setsockopt(socket, SOL_SOCKET, SO_BINDTODEVICE, loopback.data(), loopback.size()) != 0 &&
        errno != EPERM && errno != EBADF && errno != ENOTSOCK) {
      return failure("cannot keep DDS on loopback: " + errno_text(), Blame::host);
    }
  }
  return {};
}

}  // namespace

Entity::~Entity() {
  if (handle_ > 0) {
    dds_delete(handle_);
  }
}

Result<> Entity::check() const {
  if (handle_ < 0) {
    return failure(fmt::format("Cyclone DDS failed: {}", dds_strretcode(handle_)), Blame::host);
  }
  return {};
}

Result<std::shared_ptr<Domain>> Domain::enter(const DdsSettings& settings, const Session& session,
                                              Role role) {
  const auto config = cyclone_config(settings, session, role);
  if (!config) {
    return failure(config.error());
  }
  // A domain that is made with a configuration does not read CYCLONEDDS_URI.
  const auto id = unused_local_id();
  const auto other_sockets = sockets_open_to_all();
  Entity domain(dds_create_domain(id, config->c_str()));
  if (!domain.check()) {
    return failure(fmt::format("cannot start DDS in domain {} on {}; if its ports are taken, as "
                               "they are by {} masters, set another bench.dds.domain",
                               settings.domain, settings.interface, most_masters_on_a_host),
                   Blame::host);
  }
  Entity participant(dds_create_participant(id, nullptr, nullptr));
  const bool is_on_loopback = settings.interface == "lo" || settings.interface.starts_with("127.");
  const auto enclose = [&] { return is_on_loopback ? tie_to_loopback(other_sockets) : Result<>(); };
  return participant.check().and_then(enclose).map([&] {
    return std::make_shared<Domain>(std::move(domain), std::move(participant), session.name);
  });
}

Domain::Domain(Entity domain, Entity participant, std::string partition)
    : domain_(std::move(domain)),
      participant_(std::move(participant)),
      partition_(std::move(partition)) {}

dds_entity_t Domain::create_writer(const std::string& topic,
                                   const dds_topic_descriptor_t* type) const {
  const auto qos = qos_in(partition_);
  const auto handle = dds_create_topic(participant_.get(), type, topic.c_str(), qos.get(), nullptr);
  return dds_create_writer(participant_.get(), handle, qos.get(), nullptr);
}

dds_entity_t Domain::create_reader(const std::string& topic, const dds_topic_descriptor_t* type,
                                   dds_on_data_available_fn on_data, void* context) const {
  const auto qos = qos_in(partition_);
  const auto handle = dds_create_topic(participant_.get(), type, topic.c_str(), qos.get(), nullptr);
  const std::unique_ptr<dds_listener_t, decltype(&dds_delete_listener)> listener(
      dds_create_listener(context), dds_delete_listener);
  dds_lset_data_available(listener.get(), on_data);
  return dds_create_reader(participant_.get(), handle, qos.get(), listener.get());
}

}  // namespace orrery::dds

#ifdef ORRERY_TSAN
/// Cyclone is not instrumented, so the sanitizer sees its calls to libc but not the atomics that
/// order them. `called_from_lib` would be narrower, but would hide its mutexes too.
extern "C" const char* __tsan_default_suppressions() {
  return "race:libddsc.so\n";
}
#endif
