// Uses all of the binding, as its fellows in the other languages do. The instance's id says what it
// does at 1 s.

#include <orrery/smi.hpp>

namespace smi = orrery::smi;
using namespace std::chrono_literals;

class Tour {
 public:
  explicit Tour(std::string instance) : act_(std::move(instance)) {
    if (act_ == "stillborn") {
      throw std::runtime_error("seized");
    }
    smi::out("out", out_, "m");
    smi::state("seed", seed_);
    smi::state("label", label_);
    smi::start<std::string>("name").value_or("").copy(label_.data(), label_.size() - 1);
    out_[5] = static_cast<std::int64_t>(2 * smi::start<double>("gain").value_or(0));
    out_[6] = smi::start<bool>("loud").value_or(false) ? 1 : 0;
    smi::service("run", [this] { run(); }).after(1s);
    smi::on_teardown([this] { out_[7] = 1; });
    if (act_ == "device") {
      smi::serve_registers(
          0x8000'0500, 8, [this](std::uint32_t offset) { return latch_ + offset; },
          [this](std::uint32_t offset, std::uint32_t value) {
            latch_ = value != 0 ? value + offset : throw std::runtime_error("seized");
          });
    }
  }

 private:
  void run() {
    if (act_ == "throws") {
      throw std::runtime_error("seized");
    }
    if (act_ == "fails") {
      smi::fail("worn out");
    }
    if (act_ == "refused") {
      mark_.after(-1s);
    }
    if (act_ == "device") {
      std::array<std::byte, 2> bytes{};
      smi::read_memory(0x4000'0000, bytes);
      smi::write_memory(0x4000'0002, bytes);
      smi::use_emulator("emulator");
      smi::raise_interrupt(5);
      smi::finish();
      return;
    }
    const auto event = mark_.every(1s, 1s, 9);
    event.set_cycle(gap_);
    event.set_repeats(static_cast<std::int32_t>(steps_));
    event.set_time(3s);
    mark_.after(1s).cancel();
    mark_.immediately();
    found_();
    out_[1] = smi::epoch_time() / 1s;
    out_[2] = smi::mission_time() / 1s;
    out_[3] = smi::zulu_time() / 1s;
    out_[4] = smi::hal_wait("relay", 1h, [polls = 0]() mutable { return ++polls == 2; }) ? 1 : 0;
    smi::log("toured");
  }

  std::string act_;
  std::array<std::int64_t, 8> out_{};
  std::array<char, 16> label_{};
  std::int64_t seed_ = static_cast<std::int64_t>(smi::seed() >> 32U);
  std::uint32_t latch_ = 0;
  smi::Time gap_ = smi::start<smi::Time>("gap").value_or(1s);
  std::int64_t steps_ = smi::start<std::int64_t>("steps").value_or(0);
  smi::Service found_ = smi::find_service(act_ + ".mark");
  smi::Service mark_ =
      smi::service("mark", [this] { out_[0] = 10 * out_[0] + smi::simulation_time() / 1s; });
};

ORRERY_SMI_MODEL(Tour)
