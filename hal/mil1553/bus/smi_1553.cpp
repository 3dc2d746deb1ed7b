// The C entry points of <orrery/smi_1553.h>.

#include <algorithm>

#include <orrery/smi_1553.h>

#include "orrery/bus/mil1553_bus.hpp"
#include "orrery/mil1553/card_checks.hpp"
#include "orrery/smi/smi_call.hpp"

namespace orrery {
namespace {

static_assert(SMI_1553_TIMEOUT == mil1553::error_bit::timeout &&
              SMI_1553_INVALID_WORD == mil1553::error_bit::invalid_word &&
              SMI_1553_SYNC_ERROR == mil1553::error_bit::sync &&
              SMI_1553_WORD_COUNT_ERROR == mil1553::error_bit::word_count &&
              SMI_1553_FORMAT_ERROR == mil1553::error_bit::format &&
              SMI_1553_MESSAGE_ERROR == mil1553::error_bit::message);
static_assert(sizeof SMI1553Message().data == sizeof mil1553::Message().words);

constexpr auto loading_or_running = SmiPhase::loading | SmiPhase::running;

/// As smi_call(), for a function whose first argument is a bus. Its id is its index plus one.
template <class Returned = int, class Body>
[[gnu::always_inline]] inline Returned bus_call(const char* function, SmiPhase phases, SMIId id,
                                                Body body) noexcept {
  return smi_call<Returned>(function, phases, [&](const SmiCall& call) -> Returned {
    const auto& buses = call.model.simulation().buses;
    auto* bus =
        id > 0 && id <= std::ssize(buses) ? dynamic_cast<Mil1553Bus*>(buses[id - 1]) : nullptr;
    if (bus == nullptr || !call.model.resources().uses_a_bus) {
      return call.refuse(SMI_ERROR_ID, "that is not an id from SMI1553Open");
    }
    return body(call, *bus);
  });
}

int code_of(const Attempt<>& attempt, const SmiCall& call) {
  return attempt ? 0 : call.refuse(SMI_ERROR_ARGUMENT, attempt.error());
}

mil1553::Transfer from_c(const SMI1553Transfer& given, const mil1553::BusPlan& plan) {
  mil1553::Transfer transfer{
      .command = {given.command},
      .line = (given.flags & SMI_1553_LINE_B) != 0 ? mil1553::Line::b : mil1553::Line::a,
      .retries = (given.flags & SMI_1553_NO_RETRY) != 0 ? std::uint8_t{0} : plan.retries};
  if ((given.flags & SMI_1553_RT_TO_RT) != 0) {
    transfer.transmit_command = {given.transmit_command};
  }
  std::ranges::copy(given.data, transfer.data.begin());
  return transfer;
}

SMI1553Message to_c(const mil1553::Message& message) {
  const auto status = [&](std::size_t which) -> std::int32_t {
    const auto word = message.status(which);
    return word ? *word : -1;
  };
  const auto data = message.data();
  SMI1553Message copy{
      .time = message.time.time_since_epoch().count(),
      .end = message.end.time_since_epoch().count(),
      .response_time = {message.response_times[0].count(), message.response_times[1].count()},
      .transfer = message.tag,
      .status = {status(0), status(1)},
      .command = message.words[0],
      .transmit_command = message.is_rt_to_rt ? message.words[1] : std::uint16_t{0},
      .errors = message.errors,
      .line = static_cast<std::uint8_t>(message.line),
      .attempt = message.attempt,
      .is_last_attempt = message.is_last_attempt,
      .has_succeeded = mil1553::failure_of(message).empty(),
      .count = static_cast<std::uint16_t>(data.size())};
  std::ranges::copy(data, copy.data);
  return copy;
}

SMIId open_bus(const SmiCall& call, const char* name) {
  if (name == nullptr) {
    return call.refuse(SMI_ERROR_ARGUMENT, "the name is a null pointer");
  }
  const auto& simulation = call.model.simulation();
  const auto bus = Mil1553Bus::find(simulation, name);
  if (!bus) {
    return call.refuse_with(SMI_ERROR_ABSENT, bus.error().message);
  }
  call.model.resources().uses_a_bus = true;
  return std::ranges::find(simulation.buses, *bus) - simulation.buses.begin() + 1;
}

int listen_with_service(const SmiCall& call, Mil1553Bus& bus, int address, SMIId id) {
  const auto own = call.model.resources().find(id).own;
  if (!own) {
    return call.refuse(SMI_ERROR_ID, "this model has no service with that id");
  }
  const auto listener = [service = call.model.simulation().services[*own]](
                            const mil1553::Message& /*message*/) { service.call(); };
  if (address == SMI_1553_EVERY_MESSAGE) {
    bus.listen(listener);
    return 0;
  }
  return code_of(bus.listen(address, listener), call);
}

int get_message(const SmiCall& call, const Mil1553Bus& bus, SMI1553Message* message) {
  if (message == nullptr) {
    return call.refuse(SMI_ERROR_ARGUMENT, "the message is a null pointer");
  }
  if (bus.current_message() == nullptr) {
    return call.refuse(SMI_ERROR_NOT_NOW,
                       "there is a message only in a service that the bus calls");
  }
  *message = to_c(*bus.current_message());
  return 0;
}

SMIId send_transfer(const SmiCall& call, Mil1553Bus& bus, const SMI1553Transfer* given) {
  constexpr std::uint32_t known_flags =
      SMI_1553_LINE_B | SMI_1553_RT_TO_RT | SMI_1553_NO_RETRY | SMI_1553_MAPPED;
  if (given == nullptr || (given->flags & ~known_flags) != 0) {
    return call.refuse(SMI_ERROR_ARGUMENT,
                       "the transfer is a null pointer, or has an unknown flag");
  }
  const auto transfer = from_c(*given, bus.plan());
  const auto tag =
      (given->flags & SMI_1553_MAPPED) != 0 ? bus.send_mapped(transfer) : bus.send(transfer);
  if (!tag) {
    return call.refuse(
        tag.error() == mil1553::card_queue_full ? SMI_ERROR_FULL : SMI_ERROR_ARGUMENT, tag.error());
  }
  return *tag;
}

}  // namespace
}  // namespace orrery

