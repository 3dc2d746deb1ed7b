// Nor does it with the parts that have threads or processes of their own.

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <netinet/in.h>

#include "allocation/daemon.hpp"
#include "orrery/emulator/back_end.hpp"
#include "orrery/run_file/run_reader.hpp"
#include "orrery/system/address.hpp"

namespace orrery {
namespace {

/// rw_x speeds up, and a wire from it speeds rw_y up in turn.
constexpr std::string_view wheels = R"(
simulation: {dt: 1ms}
equipment:
  - {id: rw_x, model: ideal_wheel}
  - {id: rw_y, model: ideal_wheel}
wiring: {connections: [{from: aocs.rw_x.speed, to: aocs.rw_y.torque_cmd, convert: false}]}
commands: [{at: 0, name: aocs.rw_x.torque_cmd, value: 0.1}]
)";

int free_port() {
  const Descriptor probe(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* any = reinterpret_cast<sockaddr*>(&address);
  EXPECT_TRUE(bind(probe.get(), any, size) == 0 && getsockname(probe.get(), any, &size) == 0);
  return ntohs(address.sin_port);
}

/// Every run here is recorded.
class ATick : public testing::TestWithParam<std::string>, public Daemon {
 protected:
  void load_recorded(std::string_view scenario, Json overrides = Json::array()) {
    overrides.push_back("watch=true");
    overrides.push_back("bench.tick=" + GetParam());
    load(scenario, {{"set", overrides}, {"record", file_.string()}});
  }

  void arm() { ask(client_, "arm"); }

  /// `witness` is a parameter that rises only if the part has done its work.
  void expect_no_heap_calls(std::string_view witness, std::int64_t ticks = 50) {
    ask(client_, "step", {{"ticks", ticks / 2}});
    ask(client_, "inject", {{"name", "aocs.rw_x.torque_cmd"}, {"value", 0.01}});
    ask(client_, "step", {{"ticks", ticks / 2}});
    EXPECT_EQ(heap_calls(), 0);
    EXPECT_GT(ask(client_, "get", {{"names", {witness}}})[witness]["value"], 0);
    ask(client_, "stop");
    EXPECT_EQ(or_throw(RunReader::open(file_)).info().end.ticks, ticks);
  }

 private:
  std::filesystem::path file_ = folder.path() / "run.orr";
  Client client_ = connect();
};

TEST_P(ATick, LeavesTheHeapAloneWhileItIsRecorded) {
  load_recorded(wheels);
  // Flat out, it goes on until the writer has fallen behind, and has to be waited for.
  expect_no_heap_calls("aocs.rw_y.speed", GetParam() == "realtime" ? 50 : 50'000);
}

TEST_P(ATick, LeavesTheHeapAloneWithADbcFile) {
  load_recorded(wheels, {"buses=[{id: can0, type: can, bitrate: 1000000, database: " EXAMPLE_DBC
                         ", ports: {WheelCommand.Torque: aocs.rw_x.torque_cmd, WheelStatus.Speed: "
                         "aocs.rw_x.speed}}]"});
  expect_no_heap_calls("can0.WheelStatus.Speed", 150);
}

TEST_P(ATick, LeavesTheHeapAloneWithAMissionDatabaseOnANoisyLineAndOnTheGround) {
  load_recorded(wheels,
                {"buses=[{id: line, type: serial, baud: 1000000, database: " EXAMPLE_XTCE
                 ", ports: {SPEED: aocs.rw_x.speed}, send: {Status: 2ms, GetStatus: 5ms}, "
                 "when: {GetStatus: {send: Status}}, schedule: [{at: 3ms, command: Coast}]}]",
                 "ground={bus: line, delay: 2ms, database: " EXAMPLE_XTCE "}",
                 "faults=[{target: line.unit, kind: corrupt, value: 0.3}]"});
  expect_no_heap_calls("ground.packets.whole");
}

TEST_P(ATick, LeavesTheHeapAloneWithAWorker) {
  load_recorded(wheels, {"equipment.rw_y.worker=aocs"});
  expect_no_heap_calls("aocs.rw_y.speed");
}

TEST_P(ATick, LeavesTheHeapAloneWithASecondThread) {
  load_recorded(wheels, {"bench.threads=2"});
  expect_no_heap_calls("aocs.rw_y.speed");
}

TEST_P(ATick, LeavesTheHeapAloneWithAModelsDevice) {
  load_recorded(wheels,
                {"equipment=[{id: m, library: " DEVICE_MODEL "}, {id: rw_x, model: ideal_wheel}]",
                 "wiring.connections=[]"});
  arm();
  expect_no_heap_calls("m.count");
}

TEST_P(ATick, LeavesTheHeapAloneWithThePortsOfAPeerThatIsHardware) {
  const auto port = free_port();
  Daemon other;
  other.load(
      fmt::format("{}peers: [{{id: here, listen: {}, send: [aocs.rw_x.speed]}}]", wheels, port));
  load_recorded(wheels,
                {fmt::format("peers=[{{id: there, connect: {}, ports: [{{name: demand, "
                             "direction: in}}, {{name: aocs.rw_x.speed, direction: out}}]}}]",
                             port),
                 "bench.peers.there.hardware=true"});
  arm();
  auto others_client = other.connect();
  ask(others_client, "start");
  expect_no_heap_calls("there.aocs.rw_x.speed");
}

TEST_P(ATick, LeavesTheHeapAloneWithAPeer) {
  const auto port = free_port();
  Daemon other;
  other.load(fmt::format(R"(
simulation: {{dt: 1ms}}
equipment: [{{id: rw_z, model: ideal_wheel}}]
commands: [{{at: 0, name: aocs.rw_z.torque_cmd, value: 0.1}}]
peers: [{{id: here, listen: {}, send: [aocs.rw_z.speed]}}]
)",
                         port));
  load_recorded(wheels, {"wiring.connections=[]",
                         fmt::format("peers=[{{id: there, connect: {}, check_units: false, "
                                     "receive: {{aocs.rw_z.speed: aocs.rw_y.torque_cmd}}}}]",
                                     port)});
  auto others_client = other.connect();
  ask(others_client, "start");
  expect_no_heap_calls("aocs.rw_y.speed");
}

TEST_P(ATick, LeavesTheHeapAloneWithDescribedUnitsOnNoisyLines) {
  load_recorded(R"(
simulation: {dt: 1ms}
equipment: [{id: rw_x, model: ideal_wheel}]
buses:
  - id: line
    type: serial
    baud: 1000000
    units:
      - id: rw_x
        icd:
          framing: cobs
          checksum: crc32
          timeout: 2ms
          messages:
            - {name: ask, from: host, every: 1ms, reply: tell, fields: [{name: torque_cmd, type: float32}]}
            - {name: tell, from: unit, fields: [{name: speed, type: float64}]}
  - id: lan
    type: datagram
    units:
      - id: gnss
        icd:
          framing: nmea
          messages:
            - {name: fix, from: unit, every: 1ms, fields: [--GLL, {name: x, type: latitude}, {name: y}]}
faults: [{target: line, kind: corrupt, value: 0.01}, {target: lan, kind: reorder, value: 5ms}]
)");
  expect_no_heap_calls("aocs.rw_x.speed");
}

TEST_P(ATick, LeavesTheHeapAloneWithAGroundLinkAndAGroundSystemThatCalls) {
  const Address ground{"127.0.0.1", static_cast<std::uint16_t>(free_port())};
  load_recorded(R"(
simulation: {dt: 1ms}
equipment: [{id: rw_x, model: ideal_wheel}, {id: obc, model: obc}, {id: ttc, model: ttc}]
commands: [{at: 0, name: ttc.ttc.uplink_lock, value: 1}]
ground: {delay: 2ms, downlink_bitrate: 1000000}
faults: [{target: ground.radio, kind: lose, value: 0.2}]
)",
                {fmt::format("bench.ground={{protocol: tcp, telecommands: {0}, telemetry: {0}}}",
                             ground.port)});
  const Descriptor caller(socket(AF_INET, SOCK_STREAM, 0));
  const auto address = or_throw(resolve(ground));
  const std::array<std::uint8_t, 13> ping{0x18, 0x65, 0xC0, 7, 0, 6, 0x2F, 17, 1, 0, 0, 0x37, 0x27};
  ASSERT_EQ(::connect(caller.get(), address.get(), address.size), 0);
  ASSERT_EQ(write(caller.get(), ping.data(), ping.size()), ping.size());
  expect_no_heap_calls("ttc.ttc.tm_passed");
}

TEST_P(ATick, LeavesTheHeapAloneWithRmapTimeCodesAndAShadow) {
  load_recorded(R"(
simulation: {dt: 1ms}
equipment: [{id: rw_x, model: ideal_wheel}]
buses:
  - id: spw
    type: spacewire
    time_codes: 700us
    shadow: {aocs.rw_x.speed: 0}
    rmap:
      initiator: 0x67
      timeout: 1ms
      targets:
        - id: rw_x
          address: 0x42
          registers:
            - {at: 0, from: host, every: 1ms, fields: [{name: torque_cmd, type: float32}]}
            - {at: 4, from: unit, every: 1ms, fields: [{name: speed, type: int32, scale: 0.1}]}
faults: [{target: spw, kind: corrupt, value: 0.02}, {target: spw, kind: eep, value: 0.02}]
)");
  expect_no_heap_calls("aocs.rw_x.speed");
}

TEST_P(ATick, LeavesTheHeapAloneWithTheEmulatorItsBusAndItsConsole) {
  const std::filesystem::path image = FLIGHT_SOFTWARE "/wheel_control-leon3.elf";
  if (const auto command = back_end_command(Board::standard(BoardType::leon3)); !command) {
    GTEST_SKIP() << command.error().message;
  }
  if (!exists(image)) {
    GTEST_SKIP() << "gcc-sparc64-linux-gnu is not installed";
  }
  load_recorded(R"(
simulation: {dt: 25ms}
emulator: {type: leon3, console: uart.txt}
bench: {emulator: {log_console: true, timeout: 50}}
equipment: [{id: rw_x, model: ideal_wheel}]
buses:
  - id: platform
    type: mil1553
    rt_count: 5
    controller: emulator
    mappings:
      - {rt: 5, sa: 1, parameter: aocs.rw_x.torque_cmd, direction: BC_to_RT, encoding: int16, scale: 0.001}
      - {rt: 5, sa: 2, parameter: aocs.rw_x.speed, direction: RT_to_BC, encoding: int16, scale: 0.01}
)",
                {"emulator.image=" + image.string()});
  expect_no_heap_calls("aocs.rw_x.speed");
  EXPECT_GT(file_size(folder.path() / "uart.txt"), 0);
}

