#include "orrery/worker/worker.hpp"

#include <fmt/core.h>

#include "orrery/core/pool.hpp"
#include "orrery/core/text.hpp"
#include "orrery/sim/equipment.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view no_master = "the master has gone";

Result<> check_crossing(const ModelAdapter& model) {
  if (dynamic_cast<const Equipment*>(&model) == nullptr) {
    return failure(model.model_id() +
                   " works on the stores directly, and only ports, services and events cross to a "
                   "worker; keep it in the master");
  }
  return {};
}

Result<> check_crossing(std::size_t words) {
  constexpr auto limit = SyncProtocol::max_payload / sizeof(Word) - 1;
  if (words > limit) {
    return failure(
        fmt::format("the ports of this worker hold {} numbers (a text counts as 32), and "
                    "the limit is {}; spread its equipment over more workers",
                    words, limit));
  }
  return {};
}

/// The master sends no makeup to a worker that it has started itself.
Result<> check_makeup(const std::string& id, Makeup ours, MessageReader& theirs) {
  if (theirs.rest().empty()) {
    return {};
  }
  const auto differs = [&](std::string_view key) {
    return failure(
        fmt::format("the master has another {} for {} than the worker; give both the "
                    "same scenario, the same --set and the same files",
                    quoted(key), id));
  };
  while (!theirs.rest().empty()) {
    const auto key = theirs.text();
    const auto hash = theirs.get<std::uint64_t>();
    const auto own = ours.find(key);
    // A file that cannot be read may be on the worker's host only; if not, loading it says why.
    if (own == ours.end() || (own->second != hash && own->second != 0 && hash != 0)) {
      return differs(key);
    }
    ours.erase(own);
  }
  return ours.empty() ? Result<>() : differs(ours.begin()->first);
}

}  // namespace

Worker::Worker(const SimulationSettings& settings)
    : simulation_(settings, *this, {}),
      blueprint_(Blueprint::of(settings)),
      now_(settings.start_time) {
  simulation_.services.forward_calls([this](ServiceLink link) {
    return is_ahead_ ? simulation_.services.call_here(link) : call_through_master(link);
  });
  reserve_pool(events_, max_events_in_order);
}

void Worker::offer(std::unique_ptr<ModelAdapter> model, Duration period, Makeup makeup) {
  auto id = model->model_id();
  blueprint_.add_model(id, period);
  offers_[std::move(id)] = {std::move(model), period, std::move(makeup)};
}

Result<> Worker::serve(SyncParticipant& master, Hooks hooks) {
  master_ = &master;
  hooks_ = std::move(hooks);
  Result<> outcome;
  for (auto message = receive(); message; message = exchange()) {
    Order order{};
    auto done = guarded("a model", Blame::run, [&] {
      order = message->get<Order>();
      return carry_out(order, *message);
    });
    if (!done) {
      report_failure(done.error());
      outcome = outcome ? std::move(done) : outcome;
    }
    if (order == Order::leave || (order == Order::hello && !outcome)) {
      master.publish_ready(message_.bytes());
      return outcome;
    }
  }
  models_.teardown();
  return !outcome || hooks_.is_stopping()
             ? outcome
             : failure(fmt::format("{}, in tick {}", no_master, tick_), Blame::run);
}

Result<> Worker::carry_out(Order order, MessageReader& message) {
  const auto outputs = [&] { return std::as_bytes(simulation_.parameters.draft()); };
  const auto done = [&]() -> MessageWriter& { return report(Report::done); };
  switch (order) {
    case Order::hello:
      return greet(message).map([&] { done(); });
    case Order::attach:
      return attach(message).map([&] {
        const auto& model = models_[models_.size() - 1];
        const auto version = model.state_version();
        done().put(version.value_or(0), version ? std::string_view() : version.error(),
                   model.traits());
      });
    case Order::initialise:
    case Order::start: {
      const auto model = read_model(message);
      return (order == Order::start ? start(model, message) : models_.initialise(model)).map([&] {
        done().put_bytes(inputs_of(model)).put_bytes(outputs_of(model));
      });
    }
    case Order::prepare:
      for (std::size_t model = 0; model < models_.size(); ++model) {
        runner_.steps().add(models_, model);
      }
      return hooks_.prepare(simulation_.notices).map([&] { done(); });
    case Order::tick:
    case Order::steps:
    case Order::step:
      step(order, message);
      return {};
    case Order::events:
      run_events(message);
      return {};
    case Order::call:
      call(message);
      return {};
    case Order::pace:
      pace(message.get<Duration>());
      return {};
    case Order::teardown: {
      const auto model = read_model(message);
      now_ = message.get<SimTime>();
      return models_.teardown_last().map([&] { done().put_bytes(outputs_of(model)); });
    }
    case Order::leave:
      done();
      return {};
    case Order::save: {
      const auto model = read_model(message);
      const auto offset = message.get<std::size_t>();
      if (offset == 0) {
        StateArchive archive;
        models_.transfer(model, archive);
        state_ = archive.bytes();
      }
      done().put(state_.size()).put_bytes(state_piece(state_, offset));
      return {};
    }
    case Order::restore:
      return restore(message).map([&] { done(); });
    case Order::fetch_ports:
      done().put_bytes(outputs());
      return {};
    case Order::set_ports:
      message.get_bytes(std::as_writable_bytes(simulation_.commands.slots().words()));
      message.get_bytes(std::as_writable_bytes(simulation_.parameters.draft()));
      done();
      return {};
    default:
      MessageReader::throw_malformed();
  }
}

