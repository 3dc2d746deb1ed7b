#include "orrery/sim/model_start.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <unordered_map>

#include <fmt/core.h>

#include "orrery/sim/guarded.hpp"

namespace orrery {
namespace {

constexpr WarningKind initial_loop{
    "initial_loop", [](std::string_view id, const Evidence& evidence) {
      return fmt::format(
          "{} is in a loop of wires whose initial values do not come to agree, so it was "
          "initialised with another value at {} than the wire brings; give that input a start",
          id, evidence.words[0]);
    }};

/// Enough for a loop with a gain of 0.97 to come within `settled_within`.
constexpr std::size_t max_start_rounds = 1000;

/// Relative, or absolute below 1.
constexpr double settled_within = 1e-9;

/// Texts, and NaN and a number, are either equal or infinitely far apart.
double distance_between(const Value& a, const Value& b) {
  const auto x = number_of(a);
  const auto y = number_of(b);
  if (a == b || (x && y && std::isnan(*x) && std::isnan(*y))) {
    return 0;
  }
  return x && y && !std::isnan(*x - *y) ? std::abs(*x - *y)
                                        : std::numeric_limits<double>::infinity();
}

bool agree(const Value& a, const Value& b) {
  const double distance = distance_between(a, b);
  return std::isfinite(distance) &&
         distance <= settled_within * std::max(1.0, std::abs(number_of(b).value_or(0)));
}

class Starter {
 public:
  Starter(ModelList& models, Simulation& simulation, bool is_check)
      : simulation_(simulation), is_check_(is_check), vertices_(models.size()) {
    std::unordered_map<std::string_view, Vertex*> by_id;
    for (std::size_t index = 0; index < vertices_.size(); ++index) {
      auto& vertex = vertices_[index];
      vertex = {&models[index], &models.place(index), models[index].traits()};
      vertex.is_initialised = !is_check;
      vertex.has_outputs = !is_check && !vertex.traits.starts_from_inputs;
      by_id[vertex.model->model_id()] = &vertex;
    }
    for (const auto& wire : simulation.wiring.wires()) {
      const auto& output = simulation.parameters.slots()[index_of(wire.from)];
      const auto& input = simulation.commands.slots()[index_of(wire.to)];
      auto* source = by_id[output.model_id];
      auto* sink = by_id[input.model_id];
      if (source != nullptr && source->traits.starts_from_inputs) {
        source->wired_outputs.insert(
            static_cast<std::uint32_t>(output.offset - source->place->outputs.first_word));
      }
      if (sink != nullptr && sink->traits.starts_from_inputs) {
        const auto offset =
            static_cast<std::uint32_t>(input.offset - sink->place->first_input_word);
        if (std::ranges::count(sink->traits.given_inputs, offset) == 0) {
          sink->feeds.push_back({&wire, offset, source});
        }
      }
    }
  }

  std::optional<StartFailure> start_all() {
    try {
      for (auto& vertex : vertices_) {
        if (vertex.traits.starts_from_inputs && vertex.visit == 0) {
          visit(vertex);
        }
      }
    } catch (StartFailure& failed) {
      return std::move(failed);
    }
    return std::nullopt;
  }

 private:
  struct Vertex;
  using Group = std::vector<Vertex*>;

  /// A wire that a model starts from.
  struct Feed {
    const Wire* wire;
    std::uint32_t offset;
    Vertex* source;               ///< Null for a parameter of the simulator or the bench.
    std::optional<Value> last{};  ///< What the source had, if it fed the last start_from().
  };

  struct Vertex {
    ModelAdapter* model = nullptr;
    const ModelList::Place* place = nullptr;
    ModelTraits traits{};
    std::vector<Feed> feeds{};
    std::set<std::uint32_t> wired_outputs{};
    bool is_initialised = false;
    bool has_outputs = false;
    std::size_t visit = 0;  ///< Counted from 1.
    bool is_on_path = false;
  };

  /// Tarjan's algorithm, along the wires backwards. It finds each loop, and each model that is in
  /// none, after all that feed it. Returns the earliest visit that the model leads back to.
  std::size_t visit(Vertex& vertex) {
    auto earliest = vertex.visit = ++visits_;
    const auto depth = std::ssize(path_);
    path_.push_back(&vertex);
    vertex.is_on_path = true;
    for (const auto& feed : vertex.feeds) {
      auto* source = feed.source;
      if (source != nullptr && source->traits.starts_from_inputs && source->visit == 0) {
        earliest = std::min(earliest, visit(*source));
      } else if (source != nullptr && source->is_on_path) {
        earliest = std::min(earliest, source->visit);
      }
    }
    if (earliest == vertex.visit) {
      Group group(path_.begin() + depth, path_.end());
      std::ranges::sort(group, {}, [](const Vertex* member) { return member->model->model_id(); });
      if (!is_check_ || initialise_for_check(group)) {
        start(group);
      }
      for (auto* member : group) {
        member->is_on_path = false;
      }
      path_.resize(depth);
    }
    return earliest;
  }

