#include "orrery/spacewire/target.hpp"

#include <fmt/core.h>

#include "orrery/icd/field_keys.hpp"

namespace orrery::rmap {
namespace {

constexpr WarningKind rmap_error{
    "rmap_error", [](std::string_view target, const Evidence& evidence) {
      return fmt::format("a command to {} at {:#x} failed: {} {} ({})", target,
                         evidence.integers[0], evidence.words[0], evidence.integers[1],
                         evidence.words[1]);
    }};

constexpr WarningKind rmap_discarded{
    "rmap_discarded", [](std::string_view target, const Evidence& evidence) {
      return fmt::format("{} has discarded a packet: {}", target, evidence.words[0]);
    }};

constexpr WarningKind rmap_timeout{
    "rmap_timeout", [](std::string_view target, const Evidence& evidence) {
      return fmt::format(
          "{} has not answered a command at {:#x} within {}; check its link, its address and its "
          "path",
          target, evidence.integers[0], format_rounded(Duration(evidence.integers[1])));
    }};

}  // namespace

Target::Target(SpaceWireBus& bus, TargetPlan plan)
    : bus_(bus),
      plan_(std::move(plan)),
      name_(bus.model_id() + '.' + plan_.id),
      heard_(spacewire::max_packet),
      data_(spacewire::max_packet - max_overhead),
      sent_(spacewire::max_packet) {}

void Target::add_end() {
  const auto end = plan_.node.accept(
      bus_.share_end(plan_.id, Side::unit, [this](const Frame& frame) { hear(frame); }));
  if (!end) {
    return;
  }
  end_ = *end;
  if (!bus_.end(end_).is_model) {
    bus_.end_to_change(end_).ignores = 0;  // An EEP has a status of its own.
  }
  bus_.route(plan_.way(), end_);
}

void Target::attach(EndId host, const InitiatorPlan& initiator) {
  // Real routers have taken the path off what a real initiator sends.
  bus_.route({static_cast<char>(plan_.memory.rules().logical_address)}, end_);
  auto& simulation = bus_.simulation();
  const auto declare = [&](Counter& counter, const char* name) {
    plan_.node.accept(counter.declare(simulation, name_ + ".link." + name, bus_.model_id()));
  };
  declare(replies_, "messages");
  declare(errors_, "errors");
  declare(timeouts_, "timeouts");
  const auto model = icd::find_model(simulation, bus_.model_id(), plan_.id, plan_.model);
  for (auto& block : plan_.blocks) {
    for (auto& field : block.fields) {
      field.node.accept(declare_signal(block, field, model, host, initiator));
    }
    block.node.accept(add_region(block));
  }
}

Result<> Target::declare_signal(const RegisterBlock& block, RegisterBlock::Field& field,
                                const std::optional<std::string>& model, EndId host,
                                const InitiatorPlan& initiator) {
  const bool is_read = block.from == Side::unit;
  const bool is_described = !bus_.end(end_).is_model;
  const auto [command, reply] = frames_of(block);
  const auto& carrier = is_read ? reply : command;
  SignalPlan signal{
      .name = name_ + '.' + field.name,
      .unit = field.unit,
      .type = number_type(field.encoding.is_integer()),
      .initial = field.initial.value_or(0.0),
      .fits = [&field](const Number& value) { return field.encoding.encode(value).fits; },
      .as_carried =
          [&field](const Number& value) {
            return field.encoding.decode(field.encoding.encode(value).value);
          },
      .has_input = is_read ? is_described : initiator.logical_address.has_value(),
      .real_sender = bus_.real_name(is_read ? end_ : host),
      .real_receiver = bus_.real_name(is_read ? host : end_),
      .cycle = block.period,
      .transit = bus_.line_time(carrier.address, carrier.size)};
  // A value is dated by its read. It may wait for the other blocks, and a real end takes its time.
  for (const auto& other : plan_.blocks) {
    for (const auto& frame : frames_of(other)) {
      signal.transit += bus_.line_time(frame.address, frame.size);
    }
  }
  if (signal.cycle && (is_real() || bus_.end(host).is_real)) {
    *signal.cycle += 2 * initiator.timeout;
  }
  signal.is_sent_on_change =
      !is_read && !block.period && signal.has_input && signal.real_sender.empty();
  if (model && (is_described || is_read)) {
    if (auto bound = icd::bind_field(signal, bus_.simulation(), *model, field.name, field.port,
                                     block.from, field.initial.has_value());
        !bound && is_described) {
      return bound;
    }
  }
  return bus_.signals().declare(std::move(signal)).map([&](SignalId id) { field.signal = id; });
}

Result<> Target::add_region(const RegisterBlock& block) {
  TargetMemory::Region region{block.at, block.constants, block.from == Side::host};
  auto& signals = bus_.signals();
  if (region.is_writable) {
    for (const auto& field : block.fields) {
      field.bits.put(field.initial ? field.encoding.encode(*field.initial).value : 0, region.bytes);
    }
    region.after_write = [&](std::string_view bytes, std::size_t first, std::size_t size) {
      block.deliver_written(signals, bytes, first, size);
    };
  } else if (answers()) {
    region.before_read = [&](std::span<char> bytes) { block.pack(signals, bytes); };
  }
  return plan_.memory.add(std::move(region));
}

Packet Target::command_for(const RegisterBlock& block) const noexcept {
  using namespace instruction_bit;
  const bool is_write = block.from == Side::host;
  return {.instruction =
              static_cast<std::uint8_t>(command | reply | increment | (is_write ? write : 0)),
          .target = plan_.memory.rules().logical_address,
          .length = static_cast<std::uint32_t>(block.constants.size()),
          .key = plan_.memory.rules().key,
          .address = block.at,
          .reply_path = plan_.reply_path};
}

std::array<PlannedFrame, 2> Target::frames_of(const RegisterBlock& block) const noexcept {
  const auto command = command_for(block);
  const auto period = block.period.value_or(Duration::max());
  const auto size = block.constants.size();
  return {{{Side::host, period, command.target, plan_.path.size() + size_of(command, size) - 1},
           {Side::unit, period, command.target,
            plan_.reply_path.size() + size_of(reply_to(command, {}), size) - 1}}};
}

void Target::hear(const Frame& frame) noexcept {
  if (bus_.destination_of(frame) != end_) {
    return;
  }
  auto bytes = spacewire::packet_of(frame, heard_);
  bytes.remove_prefix(bytes.starts_with(plan_.path) ? plan_.path.size() : 0);
  if (!is_rmap(bytes)) {
    return;  // A node may speak other protocols too.
  }
  const auto command = read_packet(bytes, frame.has(spacewire::eep_flag));
  if (!command || !command->is_command()) {
    errors_.add(bus_.simulation());
    bus_.simulation().notices.warn(rmap_discarded, name_,
                                   {.words = {command ? "it is a reply" : command.error()}});
    return;
  }
  const auto reply = plan_.memory.execute(*command, data_);
  if (command->has(instruction_bit::reply)) {
    open(*command);
    if (answers()) {
      bus_.send_or_warn(spacewire::frame_of(write_packet(command->reply_path, reply, sent_), end_));
    }
  } else if (reply.status != Status::success && answers()) {
    note_error(command->address, reply.status, "it asked for no reply, but had the status");
  }
}

void Target::open(const Packet& command) noexcept {
  auto* same = find_open(command);
  auto& place = same != nullptr ? *same : open_[next_open_++];
  place = {command.address,
           command.length,
           command.transaction,
           command.initiator,
           reply_to(command, {}).instruction,
           bus_.now()};
}

Target::Open* Target::find_open(const Packet& packet) noexcept {
  // The newest are the likeliest.
  for (std::size_t age = 1; age <= open_.size(); ++age) {
    auto& each = open_[(next_open_ + open_.size() - age) % open_.size()];
    if (each.instruction != 0 && each.transaction == packet.transaction &&
        each.initiator == packet.initiator) {
      return &each;
    }
  }
  return nullptr;
}

Target::Verdict Target::hear_reply(const Packet& reply) noexcept {
  const bool may_be_own = reply.target == plan_.memory.rules().logical_address ||
                          reply.status == Status::invalid_target;
  auto* asked = may_be_own ? find_open(reply) : nullptr;
  if (asked == nullptr || asked->instruction != reply.instruction) {
    return Verdict::not_its_own;
  }
  asked->instruction = 0;
  const bool is_read = reply.operation() == Operation::read;
  const auto size_flaw = reply.length < asked->length ? Status::early_eop : Status::too_much_data;
  const auto flaw = is_read && reply.length != asked->length ? size_flaw : reply.flaw;
  if (reply.status != Status::success) {
    note_error(asked->address, reply.status, "the reply has the status");
    return Verdict::bad;
  }
  if (flaw != Status::success) {
    note_error(asked->address, flaw, "the reply itself has the error");
    return Verdict::bad;
  }
  replies_.add(bus_.simulation());
  bus_.signals().set_departure(asked->asked_at);
  const auto round =
      reply.has(instruction_bit::increment) ? reply.data.size() : plan_.memory.rules().word_size;
  for (std::size_t done = 0; is_read && done < reply.data.size(); done += round) {
    for (const auto& block : plan_.blocks) {
      if (block.from == Side::unit) {
        block.deliver_read(bus_.signals(), asked->address, reply.data.substr(done, round));
      }
    }
  }
  return Verdict::good;
}

void Target::note_error(std::uint64_t address, Status status, std::string_view whose) noexcept {
  errors_.add(bus_.simulation());
  bus_.simulation().notices.warn(
      rmap_error, name_,
      {.words = {whose, meaning_of(status)},
       .integers = {static_cast<std::int64_t>(address), static_cast<std::int64_t>(status)}});
}

void Target::note_timeout(const RegisterBlock& block, Duration waited) noexcept {
  timeouts_.add(bus_.simulation());
  bus_.simulation().notices.warn(
      rmap_timeout, name_, {.integers = {static_cast<std::int64_t>(block.at), waited.count()}});
}

void Target::transfer(StateArchive& archive) {
  plan_.memory.transfer(archive);
  archive(open_, next_open_);
  for (auto* counter : {&replies_, &errors_, &timeouts_}) {
    counter->transfer(archive);
  }
}

}  // namespace orrery::rmap