/// The example's computer reads two serial lines, and is on a CAN bus and a datagram bus.
class AFlightComputer : public testing::Test, public Daemon {
 protected:
  void expect_no_heap_calls(std::string_view scenario) {
    auto client = connect();
    ask(client, "load",
        {{"path", fmt::format("{}/{}", ATTITUDE_CONTROL, scenario)},
         {"set", {"watch=true"}},
         {"record", (folder.path() / "run.orr").string()}});
    ask(client, "step");  // It boots.
    const auto calls = heap_calls();
    ask(client, "step", {{"ticks", 30}});
    EXPECT_EQ(heap_calls(), calls);
    // Only the program sends there: its telemetry.
    EXPECT_GT(ask(client, "get", {{"names", {"link.messages"}}})["link.messages"]["value"], 0);
  }
};

TEST_F(AFlightComputer, ThatIsALinuxProgramLeavesTheHeapAlone) {
#ifndef __x86_64__
  GTEST_SKIP() << "Linux programs need x86-64";
#endif
  expect_no_heap_calls("linux.yaml");
}

TEST_F(AFlightComputer, WithUartsAndFrameControllersLeavesTheHeapAlone) {
  if (const auto command = back_end_command(Board::standard(BoardType::cortex_m3)); !command) {
    GTEST_SKIP() << command.error().message;
  }
  if (!std::filesystem::exists(ATTITUDE_CONTROL "/attitude-cortex-m3.elf")) {
    GTEST_SKIP() << "gcc-arm-none-eabi is not installed";
  }
  expect_no_heap_calls("cortex-m3.yaml");
}

INSTANTIATE_TEST_SUITE_P(Allocation, ATick, testing::Values("software", "realtime"),
                         [](const auto& instance) { return instance.param; });

}  // namespace
}  // namespace orrery
