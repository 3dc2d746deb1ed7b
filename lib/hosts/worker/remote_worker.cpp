#include "orrery/worker/remote_worker.hpp"

#include <fmt/core.h>

namespace orrery {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view tearing_down = "tearing down";

template <class WordRange>
void extend(std::vector<WordRange>& ranges, WordRange next) {
  if (!ranges.empty() && ranges.back().first + ranges.back().size == next.first) {
    ranges.back().size += next.size;
  } else if (next.size > 0) {
    ranges.push_back(next);
  }
}

}  // namespace

RemoteWorker::RemoteWorker(Simulation& simulation, SyncProtocol& sync, ParticipantId id,
                           WorkerPlan plan)
    : simulation_(simulation),
      sync_(sync),
      id_(id),
      plan_(std::move(plan)),
      title_("worker " + plan_.name),
      tick_{0, simulation.settings.start_time, simulation.settings.dt} {
  for (const auto& model : plan_.models) {
    if (const auto ticks = model.period / tick_.dt;
        std::ranges::count(periods_in_ticks_, ticks) == 0) {
      periods_in_ticks_.push_back(ticks);
    }
  }
}

Result<> RemoteWorker::start() {
  auto blueprint = Blueprint::of(simulation_.settings);
  for (const auto& model : plan_.models) {
    blueprint.add_model(model.id, model.period);
  }
  message_.start(Order::hello, worker_protocol_version, blueprint);
  send();
  if (plan_.command.empty()) {
    return {};
  }
  return ChildProcess::start(plan_.command, plan_.input).map([this](ChildProcess child) {
    child_.emplace(std::move(child));
  });
}

void RemoteWorker::await_joining(Duration timeout) {
  loading_timeout_ = timeout;
  await_done(timeout);
  has_joined_ = true;
}

Hosting RemoteWorker::attach(const std::string& model_id, Ports& ports) {
  new_ports_.clear();
  message_.start(Order::attach, model_id);
  const auto& planned = *std::ranges::find(plan_.models, model_id, &HostedModel::id);
  for (const auto& [key, hash] : planned.makeup) {
    message_.put(key, hash);
  }
  auto done = carry_out({"loading", planned.id});
  Hosting hosting{attached_.size(), done.get<std::uint32_t>(), std::string(done.text()),
                  done.traits()};
  hosting.traits.host = this;
  std::size_t input_words = 0;
  std::size_t output_words = 0;
  for (auto& port : std::exchange(new_ports_, {})) {
    (port.direction == PortDirection::in ? input_words : output_words) += width_of(port.type);
    const auto initial = zero_of(port.type);  // The true one comes with initialise().
    ports.add(std::move(port), initial);
  }
  // The stores take these ports next.
  const auto& model =
      attached_.emplace_back(Attached{planned.id,
                                      {simulation_.commands.slots().words().size(), input_words},
                                      {simulation_.parameters.draft().size(), output_words}});
  extend(inputs_, model.inputs);
  extend(outputs_, model.outputs);
  return hosting;
}

void RemoteWorker::initialise(std::size_t model) {
  message_.start(Order::initialise, model);
  read_ports(model, carry_out({"starting", attached_[model].id}));
}

void RemoteWorker::start_from(std::size_t model, const WiredPorts& wired, StartStage stage) {
  message_.start(Order::start, model, stage, wired.inputs, wired.outputs)
      .put_bytes(input_bytes(attached_[model].inputs));
  read_ports(model, carry_out({"starting", attached_[model].id}));
}

void RemoteWorker::teardown(std::size_t model) {
  if (can_end_in_order()) {
    message_.start(Order::teardown, model, simulation_.timeline.now());
    carry_out({tearing_down, attached_[model].id})
        .get_bytes(output_bytes(attached_[model].outputs));
  }
}

void RemoteWorker::prepare() {
  message_.start(Order::prepare);
  carry_out();
  is_initialised_ = true;
}

Result<> RemoteWorker::check_health() {
  if (sync_.wait_for_ready(id_, 0ns).status == Receipt::Status::gone ||
      (child_ && child_->fate())) {
    is_busy_ = true;
    return failure(obituary(), Blame::run);
  }
  return {};
}

void RemoteWorker::dismiss() {
  if (can_end_in_order()) {
    message_.start(Order::leave);
    carry_out();
    if (child_) {
      child_->fate(time_to_die);
    }
  }
  has_joined_ = false;
  child_.reset();
}

void RemoteWorker::fetch_ports() {
  message_.start(Order::fetch_ports);
  auto done = carry_out();
  read_outputs(done);
}

void RemoteWorker::send_ports() {
  message_.start(Order::set_ports);
  put_inputs();
  for (const auto range : outputs_) {
    message_.put_bytes(output_bytes(range));
  }
  carry_out();
}

