// The controller and terminal 19 of the bus "platform" at once. It asks on line B for two words,
// sends the second back, and publishes what it sees of each message.

#include <orrery/smi_1553.hpp>

namespace smi = orrery::smi;

struct Talker {
  explicit Talker(const std::string& /*instance*/) {
    smi::out("seen", seen);
    bus.load(19, 1, std::array<std::uint16_t, 2>{7, 0x8001});
    bus.set_status(19, 0x100);
    bus.listen(smi::Bus1553::every_message, smi::service("hear", [this] { hear(bus.message()); }));
    smi::service("ask", [this] {
      sent = bus.send({SMI_1553_LINE_B, SMI_1553_COMMAND(19, SMI_1553_TRANSMIT, 1, 2)});
    }).immediately();
  }

  void hear(const smi::Bus1553::Message& message) {
    const std::int64_t last = message.data[message.count - 1];
    for (const auto value : std::array<std::int64_t, 6>{
             message.end, message.command, message.status[0], message.line, last,
             message.has_succeeded != 0 && message.transfer == sent ? 1 : 0}) {
      seen.at(filled++) = value;
    }
    if (message.count == 2) {
      sent = bus.send({0, SMI_1553_COMMAND(19, SMI_1553_RECEIVE, 1, 1), 0, {message.data[1]}});
    }
  }

  smi::Bus1553 bus{"platform"};
  SMIId sent = 0;
  std::array<std::int64_t, 12> seen{};
  std::size_t filled = 0;
};

ORRERY_SMI_MODEL(Talker)
