#include "orrery/sim/service_table.hpp"

#include "orrery/core/text.hpp"

namespace orrery {
namespace {

/// Lasts for one call between models.
struct NestedCall {
  NestedCall() noexcept { ++depth; }
  NestedCall(const NestedCall&) = delete;
  NestedCall& operator=(const NestedCall&) = delete;
  ~NestedCall() { --depth; }

  static inline constinit thread_local int depth = 0;
};

}  // namespace

Result<ServiceId> ServiceTable::publish(std::string name, void (*function)(void*), void* context,
                                        PacketReceiver* receiver) {
  if (by_name_.contains(name)) {
    return failure("the service " + quoted(name) + " is already published");
  }
  const auto id = static_cast<ServiceId>(services_.size());
  services_.push_back(
      {function, context, &names_.emplace_back(std::move(name)), RunningModel::model(), receiver});
  return by_name_[names_.back()] = id;
}

Result<ServiceId> ServiceTable::find(std::string_view name) const {
  if (const auto found = by_name_.find(name); found != by_name_.end()) {
    return found->second;
  }
  return failure("there is no service " + quoted(name) + did_you_mean(name, names_));
}

ServiceLink ServiceTable::link(std::string model_id, std::string name) {
  const auto link = static_cast<ServiceLink>(links_.size());
  links_by_model_.emplace(model_id, link);
  links_.push_back({std::move(model_id), std::move(name)});
  return link;
}

Result<> ServiceTable::check_links(std::string_view model_id) const {
  if (forward_) {
    return {};
  }
  for (auto [entry, end] = links_by_model_.equal_range(std::string(model_id)); entry != end;
       ++entry) {
    if (const auto found = find(links_[index_of(entry->second)].name); !found) {
      return failure("it calls another model, but " + found.error().message);
    }
  }
  return {};
}

Attempt<> ServiceTable::call_here(ServiceLink link) {
  if (NestedCall::depth == max_depth) {
    return refusal("32 calls are under way, one inside another, which is the limit");
  }
  auto& [model_id, name, id] = links_[index_of(link)];
  if (!id) {
    id = or_throw(find(name));
  }
  const NestedCall nested;
  (*this)[*id].call();
  return {};
}

}  // namespace orrery
