#include "orrery/sim/lane_plan.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

#include <fmt/core.h>

namespace orrery {
namespace {

using Leave = Threading::Leave;

/// Its subject is the first model of a kind.
constexpr WarningKind not_threaded{
    "not_threaded", [](std::string_view id, const Evidence& evidence) {
      return fmt::format(
          "{} stays on the scheduler thread, as {}; give it `thread: 0` to agree, or give one "
          "other number to it and to all the models that share that",
          id, evidence.words[0]);
    }};

/// Models that can reach each other within an instant.
struct LinkedGroup {
  std::vector<std::size_t> members{};
  bool spans_processes = false;
  bool has_step_code = false;
  bool is_bound = false;
  std::optional<std::size_t> thread{};
};

class LanePlanner {
 public:
  LanePlanner(const ModelList& models, Simulation& simulation, std::span<const ThreadWish> wishes,
              std::size_t threads)
      : models_(models), simulation_(simulation), wishes_(wishes), threads_(threads) {
    for (std::size_t index = 0; index < models.size(); ++index) {
      traits_.push_back(models[index].traits());
      threading_.push_back(traits_.back().host != nullptr ? Threading::unbound()
                                                          : models[index].threading());
    }
    find_groups();
  }

  tl::expected<std::vector<Assignment>, LanePlanFailure> plan() {
    for (auto& group : groups_) {
      if (auto failed = bind(group)) {
        return tl::unexpected(std::move(*failed));
      }
    }
    deal_the_rest();
    const bool has_threads = std::ranges::any_of(
        groups_, [&](const auto& group) { return group.thread.value_or(0) % threads_ != 0; });
    std::vector<Assignment> assignments(models_.size());
    for (const auto& group : groups_) {
      for (const auto index : group.members) {
        // What is bound may write to the stores, from which other threads copy their inputs.
        assignments[index] = {
            .host = traits_[index].host,
            .thread = group.thread.value_or(0) % threads_,
            .steps_alone = (group.spans_processes && group.has_step_code) ||
                           (group.is_bound && has_threads && traits_[index].has_step_code),
            .events_run_alone = group.spans_processes || group.is_bound};
      }
    }
    return assignments;
  }

 private:
  /// Those that are bound reach each other by buses and the like, so they count as linked.
  void find_groups() {
    std::vector<std::size_t> parents(models_.size());
    std::iota(parents.begin(), parents.end(), 0);
    const auto root_of = [&](std::size_t index) {
      while (parents[index] != index) {
        index = parents[index] = parents[parents[index]];
      }
      return index;
    };
    const auto join = [&](std::size_t a, std::size_t b) {
      const auto [first, last] = std::minmax({root_of(a), root_of(b)});
      parents[last] = first;
    };
    std::unordered_map<std::string_view, std::size_t> by_id;
    std::optional<std::size_t> first_bound;
    for (std::size_t index = 0; index < models_.size(); ++index) {
      by_id[models_[index].model_id()] = index;
      if (threading_[index].leave == Leave::bound) {
        first_bound = first_bound.value_or(index);
        join(*first_bound, index);
      }
    }
    const auto& services = simulation_.services;
    for (const auto& link : services.links()) {
      const auto caller = by_id.find(link.model_id);
      const auto service = services.find(link.name);
      if (caller == by_id.end() || !service) {
        continue;
      }
      if (const auto* owner = services[*service].owner) {
        join(caller->second, by_id.at(owner->model_id()));
      } else {
        threading_[caller->second] = {Leave::bound, "it calls a service of the simulator's own"};
        first_bound = first_bound.value_or(caller->second);
        join(*first_bound, caller->second);
      }
    }

    std::vector<std::size_t> group_of_root(models_.size());
    for (std::size_t index = 0; index < models_.size(); ++index) {
      const auto root = root_of(index);
      if (root == index) {
        group_of_root[root] = groups_.size();
        groups_.emplace_back();
      }
      auto& group = groups_[group_of_root[root]];
      group.members.push_back(index);
      group.spans_processes |= traits_[index].host != traits_[root].host;
      group.is_bound |= threading_[index].leave == Leave::bound;
      group.has_step_code |= traits_[index].has_step_code;
    }
  }

