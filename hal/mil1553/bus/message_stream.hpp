#pragma once

#include "orrery/bus/message_codec.hpp"
#include "orrery/bus/mil1553_bus.hpp"
#include "orrery/sim/stream.hpp"

namespace orrery {

/// The stream `bus/ID`: every message of a bus.
class MessageStream final : public Stream, public BusObserver {
 public:
  explicit MessageStream(const Mil1553Bus& bus)
      : Stream(std::string(bus_stream_prefix) + bus.model_id(), mil1553_codec, bus.model_id()),
        bus_(bus) {}

  void observe(const mil1553::Message& message) noexcept override;

  [[nodiscard]] std::vector<FieldValue::Object> kinds(const StreamFilter& filter) const override;

 private:
  [[nodiscard]] std::string setup() const override;

  const Mil1553Bus& bus_;
};

}  // namespace orrery
