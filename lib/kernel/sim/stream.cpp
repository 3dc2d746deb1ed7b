#include "orrery/sim/stream.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "orrery/core/pool.hpp"
#include "orrery/core/text.hpp"
#include "orrery/sim/simulation.hpp"

namespace orrery {
namespace {

constexpr WarningKind record_refused{
    "record_refused", [](std::string_view stream, const Evidence& evidence) {
      return fmt::format("{} dropped a record of {} bytes, which is not a size that its codec has",
                         stream, evidence.integers[0]);
    }};

bool fits(const StreamCodec& codec, std::string_view bytes) noexcept {
  const std::size_t units = load<std::uint8_t>(bytes, codec.header_size - 1);
  return bytes.size() >= codec.header_size && bytes.size() <= codec.max_size &&
         (codec.size_unit == 0 || bytes.size() == codec.header_size + units * codec.size_unit);
}

}  // namespace

Stream::Stream(std::string name, const StreamCodec& codec, std::string sender)
    : name_(std::move(name)), codec_(codec), sender_(std::move(sender)) {
  reserve_pool(listeners_, max_clients);
}

Stream::~Stream() {
  if (simulation_ != nullptr) {
    std::erase(simulation_->streams, this);
  }
}

Result<> Stream::join(Simulation& simulation) {
  if (simulation.timeline.is_in_worker()) {
    return failure("a model in a worker cannot have a stream; take its worker key away");
  }
  if (find_stream(simulation, name_)) {
    return failure("there is a stream " + quoted(name_) + " already");
  }
  simulation_ = &simulation;
  simulation.streams.push_back(this);
  return {};
}

void Stream::listen(StreamListener& listener) {
  listeners_.push_back(&listener);
  reserve_pool(listeners_, listeners_.size() + max_clients);
}

void Stream::publish(SimTime time, std::string_view bytes) noexcept {
  if (!has_listeners()) {
    return;
  }
  if (!fits(codec_, bytes)) {
    simulation_->notices.warn(record_refused, name_, {.integers = {std::ssize(bytes)}});
    return;
  }
  for (auto* listener : listeners_) {
    listener->take(*this, {time, bytes});
  }
}

Attempt<> Stream::add_client(StreamListener& client) noexcept {
  if (clients_ == max_clients) {
    return refusal("16 clients are following this already, which is the limit");
  }
  ++clients_;
  listeners_.push_back(&client);
  return {};
}

void Stream::remove_client(const StreamListener& client) noexcept {
  clients_ -= std::erase(listeners_, &client);
}

StreamInfo Stream::info() const {
  return {name_,   std::string(codec_.name), codec_.version,
          setup(), codec_.header_size,       codec_.size_unit};
}

std::unique_ptr<StreamDecoder> Stream::decoder() const {
  return StreamDecoder::make(info(), std::array{&codec_}, [this](const std::string& name) {
    return simulation_ != nullptr ? simulation_->find_labels(name) : nullptr;
  });
}

std::vector<FieldValue::Object> Stream::kinds(const StreamFilter& filter) const {
  FieldValue::Object kind;
  for (const auto& field : codec_.fields) {
    FieldValue::List values;
    for (const auto number : filter.values_of(field.name)) {
      values.push_back(field.value_of(number));
    }
    if (!values.empty()) {
      kind.push_back({std::string(field.name), std::move(values)});
    }
  }
  return {kind};
}

std::string Stream::why_dead(const StreamFilter& filter, TimeSpan /*span*/,
                             bool has_traffic) const {
  if (has_traffic) {
    return {};
  }
  return fmt::format(
      "the watch has seen no {} at all; {}", codec_.noun,
      may_be_idle(filter)
          ? "watch more of the bus; to check that nothing is sent there, use the pattern {}"
          : "watch an address that is in use");
}

Result<Stream*> find_stream(const Simulation& simulation, std::string_view name) {
  Suggestion suggestion(name);
  for (auto* stream : simulation.streams) {
    if (stream->name() == name) {
      return stream;
    }
    suggestion.consider(stream->name());
  }
  return failure("there is no stream " + quoted(name) + suggestion.hint());
}

}  // namespace orrery