void RemoteWorker::transfer(std::size_t model, StateArchive& archive) {
  const auto saved = archive.restoring() ? archive.take_rest() : std::span<const std::byte>();
  for (std::size_t offset = 0, size = saved.size(); offset == 0 || offset < size;
       offset += state_piece_size) {
    if (archive.restoring()) {
      message_.start(Order::restore, model, size, offset).put_bytes(state_piece(saved, offset));
      carry_out({"restoring", attached_[model].id});
    } else {
      message_.start(Order::save, model, offset);
      auto done = carry_out({"saving", attached_[model].id});
      size = done.get<std::size_t>();
      archive.append(done.rest());
    }
  }
}

void RemoteWorker::call(void* service) {
  const auto& remote = *static_cast<RemoteService*>(service);
  auto& worker = *remote.worker;
  if (worker.jobs_ != Jobs::ended) {
    throw Interruption(worker.title_ + " is running, so only a link can call its services now");
  }
  worker.message_.start(Order::call, worker.simulation_.timeline.now(), remote.theirs);
  worker.carry_out();
}

void RemoteWorker::send() {
  is_busy_ = true;
  sync_.publish_tick(id_, tick_, message_.bytes());
}

MessageReader RemoteWorker::receive(Duration timeout) {
  Receipt receipt;
  auto outcome = simulation_.timeline.wait({title_, timeout, false}, [&](Duration budget) {
    receipt = sync_.wait_for_ready(id_, budget);
    return receipt.status != Receipt::Status::pending || (child_ && child_->fate());
  });
  if (outcome == WaitOutcome::cancelled && activity_.verb == tearing_down) {
    // As for a model in the master: a stop does not cut its teardown short, and it counts as a
    // stall.
    receipt = sync_.wait_for_ready(id_, timeout);
    outcome =
        receipt.status == Receipt::Status::pending ? WaitOutcome::timed_out : WaitOutcome::answered;
  }
  if (receipt.status == Receipt::Status::pending && outcome == WaitOutcome::answered) {
    receipt = sync_.wait_for_ready(id_, time_to_die);  // Its last words may still be on their way.
  }
  if (receipt.status == Receipt::Status::arrived) {
    return MessageReader(receipt.payload);
  }
  if (outcome == WaitOutcome::cancelled) {
    throw Cancellation("the wait for " + title_ + " was cancelled");
  }
  if (outcome == WaitOutcome::answered) {
    throw Interruption(obituary(), has_joined_ ? Blame::run : Blame::host);
  }
  if (!has_joined_) {
    throw Interruption(
        fmt::format("{} did not join within bench.join_timeout ({}){}", title_,
                    format_rounded(timeout),
                    child_ ? "" : "; start it with: orrery worker SCENARIO --name " + plan_.name),
        Blame::host);
  }
  throw Interruption(fmt::format("{} did not answer {} within {} ({})", title_, occasion(),
                                 is_initialised_ ? "simulation.sync_timeout" : "bench.join_timeout",
                                 format_rounded(std::min(timeout, usual_timeout()))));
}

MessageReader RemoteWorker::await_done(Duration timeout) {
  for (std::exception_ptr thrown;;) {
    auto message = receive(timeout);
    const auto report = message.get<Report>();
    if (thrown && (report == Report::done || report == Report::failed)) {
      is_busy_ = false;
      std::rethrow_exception(thrown);
    }
    if (report == Report::done || report == Report::stopped) {
      has_stopped_short_ = report == Report::stopped;
      is_busy_ = false;
      return message;
    }
    if (report == Report::failed) {
      is_busy_ = false;
      const auto blame = message.get_up_to(Blame::host);
      throw Interruption(fmt::format("in {}: {}", title_, message.text()), blame);
    }
    if (report != Report::call) {
      serve(report, message);
    } else if (auto exception = serve_call(message); !thrown) {
      thrown = std::move(exception);
    }
    send();
  }
}

MessageReader RemoteWorker::carry_out() {
  send();
  return await_done(usual_timeout());
}

MessageReader RemoteWorker::carry_out(Activity activity) {
  activity_ = activity;
  auto done = carry_out();
  activity_ = {};
  return done;
}