MessageWriter& Worker::report(Report kind) {
  if (const auto lap = stopwatch_ ? stopwatch_->take_slowest() : std::nullopt) {
    const auto& span = lap->span;
    message_.start(Report::slow, span.kind, span.name, lap->last_of_group, span.companions,
                   span.cost);
    ask();
  }
  pass_on_notices();
  return message_.start(kind);
}

void Worker::report_failure(const Error& error) {
  report(Report::failed).put(error.blame, fitted(error.message, 4096));
}

Result<> Worker::greet(MessageReader& message) {
  if (message.get<std::uint32_t>() != worker_protocol_version) {
    return failure("master and worker are different releases of Orrery; run one on both");
  }
  const auto masters = message.get<Blueprint>();
  if (masters.maths != blueprint_.maths) {
    return failure(
        "master and worker have different maths; give both the same simulation.maths, and the "
        "same release of SLEEF (libsleef3)");
  }
  if (masters != blueprint_) {
    return failure(
        "master and worker differ in dt, start_time, stop_time, seed, dates, or the worker's "
        "equipment and periods; give both the same scenario and the same --set");
  }
  return {};
}

Result<> Worker::attach(MessageReader& message) {
  const std::string id(message.text());
  auto offer = offers_.extract(id);
  if (!offer) {
    MessageReader::throw_malformed();
  }
  const auto& inputs = simulation_.commands.slots();
  const auto& outputs = simulation_.parameters.slots();
  const auto first_input = inputs.size();
  const auto first_output = outputs.size();
  auto& model = offer.mapped().model;
  return check_makeup(id, std::move(offer.mapped().makeup), message)
      .and_then([&] { return check_crossing(*model); })
      .and_then([&] { return models_.add(std::move(model), offer.mapped().period); })
      .and_then([&] { return check_crossing(inputs.words().size() + outputs.words().size()); })
      .map([&] {
        announce_services();
        announce_ports(inputs, first_input);
        announce_ports(outputs, first_output);
      });
}

Result<> Worker::start(std::size_t model, MessageReader& message) {
  const auto stage = message.get_up_to(StartStage::last);
  const WiredPorts wired{message.offsets(), message.offsets()};
  message.get_bytes(inputs_of(model));
  const RunningModel running(&models_[model]);
  return models_[model].start_from(wired, stage);
}

std::size_t Worker::read_model(MessageReader& message) const {
  return message.get_up_to(models_.size() - 1);
}

std::span<std::byte> Worker::inputs_of(std::size_t model) {
  const auto& place = models_.place(model);
  return std::as_writable_bytes(simulation_.commands.slots()
                                    .words()
                                    .first(place.last_input_word)
                                    .subspan(place.first_input_word));
}

std::span<std::byte> Worker::outputs_of(std::size_t model) {
  const auto& range = models_.place(model).outputs;
  return std::as_writable_bytes(
      simulation_.parameters.draft().first(range.last_word).subspan(range.first_word));
}

Result<> Worker::restore(MessageReader& message) {
  const auto model = read_model(message);
  const auto size = message.get<std::size_t>();
  state_.resize(message.get_up_to(state_.size()));
  state_.insert(state_.end(), message.rest().begin(), message.rest().end());
  if (state_.size() < size) {
    return {};
  }
  StateArchive archive(std::exchange(state_, {}));
  models_.transfer(model, archive);
  return archive.fitted()
             ? Result<>()
             : failure("the saved state of " + models_[model].model_id() + " does not fit it");
}

Attempt<EventId> Worker::add_in_turn(const EventPlan& plan) {
  announce_services();
  message_.start(Report::schedule, plan);
  auto answer = ask();
  if (!answer) {
    return refusal(no_master);
  }
  if (const auto event = answer->get<EventId>(); event != EventId{}) {
    return event;
  }
  return refusal(*refusals_.emplace(answer->text()).first);
}