using orrery::Mil1553Bus;
using orrery::SmiCall;
using orrery::SmiPhase;

SMIId SMI1553Open(const char* bus) {
  return orrery::smi_call(__func__, SmiPhase::loading,
                          [&](const SmiCall& call) { return orrery::open_bus(call, bus); });
}

int SMI1553Listen(SMIId bus, int address, SMIId service) {
  return orrery::bus_call(__func__, SmiPhase::loading, bus,
                          [&](const SmiCall& call, Mil1553Bus& found) {
                            return orrery::listen_with_service(call, found, address, service);
                          });
}

int SMI1553GetMessage(SMIId bus, SMI1553Message* message) {
  return orrery::bus_call(__func__, SmiPhase::running, bus,
                          [&](const SmiCall& call, Mil1553Bus& found) {
                            return orrery::get_message(call, found, message);
                          });
}

SMIId SMI1553Send(SMIId bus, const SMI1553Transfer* transfer) {
  return orrery::bus_call<SMIId>(__func__, SmiPhase::running, bus,
                                 [&](const SmiCall& call, Mil1553Bus& found) {
                                   return orrery::send_transfer(call, found, transfer);
                                 });
}

int SMI1553Load(SMIId bus, int address, int subaddress, const uint16_t* words, size_t count) {
  return orrery::bus_call(
      __func__, orrery::loading_or_running, bus,
      [&](const SmiCall& call, Mil1553Bus& found) -> int {
        if (words == nullptr && count > 0) {
          return call.refuse(SMI_ERROR_ARGUMENT, "the words are a null pointer");
        }
        return orrery::code_of(found.load(address, subaddress, std::span(words, count)), call);
      });
}

int SMI1553SetStatus(SMIId bus, int address, uint16_t flags, uint16_t vector) {
  return orrery::bus_call(__func__, orrery::loading_or_running, bus,
                          [&](const SmiCall& call, Mil1553Bus& found) {
                            return orrery::code_of(found.set_status(address, flags, vector), call);
                          });
}
