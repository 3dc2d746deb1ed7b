#include "orrery/dbc/database_station.hpp"

#include <fmt/format.h>

#include "orrery/can_protocol/can_frame.hpp"
#include "orrery/core/text.hpp"
#include "orrery/sim/emulator.hpp"

namespace orrery::dbc {
namespace {

constexpr WarningKind short_frame{"short_frame",
                                  [](std::string_view message, const Evidence& evidence) {
                                    return fmt::format(
                                        "a frame of {} had {} bytes, and the database says {}; the "
                                        "signals that it lacks keep their "
                                        "values",
                                        message, evidence.integers[0], evidence.integers[1]);
                                  }};

PlannedFrame plan_of(const dbc::Message& message) {
  return {.from = Side::either,
          .period = message.cycle.value_or(Duration()),
          .address = message.address,
          .size = std::min(message.size, can::max_fd_size),
          .flags = message.is_fd ? can::flag::fd : std::uint16_t{0}};
}

}  // namespace

DatabaseStation::DatabaseStation(Database database, Keys keys, Network& network)
    : database_(std::move(database)), network_(network), keys_(std::move(keys)) {}

/// Orrery's frames would go on the bus beside the flight software's, with the same ids.
void DatabaseStation::check_computers_are_nodes() const {
  for (const auto* computer : network_.simulation().emulators) {
    if (const auto& id = computer->id(); network_.find_end(id) && !keys_->nodes.contains(id)) {
      keys_->database.reject_unless_mistaken(fmt::format(
          "Orrery would play every node, also that of the computer {}; give the computer its "
          "node's name as its id, or list the other nodes in `nodes`: {}",
          id, fmt::join(keys_->nodes, ", ")));
    }
  }
}

void DatabaseStation::add_ends() {
  if (!keys_->are_played_listed) {
    check_computers_are_nodes();
  }
  // It hears all nodes, so the ports show Orrery's own frames too.
  keys_->database.accept(
      network_.add_end({.name = "database",
                        .receive = [this](const Frame& frame) { receive(frame); },
                        .is_monitor = true}));
  for (const auto& name : keys_->nodes) {
    if (const auto own = network_.find_end(name); own && network_.end(*own).is_model) {
      // Flight software is what drives the real nodes.
      network_.end_to_change(*own).is_real_by_default =
          std::ranges::count(network_.simulation().emulators, name, &Emulator::id) == 0;
      continue;
    }
    const auto id =
        keys_->database.accept(network_.add_end({.name = name, .is_real_by_default = true}));
    if (id && keys_->played.contains(name)) {
      played_.emplace(name, *id);
    }
  }
}

std::optional<EndId> DatabaseStation::sender_of(const Message& message) const {
  const auto node = played_.find(message.sender);
  return node != played_.end() && message.fits_a_frame() ? std::optional(node->second)
                                                         : std::nullopt;
}

std::vector<PlannedFrame> DatabaseStation::planned_frames() const {
  std::vector<PlannedFrame> frames;
  for (const auto& message : database_.messages()) {
    if (message.cycle && message.fits_a_frame()) {
      frames.push_back(plan_of(message));
    }
  }
  return frames;
}

/// A frame may wait for one of every message, and for the cyclic ones that come due meanwhile.
Duration DatabaseStation::longest_transit() const {
  Duration each_once{};
  double load = 0;
  for (const auto& message : database_.messages()) {
    const auto time = network_.line_times(plan_of(message)).most;
    each_once += time;
    load += message.cycle ? to_seconds(time) / to_seconds(*message.cycle) : 0;
  }
  return std::chrono::ceil<Duration>(each_once / std::max(1 - load, 0.1));
}

void DatabaseStation::bind_ports() {
  const auto& simulation = network_.simulation();
  for (const auto& [signal, node] : keys_->ports) {
    const auto name = keys_->assembly.port_name(node);
    if (!name) {
      continue;
    }
    const auto source = simulation.wiring.find_source(*name);
    if (source) {
      bindings_[signal] = {.source = *source,
                           .model = simulation.parameters.slots()[index_of(*source)].model_id};
    } else if (const auto inputs = simulation.wiring.find_ports(*name)) {
      bindings_[signal] = {
          .destinations = *inputs,
          .model = simulation.commands.slots()[index_of(inputs->front())].model_id};
    } else {
      node.accept(source);
    }
  }
  // A model is its own end, if it has one; or else the node that sends its outputs.
  const auto& ends = network_.ends();
  for (const auto& end : ends) {
    if (end.is_model) {
      end_of_model_.emplace(end.name, static_cast<EndId>(&end - ends.data()));
    }
  }
  for (const auto& message : database_.messages()) {
    for (const auto& field : message.layout.fields()) {
      const auto binding = bindings_.find(message.name + '.' + field.name);
      if (binding != bindings_.end() && binding->second.source && sender_of(message)) {
        end_of_model_.emplace(binding->second.model, *sender_of(message));
      }
    }
  }
}

/// The end that uses the value. If that is in doubt, a real one, so that no check of a model
/// passes in its place.
std::optional<EndId> DatabaseStation::receiver_of(const Signal& signal,
                                                  const Binding& binding) const {
  if (const auto own = end_of_model_.find(binding.model);
      !binding.destinations.empty() && own != end_of_model_.end()) {
    return own->second;
  }
  std::optional<EndId> found;
  for (const auto& name : signal.receivers) {
    if (const auto node = network_.find_end(name);
        node && (!found || network_.end(*node).is_real)) {
      found = node;
    }
  }
  return found;
}

bool DatabaseStation::declare(const Message& message, Duration transit,
                              std::vector<BoundPort>& bound) {
  auto& entry = entries_.emplace_back(Entry{network_.model_id() + '.' + message.name});
  const auto sender = sender_of(message);
  const auto pages = static_cast<std::int64_t>(MessageSender::count_pages(message));
  for (std::size_t index = 0; index < message.signals.size(); ++index) {
    const auto& field = message.layout.fields()[index];
    const auto& signal = message.signals[index];
    const auto key = message.name + '.' + field.name;
    const bool is_bound = bindings_.contains(key);
    const auto& place = is_bound ? keys_->ports.at(key) : keys_->database;
    const auto binding = is_bound ? bindings_.at(key) : Binding();
    auto from = network_.find_end(message.sender);
    if (const auto own = end_of_model_.find(binding.model);
        !sender && binding.source && own != end_of_model_.end()) {
      from = own->second;  // The model makes the frames by itself.
    }
    const auto to = receiver_of(signal, binding);
    auto real_receiver = to ? network_.real_name(*to) : "";
    if (real_receiver.empty() && !is_bound && network_.is_real()) {
      real_receiver = fmt::format("{}.{}", network_.model_id(), far_end_name);
    }
    const auto id = place.accept(network_.signals().declare(
        {.name = entry.name + '.' + field.name,
         .unit = field.unit,
         .type = number_type(field.encoding.is_integer()),
         .labels = field.encoding.is_integer() ? Labels(field.labels) : Labels(),
         .initial = signal.initial,
         .low = signal.low,
         .high = signal.high,
         .fits = [&field](const Number& value) { return field.encoding.encode(value).fits; },
         .as_carried =
             [&field](const Number& value) {
               return field.encoding.decode(field.encoding.encode(value).value);
             },
         .source = binding.source,
         .destinations = binding.destinations,
         .has_input = sender.has_value(),
         .real_sender = from ? network_.real_name(*from) : "",
         .real_receiver = std::move(real_receiver),
         .cycle = message.cycle ? std::optional(*message.cycle * pages) : std::nullopt,
         .transit = transit,
         .is_sent_on_change = !message.cycle && sender && !network_.end(*sender).is_real}));
    if (!id) {
      return false;
    }
    const bool is_for_model =
        !binding.destinations.empty() && to && to != sender && !network_.end(*to).is_real;
    entry.receivers.push_back({*id, is_for_model ? to : std::nullopt});
    if (is_bound) {
      const auto& copy =
          network_.simulation().parameters.slots()[index_of(network_.signals().copy_of(*id))];
      bound.push_back({message.address, static_cast<std::uint32_t>(index), copy.port.type,
                       *find_conversion({field.unit, {}, copy.port.is_difference}, copy.measure()),
                       copy.unit()});
    }
  }
  return true;
}

void DatabaseStation::add_sender(const Message& message, EndId end) {
  if (message.is_fd && !network_.check(message.address, can::max_fd_size)) {
    keys_->database.reject(
        fmt::format("{} is a CAN FD message; take fd: false away, or leave {} out of nodes",
                    message.name, message.sender));
    return;
  }
  const auto& entry = entries_.back();
  std::vector<SignalId> signals(entry.receivers.size());
  std::ranges::transform(entry.receivers, signals.begin(), &Receiver::signal);
  auto& sender = senders_.emplace_back(message, entry.name, std::move(signals), end, network_);
  auto& simulation = network_.simulation();
  keys_->database.accept(simulation.services.publish(
      entry.name + ".send", [](void* own) { static_cast<MessageSender*>(own)->send_next_page(); },
      &sender));
  if (network_.end(end).is_real) {
    return;
  }
  if (message.cycle) {
    cycles_.push_back({&sender, *message.cycle, simulation.settings.start_time});
  } else {
    on_change_.push_back(&sender);
  }
}

void DatabaseStation::attach() {
  bind_ports();
  const auto transit = longest_transit();
  std::vector<BoundPort> bound;
  for (const auto& message : database_.messages()) {
    if (!declare(message, transit, bound)) {
      break;
    }
    if (const auto sender = sender_of(message)) {
      add_sender(message, *sender);
    }
  }
  network_.stream().describe(setup_of(database_, bound), kinds_of(database_, network_.model_id()));
  keys_.reset();
}

void DatabaseStation::after_tick() {
  for (auto* sender : on_change_) {
    sender->send_changes();
  }
  if (next_due_ == never) {  // The cycles begin after the first tick, with the models' values.
    next_due_ = network_.now();
  }
}

SimTime DatabaseStation::act(SimTime now) {
  if (next_due_ <= now) {
    next_due_ = never;
    for (auto& [sender, period, due] : cycles_) {
      if (due <= now) {
        sender->send_next_page();
        due = after(due, period * ((now - due) / period + 1));
      }
      next_due_ = std::min(next_due_, due);
    }
  }
  return next_due_;
}

void DatabaseStation::receive(const Frame& frame) noexcept {
  const auto* message =
      database_.find(frame.address);  // No message has the address of a remote frame.
  if (message == nullptr) {
    return;
  }
  const auto& entry = entries_[database_.index_of(*message)];
  message->layout.unpack(frame.bytes, cells_);
  if (frame.bytes.size() < message->size) {
    network_.simulation().notices.warn(
        short_frame, entry.name,
        {.integers = {std::ssize(frame.bytes), static_cast<std::int64_t>(message->size)}});
  }
  const auto& fields = message->layout.fields();
  for (std::size_t index = 0; index < entry.receivers.size(); ++index) {
    const auto& [signal, node] = entry.receivers[index];
    if (cells_[index].is_present && (!node || network_.hears(*node, frame))) {
      network_.signals().deliver(signal, fields[index].encoding.decode(cells_[index].raw));
    }
  }
}

void DatabaseStation::transfer(StateArchive& archive) {
  for (auto& sender : senders_) {
    sender.transfer(archive);
  }
  for (auto& cycle : cycles_) {
    archive(cycle.due);
  }
  archive(next_due_);
}

}  // namespace orrery::dbc