Attempt<> Worker::change_in_turn(EventId event, ServiceId first, ServiceId last,
                                 const EventChange& change) {
  announce_services();
  message_.start(Report::change, event, first, last, change);
  auto answer = ask();
  return answer ? read_refusal(*answer) : refusal(no_master);
}

// Even a call within this worker goes by the master, which alone knows how deep the calls are once
// some of them can cross.
Attempt<> Worker::call_through_master(ServiceLink link) {
  pass_on_notices();
  message_.start(Report::call, link);
  while (auto message = exchange()) {
    const auto order = message->get<Order>();
    if (order == Order::answer) {
      if (message->get<std::uint8_t>() != 0) {
        throw Interruption("a service that was called from here has failed");
      }
      return read_refusal(*message);
    }
    if (order != Order::call) {
      MessageReader::throw_malformed();
    }
    if (const auto done = carry_out(order, *message); !done) {
      report_failure(done.error());
    }
  }
  throw Interruption(std::string(no_master));
}

Attempt<> Worker::read_refusal(MessageReader& answer) {
  const auto text = answer.text();
  if (text.empty()) {
    return {};
  }
  const auto known = refusals_.find(text);
  return refusal(known != refusals_.end() ? *known : *refusals_.emplace(text).first);
}

void Worker::finish_in_turn() {
  message_.start(Report::finish);
  ask();
}

bool Worker::remove_in_turn(EventId event, ServiceId first, ServiceId last) {
  announce_services();
  message_.start(Report::remove, event, first, last);
  auto answer = ask();
  return answer && answer->get<std::uint8_t>() != 0;
}

// The master does the waiting, so that it can pause time and cancel; it asks here for each poll.
WaitOutcome Worker::wait_in_turn(const Wait& wait, ErasedPoll poll, void* context) {
  pass_on_notices();
  message_.start(Report::wait, wait.on, wait.timeout);
  while (auto message = exchange()) {
    const auto order = message->get<Order>();
    if (order == Order::answer) {
      return message->get_up_to(WaitOutcome::cancelled);
    }
    if (order != Order::poll) {
      MessageReader::throw_malformed();
    }
    const bool is_answered = poll(context, message->get<Duration>());
    message_.start(Report::done, is_answered);
  }
  return WaitOutcome::cancelled;
}

std::optional<MessageReader> Worker::exchange() {
  if (!is_alone_) {
    master_->publish_ready(message_.bytes());
  }
  return receive();
}

// Not bounded, since a master may stand by for as long as it likes. One that has gone is noticed.
std::optional<MessageReader> Worker::receive() {
  while (!is_alone_ && !hooks_.is_stopping()) {
    const auto receipt = master_->wait_for_tick(100ms);
    if (receipt.status == Receipt::Status::arrived) {
      tick_ = receipt.tick;
      return MessageReader(receipt.payload);
    }
    is_alone_ = receipt.status == Receipt::Status::gone;
  }
  is_alone_ = true;
  return std::nullopt;
}

std::optional<MessageReader> Worker::ask() {
  auto message = exchange();
  is_alone_ = !message || message->get<Order>() != Order::answer;
  return is_alone_ ? std::nullopt : message;
}

void Worker::announce_ports(const SlotTable& slots, std::size_t first) {
  for (auto index = first; index < slots.size(); ask()) {
    message_.start(Report::ports);
    for (; index < slots.size() && message_.bytes().size() < SyncProtocol::max_payload / 8;
         ++index) {
      message_.put(slots[index].port);
    }
  }
}

void Worker::announce_services() {
  for (const auto& names = simulation_.services.names(); announced_services_ < names.size();
       ask()) {
    message_.start(Report::service, names[announced_services_++]);
  }
  for (const auto& links = simulation_.services.links(); announced_links_ < links.size(); ask()) {
    const auto& link = links[announced_links_++];
    message_.start(Report::link, link.model_id, link.name);
  }
}

void Worker::pass_on_notices() {
  auto& notices = simulation_.notices;
  hooks_.before_report(notices);
  while (const auto notice = notices.next()) {
    if (notice->kind == nullptr) {
      message_.start(Report::say, notice->subject, notice->text.view());
      ask();
    }
  }
  if (std::exchange(warnings_raised_, notices.raised()) == notices.raised()) {
    return;
  }
  const auto warnings = notices.warnings();
  warnings_passed_on_.resize(warnings.size());
  for (std::size_t index = 0; index < warnings.size(); ++index) {
    const auto& [kind, name, count, text] = warnings[index];
    if (const auto fresh = count - std::exchange(warnings_passed_on_[index], count); fresh > 0) {
      message_.start(Report::warn, kind, name, text, fresh);
      ask();
    }
  }
}

}  // namespace orrery
