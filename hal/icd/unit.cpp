#include "orrery/icd/unit.hpp"

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/icd/field_keys.hpp"

namespace orrery::icd {

Unit::Unit(Network& network, UnitPlan plan)
    : network_(network),
      simulation_(network.simulation()),
      plan_(std::move(plan)),
      name_(network.model_id() + '.' + plan_.id),
      stream_(network.model_id(), plan_.id, description()),
      signals_(description().quantities.size()),
      messages_(description().messages.size()),
      heard_(signals_.size()),
      counts_(signals_.size()),
      numbers_(Description::max_items),
      message_room_(description().framing.max_message),
      frame_room_(2 * description().framing.most_size(message_room_.size())) {}

void Unit::attach(Party host, Party unit, std::deque<Unit>& all) {
  parties_ = {host, unit};
  all_ = &all;
  for (auto& other : all) {
    if (&other != this) {
      meet(other);
    }
  }
  const auto declare = [this](Counter& counter, const char* name) {
    node().accept(counter.declare(simulation_, name_ + ".link." + name, network_.model_id()));
  };
  declare(understood_, "messages");
  declare(unknown_, "unknown");
  declare(dropped_, "dropped");
  declare(timeouts_, "timeouts");
  node().accept(stream_.join(simulation_));

  const auto& quantities = description().quantities;
  std::vector<std::string> names;
  std::ranges::transform(quantities, std::back_inserter(names), &Quantity::name);
  for (const auto& [name, port] : plan_.ports) {
    if (std::ranges::count(names, name) == 0) {
      port.reject("the description has no such field" + did_you_mean(name, names));
    }
  }
  const bool has_none = plan_.model && plan_.model->is_scalar() && plan_.model->text() == "none";
  const auto model =
      has_none ? std::nullopt : find_model(simulation_, network_.model_id(), plan_.id, plan_.model);
  if (!model && !plan_.model) {
    check_has_no_model();
  }
  for (std::size_t index = 0; index < quantities.size(); ++index) {
    if (const auto declared = declare_signal(index, model); !declared) {
      const auto own = plan_.ports.find(quantities[index].name);
      (own != plan_.ports.end() ? own->second : quantities[index].node)
          .reject(declared.error().message);
    }
  }
  for (std::size_t index = 0; index < messages_.size(); ++index) {
    description().messages[index].node.accept(prepare_message(index));
  }
}

/// Makes sure that the other unit does not take this one's messages for its own.
void Unit::meet(Unit& other) {
  const auto& framing = description().framing;
  const bool is_serial = !network_.kind().has_frames;
  const auto& example = description().messages.front().example;
  const auto& theirs = other.description().framing;
  if (theirs.kind != framing.kind || theirs.length.start != framing.length.start ||
      theirs.frame_of(example) != framing.frame_of(example)) {
    hears_other_framings_ = is_serial;
    return;
  }
  if (is_serial) {
    neighbours_.push_back(&other);
  }
  for (auto& message : plan_.description.messages) {
    for (auto& rival : other.plan_.description.messages) {
      if (rival.from == message.from && other.address_of(rival) == address_of(message) &&
          !tell_apart(message, rival, framing, is_serial && network_.kind().is_shared)) {
        return node().reject_unless_mistaken(fmt::format(
            "its message {} would be taken for {} of {}; give the units an `address` each{}",
            message.name, rival.name, other.id(),
            is_serial ? ", and the messages a field with it" : ""));
      }
    }
  }
}

/// A misspelt id would leave a model off the bus, and a procedure would then judge that model in
/// place of the real unit.
void Unit::check_has_no_model() const {
  const auto& quantities = description().quantities;
  const auto needs_port = [](const Quantity& each) { return each.modulus == 0 && !each.initial; };
  const auto port_of = [](const Quantity& each) {
    return each.port.empty() ? each.name : each.port;
  };
  const auto first = std::ranges::find_if(quantities, needs_port);
  if (!plan_.ports.empty()) {
    return node().reject_unless_mistaken("it has `ports`, so name its equipment with `model`");
  }
  if (first == quantities.end()) {
    return;
  }
  const auto ending = '.' + port_of(*first);
  for (const auto& slot :
       first->from == Side::unit ? simulation_.parameters.slots() : simulation_.commands.slots()) {
    const auto fits = [&](const Quantity& each) {
      SignalPlan trial;
      return !needs_port(each) ||
             bind_field(trial, simulation_, slot.model_id, each.name, each.port, each.from, false);
    };
    if (slot.port.name.ends_with(ending) &&
        std::ranges::count(simulation_.buses, slot.model_id, &Bus::model_id) == 0 &&
        std::ranges::all_of(quantities, fits)) {
      return node().reject_unless_mistaken(fmt::format(
          "no equipment is called {}, but {} has a port for each of its fields; give it `model: "
          "{}`, or `model: none`",
          plan_.id, slot.model_id, slot.model_id));
    }
  }
}

Result<> Unit::declare_signal(std::size_t index, const std::optional<std::string>& model) {
  const auto& quantity = description().quantities[index];
  if (quantity.modulus > 0) {
    counts_[index] = integer_of(quantity.initial.value_or(0.0)).value;
    return {};
  }
  const auto& sender = parties_[index_of(quantity.from)];
  SignalPlan signal{.name = name_ + '.' + quantity.name,
                    .unit = quantity.unit,
                    .type = number_type(quantity.is_integer),
                    .labels = quantity.is_integer ? Labels(quantity.labels) : Labels(),
                    .initial = quantity.initial.value_or(0.0),
                    .has_input = sender.is_described,
                    .real_sender = network_.real_name(sender.end),
                    .real_receiver = network_.real_name(parties_[1 - index_of(quantity.from)].end)};
  plan_timing(index, signal);
  signal.as_carried = [this](const Number& number) {
    return arriving_.first->as_carried(arriving_.second, number);
  };

  const auto own = plan_.ports.find(quantity.name);
  const auto port = own != plan_.ports.end() ? own->second.text().value_or("") : quantity.port;
  const bool is_from_unit = quantity.from == Side::unit;
  // A model that is on the bus by itself reads its commands from there.
  const bool is_described = parties_[index_of(Side::unit)].is_described;
  if (model && (is_described || is_from_unit)) {
    if (auto bound = bind_field(signal, simulation_, *model, quantity.name, port, quantity.from,
                                quantity.initial.has_value());
        !bound && is_described) {
      return bound;
    }
  }
  return network_.signals().declare(std::move(signal)).map([&](SignalId id) {
    signals_[index] = id;
    stream_.name_value(index,
                       simulation_.parameters.slots()[index_of(network_.signals().copy_of(id))]);
  });
}

/// From all the messages that carry it.
void Unit::plan_timing(std::size_t quantity, SignalPlan& signal) const {
  const auto& messages = description().messages;
  std::vector<std::pair<const MessageFormat*, std::size_t>> places;
  for (std::size_t index = 0; index < messages.size(); ++index) {
    const auto& message = messages[index];
    const auto item = std::ranges::find_if(message.items, [&](const Item& each) {
      return each.quantity == quantity && !each.is_echo;
    });
    if (item == message.items.end()) {
      continue;
    }
    places.emplace_back(message.format.get(), item - message.items.begin());
    signal.is_sent_on_change |= !message.period && !message.is_reply && plays(message.from);
    for (const auto& cause : messages) {
      if (cause.period && (&cause == &message || cause.reply == index)) {
        // A real sender has a clock of its own, and takes its time.
        const auto cycle =
            *cause.period + (is_real(message.from) ? 2 * description().timeout : Duration());
        signal.cycle = std::min(signal.cycle.value_or(cycle), cycle);
      }
    }
  }
  // A message may wait for one of each that is sent on the bus.
  signal.transit = network_.latency();
  for (const auto& unit : *all_) {
    for (const auto& message : unit.description().messages) {
      signal.transit += unit.transit_of(message) - network_.latency();
    }
  }
  signal.fits = [places](const Number& number) {
    return std::ranges::all_of(places,
                               [&](auto place) { return place.first->fits(place.second, number); });
  };
}

Duration Unit::transit_of(const Message& message) const noexcept {
  // The numbers of a text are seldom much longer than they are at first.
  const auto& framing = description().framing;
  const auto size = std::min(framing.most_size(message.format->most_size()),
                             framing.is_text ? 2 * message.usual_size : SIZE_MAX);
  return network_.line_time(address_of(message), size) + network_.latency();
}

Result<> Unit::prepare_message(std::size_t index) {
  const auto& message = description().messages[index];
  const auto start = simulation_.settings.start_time;
  if (const auto fits = network_.check(address_of(message), message.usual_size); !fits) {
    return failure(std::string(fits.error()));
  }
  if (message.period && is_real(message.from) && !network_.keeps_real_time()) {
    return failure(fmt::format(
        "the real {} sends this by its own clock; set bench.tick to realtime or pps, at speed 1",
        network_.real_name(parties_[index_of(message.from)].end)));
  }
  if (message.period && message.from == Side::unit) {
    messages_[index].overdue = after(start, 3 * *message.period + description().timeout);
  }
  if (!plays(message.from)) {
    return {};
  }
  messages_[index].next_period = message.period ? start : never;
  const auto make_due = [](void* context) {
    const auto& [unit, which] = *static_cast<Sender*>(context);
    unit->messages_[which].due = std::min(unit->messages_[which].due, unit->network_.now());
    unit->network_.wake(unit->network_.now());
  };
  return simulation_.services
      .publish(name_ + '.' + message.name, make_due, &senders_.emplace_back(Sender{this, index}))
      .map([](ServiceId /*service*/) {});
}

void Unit::add_planned_frames(std::vector<PlannedFrame>& frames) const {
  for (const auto& message : description().messages) {
    const auto add = [&](const Message& sent) {
      frames.push_back({sent.from, *message.period, address_of(sent), sent.usual_size,
                        message.reply ? description().retries : 0});
    };
    if (message.period) {
      add(message);
    }
    if (message.period && message.reply) {
      add(description().messages[*message.reply]);
    }
  }
}

void Unit::transfer(StateArchive& archive) {
  archive.block(std::as_writable_bytes(std::span(messages_)));
  archive.block(std::as_writable_bytes(std::span(heard_)));
  archive.block(std::as_writable_bytes(std::span(counts_)));
  archive(state_, doubt_);
  for (auto* counter : {&understood_, &unknown_, &dropped_, &timeouts_}) {
    counter->transfer(archive);
  }
  for (auto& receiver : receivers_) {
    receiver.transfer(archive);
  }
}

void Unit::Receiver::transfer(StateArchive& archive) {
  deframer_.transfer(archive);
  archive(address_, last_heard_, has_found_a_frame_);
}

}  // namespace orrery::icd
