#include "orrery/sim/fault_table.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "orrery/core/pool.hpp"
#include "orrery/core/text.hpp"

namespace orrery {
namespace {

SimTime next_change_of(const Fault& fault) {
  return fault.is_in_force ? fault.until : fault.from;
}

/// What makes a fault of one scenario the same as one of another.
auto terms_of(const Fault& fault) {
  return std::tuple(fault.from, fault.until, fault.target.view(), fault.kind.view(),
                    fault.line.view(), fault.value.view());
}

/// A checkpoint makes a fault again from its text, so a long number is not cut, but written short.
/// A long label gives way to its number.
std::string spelt_to_fit(const std::string& value, const FaultEffect& effect) {
  if (value.size() <= decltype(Fault::value)::capacity) {
    return value;
  }
  return parse_real(value)
      .map(format_real)
      .value_or(effect.word && !parse_integer(value) ? format_real(effect.value) : value);
}

}  // namespace

void FaultTable::seal(std::size_t spare) {
  plan_ = faults_;
  spare_ = spare;
  capacity_ = 0;
  make_room();
}

void FaultTable::make_room() {
  capacity_ = std::max(capacity_, faults_.size() + spare_);
  reserve_pool(faults_, capacity_);
  reserve_pool(in_force_, capacity_);
}

Result<Fault> FaultTable::prepare(const FaultRequest& request) const {
  const auto site = std::ranges::find_if(
      sites_, [&](const FaultSite* other) { return other->has_target(request.target); });
  if (site == sites_.end()) {
    Suggestion suggestion(request.target);
    for (const auto* other : sites_) {
      for (const auto& target : other->targets()) {
        suggestion.consider(target);
      }
    }
    const auto hint = suggestion.hint();
    return failure("nothing that takes faults is called " + quoted(request.target) +
                   (hint.empty()
                        ? "; name a port, a bus, or its end or terminal as BUS.END or BUS.rtN"
                        : hint));
  }
  return (*site)->resolve(request).map([&](const FaultEffect& effect) {
    Fault fault{.site = static_cast<std::uint32_t>(site - sites_.begin()), .effect = effect};
    fault.target.append(request.target);
    fault.kind.append(request.kind);
    fault.line.append(request.line.value_or(""));
    fault.value.append(spelt_to_fit(request.value.value_or(""), effect));
    return fault;
  });
}

Attempt<FaultId> FaultTable::add(Fault fault) noexcept {
  if (faults_.size() == capacity_) {
    return refusal("there is no room for another fault; raise simulation.pools.faults");
  }
  fault.id = static_cast<FaultId>(++added_);
  faults_.push_back(fault);
  next_change_ = std::min(next_change_, fault.from);
  return fault.id;
}

std::size_t FaultTable::clear(std::optional<FaultId> id, SimTime now) noexcept {
  settle(now);
  std::size_t count = 0;
  for (auto& fault : faults_) {
    if (fault.id == id.value_or(fault.id)) {
      fault.until = next_change_ = now;
      ++count;
    }
  }
  settle(now);
  return count;
}

void FaultTable::replan(SimTime from, std::span<const Fault> next) {
  std::multimap<decltype(terms_of(Fault())), const Fault*> left_over;
  for (const auto& fault : plan_) {
    left_over.emplace(terms_of(fault), &fault);
  }
  std::vector<Fault> plan;
  for (const auto& fault : next) {
    if (const auto same = left_over.lower_bound(terms_of(fault));
        same != left_over.end() && same->first == terms_of(fault)) {
      plan.push_back(*same->second);
      left_over.erase(same);
    } else if (fault.from >= from) {
      plan.emplace_back(fault).id = static_cast<FaultId>(++added_);
      faults_.push_back(plan.back());
      next_change_ = std::min(next_change_, fault.from);
    }
  }

  // Faults act in the table's order: those that the new plan lacks, then its own, then operators'.
  std::map<FaultId, std::size_t> places;
  for (const auto& [terms, fault] : left_over) {
    places[fault->id] = 0;
  }
  for (std::size_t index = 0; index < plan.size(); ++index) {
    places[plan[index].id] = index + 1;
  }
  const auto place_of = [&](const Fault& fault) {
    const auto found = places.find(fault.id);
    return found != places.end() ? found->second : plan.size() + 1;
  };
  const auto is_withdrawn = [&](const Fault& fault) {
    return place_of(fault) == 0 && fault.from >= from;
  };
  std::ranges::stable_sort(faults_, {}, place_of);
  std::erase_if(faults_, [&](auto& fault) { return is_withdrawn(fault) && !fault.is_in_force; });
  for (auto& fault : faults_) {
    if (is_withdrawn(fault)) {  // An input at `from` has made it begin, so its site has to hear.
      fault.until = next_change_ = from;
    }
  }
  std::erase_if(plan_, [&](auto& fault) { return place_of(fault) != 0 || is_withdrawn(fault); });
  plan_.insert(plan_.end(), plan.begin(), plan.end());
  make_room();
}

void FaultTable::forget_plan() noexcept {
  faults_.clear();
  plan_.clear();
  added_ = 0;
}

void FaultTable::transfer(StateArchive& archive) {
  archive(faults_, plan_, added_, next_change_);
  if (archive.restoring()) {
    make_room();
  }
}

void FaultTable::make_next_change() noexcept {
  const auto time = std::exchange(next_change_, never);
  for (std::size_t site = 0; site < sites_.size(); ++site) {
    bool has_changed = false;
    in_force_.clear();
    for (auto& fault : faults_) {
      if (fault.site == site) {
        const bool is_in_force = fault.from <= time && time < fault.until;
        has_changed = std::exchange(fault.is_in_force, is_in_force) != is_in_force || has_changed;
        if (is_in_force) {
          in_force_.push_back(fault.effect);
        }
      }
    }
    if (has_changed) {
      sites_[site]->adopt(time, in_force_);
    }
  }
  std::erase_if(faults_, [time](const Fault& fault) { return fault.until <= time; });
  for (const auto& fault : faults_) {
    next_change_ = std::min(next_change_, next_change_of(fault));
  }
}

}  // namespace orrery
