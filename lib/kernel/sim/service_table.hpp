#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "orrery/core/event_scheduler.hpp"
#include "orrery/core/handle.hpp"
#include "orrery/sim/running_model.hpp"

namespace orrery {

class PacketReceiver;

/// A function that a model has published, for events and operators to call.
struct Service {
  [[gnu::always_inline]] void call() const {
    if (owner == nullptr) {
      function(context);
    } else {
      RunningModel(owner).run(*owner, *name, [this] { function(context); });
    }
  }

  void (*function)(void* context);
  void* context;
  const std::string* name;
  ModelAdapter* owner;       ///< The model that was loading when it was published, if any.
  PacketReceiver* receiver;  ///< Null unless an Uplink can go to it.
};

/// A model's hold on a service that it calls, and that may be published later or in a worker.
enum class ServiceLink : std::uint32_t {};

/// Fixed once loading ends, so any thread may look at it.
class ServiceTable {
 public:
  /// The tick is an event like any other, but its service is the master's own and is not listed.
  static constexpr ServiceId tick{0xFFFF'FFFF};

  /// How many calls can be under way, one inside another.
  static constexpr int max_depth = 32;

  struct Link {
    std::string model_id;  ///< Who calls.
    std::string name;
    std::optional<ServiceId> service{};  ///< Known from the first call.
  };

  /// A model that takes packets gives itself as the `receiver` of one service, which then names it.
  Result<ServiceId> publish(std::string name, void (*function)(void*), void* context,
                            PacketReceiver* receiver = nullptr);

  [[nodiscard]] Result<ServiceId> find(std::string_view name) const;
  [[nodiscard]] const Service& operator[](ServiceId id) const noexcept {
    return services_[index_of(id)];
  }
  [[nodiscard]] const std::deque<std::string>& names() const { return names_; }

  /// For loading only.
  ServiceLink link(std::string model_id, std::string name);
  [[nodiscard]] const std::vector<Link>& links() const { return links_; }

  /// Once all models are there: whether all that this one calls has been published.
  [[nodiscard]] Result<> check_links(std::string_view model_id) const;

  /// Runs the service now, inside the caller's own. What it throws passes through.
  Attempt<> call(ServiceLink link) { return forward_ ? forward_(link) : call_here(link); }
  /// The same, of a service that is in this table.
  Attempt<> call_here(ServiceLink link);

  /// A worker's table has only its own services, so the master checks its links and makes its
  /// calls.
  void forward_calls(std::function<Attempt<>(ServiceLink)> forward) {
    forward_ = std::move(forward);
  }

 private:
  std::vector<Service> services_;
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, ServiceId> by_name_;
  std::vector<Link> links_;
  std::unordered_multimap<std::string, ServiceLink> links_by_model_;
  std::function<Attempt<>(ServiceLink)> forward_;
};

}  // namespace orrery