  /// Gives the group the thread that one of its members needs, if any does.
  std::optional<LanePlanFailure> bind(LinkedGroup& group) {
    std::optional<std::size_t> told;
    std::string why_it_stays;
    for (const auto index : group.members) {
      const auto& [leave, reason] = threading_[index];
      const auto wish = wishes_[index].thread;
      if (wish && told && wish != wishes_[*told].thread) {
        return refuse(
            index,
            fmt::format("it is linked by services to {}, which has thread {}; give both the same",
                        id(*told), *wishes_[*told].thread));
      }
      told = wish ? index : told;
      if (traits_[index].host != nullptr) {
        why_it_stays = id(index) + " is in a worker";
      } else if (leave == Leave::bound || (leave == Leave::if_told && !wish)) {
        why_it_stays = fmt::format("{} stays on thread 0, as {}", id(index), reason);
        warn_if_it_could_leave(index);
      }
    }
    if (told && wishes_[*told].thread != 0 && !why_it_stays.empty()) {
      const bool is_own = threading_[*told].leave == Leave::bound;
      return refuse(*told, is_own
                               ? threading_[*told].reason
                               : "it is linked by services to other models, and " + why_it_stays);
    }
    if (told || !why_it_stays.empty()) {
      group.thread = told ? wishes_[*told].thread : 0;
    }
    return std::nullopt;
  }

  void warn_if_it_could_leave(std::size_t index) {
    if (threads_ > 1 && threading_[index].leave == Leave::if_told) {
      const auto first = first_to_stay_.try_emplace(wishes_[index].kind, index).first->second;
      auto& notices = simulation_.notices;
      notices.warn(not_threaded, id(first), {.words = {notices.keep(threading_[first].reason)}});
    }
  }

  /// Neighbours stay together, since their ports share cache lines.
  void deal_the_rest() {
    std::vector<std::vector<LinkedGroup*>> kinds;
    std::map<std::string_view, std::size_t> places;
    for (auto& group : groups_) {
      if (!group.thread) {
        const auto& kind = wishes_[group.members.front()].kind;
        const auto place = places.try_emplace(kind, kinds.size()).first->second;
        kinds.resize(places.size());
        kinds[place].push_back(&group);
      }
    }
    std::size_t first_thread = 0;
    for (const auto& kind : kinds) {
      auto group = kind.begin();
      for (std::size_t share = 0; share < threads_; ++share) {
        for (auto left = (kind.size() + threads_ - 1 - share) / threads_; left > 0; --left) {
          (*group++)->thread = (first_thread + share) % threads_;
        }
      }
      first_thread += kind.size();
    }
  }

  [[nodiscard]] LanePlanFailure refuse(std::size_t index, const std::string& reason) const {
    return {
        index,
        {fmt::format("{} cannot be on thread {}: {}", id(index), *wishes_[index].thread, reason)}};
  }

  [[nodiscard]] const std::string& id(std::size_t index) const { return models_[index].model_id(); }

  const ModelList& models_;
  Simulation& simulation_;
  std::span<const ThreadWish> wishes_;
  std::size_t threads_;
  std::vector<ModelTraits> traits_;
  std::vector<Threading> threading_;
  std::vector<LinkedGroup> groups_;
  std::map<std::string_view, std::size_t> first_to_stay_;  ///< By kind.
};

}  // namespace

tl::expected<std::vector<Assignment>, LanePlanFailure> plan_lanes(
    const ModelList& models, Simulation& simulation, std::span<const ThreadWish> wishes,
    std::size_t threads) {
  return LanePlanner(models, simulation, wishes, threads).plan();
}

}  // namespace orrery