  /// False if the initial value of one of the group's sources cannot be had.
  bool initialise_for_check(const Group& group) {
    const auto initialise = [this](Vertex& vertex) {
      if (!std::exchange(vertex.is_initialised, true)) {
        call(vertex, [&] { return vertex.model->initialise(simulation_.settings.start_time); });
      }
    };
    for (auto* member : group) {
      for (const auto& feed : member->feeds) {
        auto* source = feed.source;
        if (source == nullptr || source->has_outputs || source->is_on_path) {
          continue;
        }
        if (source->traits.starts_from_inputs || !source->traits.starts_in_check) {
          return false;
        }
        initialise(*source);
        source->has_outputs = true;
      }
      initialise(*member);
    }
    return true;
  }

  void start(const Group& group) {
    const auto& first = *group.front();
    const bool is_loop =
        group.size() > 1 || std::ranges::count(first.feeds, &first, &Feed::source) > 0;
    if (is_loop && !settle(group)) {
      // The last round may have run wild. The loop is cut at its first model instead.
      for (auto* member : group) {
        member->has_outputs = false;
      }
    }
    for (auto* member : group) {
      feed_and_start(*member, StartStage::last);
    }
    for (const auto* member : group) {
      if (const auto* feed = first_to_disagree(*member)) {
        const auto& input = simulation_.commands.slots()[index_of(feed->wire->to)];
        simulation_.notices.warn(initial_loop, member->model->model_id(),
                                 {.words = {input.port.name}});
      }
    }
  }

  /// Tries a loop's models in rounds. False if their values do not come to agree.
  bool settle(const Group& loop) {
    std::size_t patience = 1;  // A change may take a round for each wire to come back.
    for (const auto* member : loop) {
      patience += std::ranges::count_if(member->feeds, [](const Feed& feed) {
        return feed.source != nullptr && feed.source->is_on_path;
      });
    }
    auto least = std::numeric_limits<double>::infinity();
    for (std::size_t round = 0, idle = 0; round < max_start_rounds && idle <= patience && least > 0;
         ++round) {
      for (auto* member : loop) {
        feed_and_start(*member, StartStage::trial);
      }
      const double gap = widest_gap(loop);
      idle = gap < least ? 0 : idle + 1;
      least = std::min(least, gap);
    }
    return std::ranges::none_of(
        loop, [this](const Vertex* member) { return first_to_disagree(*member) != nullptr; });
  }

  void feed_and_start(Vertex& vertex, StartStage stage) {
    WiredPorts wired{{}, {vertex.wired_outputs.begin(), vertex.wired_outputs.end()}};
    for (auto& feed : vertex.feeds) {
      feed.last.reset();
      if (feed.source == nullptr || feed.source->has_outputs) {
        simulation_.wiring.carry(*feed.wire);
        feed.last = source_value(feed);
        wired.inputs.push_back(feed.offset);
      }
    }
    std::ranges::sort(wired.inputs);
    call(vertex, [&] { return vertex.model->start_from(wired, stage); });
    vertex.has_outputs = true;
  }

  /// Calls a model's code, and publishes what it has written.
  template <class Code>
  void call(const Vertex& vertex, Code code) {
    const RunningModel running(vertex.model);
    if (const auto done = guarded("it", Blame::run, code); !done) {
      throw StartFailure{vertex.model->model_id(), done.error()};
    }
    simulation_.parameters.publish_initial(vertex.place->outputs);
  }

  [[nodiscard]] Value source_value(const Feed& feed) const {
    return simulation_.parameters.slots().value(index_of(feed.wire->from));
  }

  /// How far the values that the models were tried with are from those that they have given.
  [[nodiscard]] double widest_gap(const Group& loop) const {
    double widest = 0;
    for (const auto* member : loop) {
      for (const auto& feed : member->feeds) {
        widest = feed.last ? std::max(widest, distance_between(*feed.last, source_value(feed)))
                           : std::numeric_limits<double>::infinity();
      }
    }
    return widest;
  }

  [[nodiscard]] const Feed* first_to_disagree(const Vertex& vertex) const {
    const auto found = std::ranges::find_if(vertex.feeds, [this](const Feed& feed) {
      return !feed.last || !agree(*feed.last, source_value(feed));
    });
    return found == vertex.feeds.end() ? nullptr : &*found;
  }

  Simulation& simulation_;
  bool is_check_;
  std::vector<Vertex> vertices_;
  Group path_;
  std::size_t visits_ = 0;
};

}  // namespace

std::optional<StartFailure> start_from_inputs(ModelList& models, Simulation& simulation) {
  return Starter(models, simulation, false).start_all();
}

std::optional<StartFailure> rehearse_start(ModelList& models, Simulation& simulation) {
  return Starter(models, simulation, true).start_all();
}

}  // namespace orrery