/// Leaves the answer in message_.
void RemoteWorker::serve(Report request, MessageReader& message) {
  message_.start(Order::answer);
  switch (request) {
    case Report::ports:
      while (!message.rest().empty()) {
        new_ports_.push_back(message.port());
      }
      return;
    case Report::service:
      return take_service(message.text());
    case Report::schedule:
      return serve_schedule(message);
    case Report::finish:
      return simulation_.timeline.finish();
    case Report::change:
      return serve_change(message);
    case Report::link: {
      std::string model_id(message.text());
      links_.push_back(simulation_.services.link(std::move(model_id), std::string(message.text())));
      return;
    }
    case Report::wait:
      return serve_wait(message);
    case Report::slow:
      return note_slowest(message);
    case Report::remove: {
      const auto event = message.get<EventId>();
      const auto first = our_service(message.get<ServiceId>());
      message_.put(
          simulation_.timeline.remove(event, first, our_service(message.get<ServiceId>())));
      return;
    }
    case Report::say: {
      // Notices keep a view of the speaker, so it has to be the plan's own string.
      const auto model = std::ranges::find(plan_.models, message.text(), &HostedModel::id);
      return simulation_.notices.say(model != plan_.models.end() ? model->id : title_,
                                     message.text());
    }
    case Report::warn: {
      const auto kind = message.text();
      const auto subject = message.text();
      const auto text = message.text();
      return warnings_.raise(kind, subject, text, message.get<std::uint64_t>(),
                             simulation_.notices);
    }
    default:
      MessageReader::throw_malformed();
  }
}

void RemoteWorker::take_service(std::string_view name) {
  auto& service =
      services_.emplace_back(RemoteService{this, static_cast<ServiceId>(services_.size())});
  const auto ours = simulation_.services.publish(std::string(name), call, &service);
  if (!ours) {
    throw Interruption(ours.error().message, Blame::input);
  }
  service.ours = *ours;
  their_services_.resize(index_of(*ours) + 1, service.theirs);
}

void RemoteWorker::serve_schedule(MessageReader& message) {
  auto plan = message.get<EventPlan>();
  plan.service = our_service(plan.service);
  const auto event = simulation_.timeline.add(plan);
  message_.put(event.value_or(EventId{}), event ? std::string_view() : event.error());
}

void RemoteWorker::serve_change(MessageReader& message) {
  const auto event = message.get<EventId>();
  const auto first = our_service(message.get<ServiceId>());
  const auto last = our_service(message.get<ServiceId>());
  const auto changed = simulation_.timeline.change(event, first, last, message.get<EventChange>());
  message_.put(changed ? std::string_view() : changed.error());
}

std::exception_ptr RemoteWorker::serve_call(MessageReader& message) {
  const auto index = index_of(message.get<ServiceLink>());
  if (index >= links_.size()) {
    MessageReader::throw_malformed();
  }
  is_busy_ = false;  // Until it has its answer, the worker takes calls.
  try {
    const auto called = simulation_.services.call(links_[index]);
    message_.start(Order::answer, false, called ? std::string_view() : called.error());
    return nullptr;
  } catch (...) {
    if (is_busy_) {
      throw;  // It is this worker that has been lost.
    }
    message_.start(Order::answer, true);
    return std::current_exception();
  }
}

void RemoteWorker::serve_wait(MessageReader& message) {
  const FixedText on(message.text());
  const auto outcome =
      simulation_.timeline.wait({on.view(), message.get<Duration>()}, [this](Duration budget) {
        message_.start(Order::poll, budget);
        return carry_out().get<std::uint8_t>() != 0;
      });
  message_.start(Order::answer, outcome);
}

ServiceId RemoteWorker::our_service(ServiceId theirs) const {
  const auto index = index_of(theirs);
  if (index >= services_.size()) {
    MessageReader::throw_malformed();
  }
  return services_[index].ours;
}

std::span<std::byte> RemoteWorker::input_bytes(WordRange range) {
  return std::as_writable_bytes(
      simulation_.commands.slots().words().subspan(range.first, range.size));
}

std::span<std::byte> RemoteWorker::output_bytes(WordRange range) {
  return std::as_writable_bytes(simulation_.parameters.draft().subspan(range.first, range.size));
}

void RemoteWorker::read_ports(std::size_t model, MessageReader message) {
  message.get_bytes(input_bytes(attached_[model].inputs));
  message.get_bytes(output_bytes(attached_[model].outputs));
}

void RemoteWorker::put_inputs() {
  for (const auto range : inputs_) {
    message_.put_bytes(input_bytes(range));
  }
}

void RemoteWorker::read_outputs(MessageReader& message) {
  for (const auto range : outputs_) {
    message.get_bytes(output_bytes(range));
  }
}

std::string RemoteWorker::occasion() const {
  if (!activity_.verb.empty()) {
    return fmt::format("while {} {}", activity_.verb, activity_.model_id);
  }
  if (!is_initialised_) {
    return has_joined_ ? "while loading" : "before it had joined";
  }
  const auto now = simulation_.timeline.now();
  return fmt::format("in tick {} (at {} s)", (now - simulation_.settings.start_time) / tick_.dt,
                     format_seconds(now));
}

std::string RemoteWorker::obituary() {
  const auto fate = child_ ? child_->fate(time_to_die) : std::nullopt;
  const auto* more = plan_.models.size() > 1 ? " and others" : "";
  return fmt::format("{}, which hosts {}{}, {} {}", title_, plan_.models.front().id, more,
                     fate.value_or("has gone"), occasion());
}

}  // namespace orrery
