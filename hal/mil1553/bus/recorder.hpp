#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "orrery/bus/mil1553_bus.hpp"
#include "orrery/chapter10/writer.hpp"
#include "orrery/sim/simulation.hpp"
#include "orrery/system/spool.hpp"

namespace orrery {

/// Writes one bus's traffic to a Chapter 10 file, from the scheduler thread. The file is made when
/// the run begins, so a scenario that is only loaded leaves nothing.
class Recorder final : public BusObserver {
 public:
  static constexpr std::size_t buffer_size = std::size_t{4} << 20U;

  /// When the disk falls behind, a paced run drops packets and any other waits.
  Recorder(std::filesystem::path path, std::string bus, Simulation& simulation, bool is_paced);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const noexcept { return path_; }

  Result<> open() override;

  void observe(const mil1553::Message& message) override { writer_.add(message); }

  /// Sends all that it has been given on its way, so that the file is whole during a pause.
  void after_delivery(SimTime now) override;

  /// Fails if the disk has.
  Result<> close() override;

 private:
  bool take(std::string_view packet, std::size_t messages);
  bool await_room(std::size_t size);

  std::filesystem::path path_;
  std::string path_text_;
  std::string bus_;
  Simulation& simulation_;
  bool is_paced_;
  bool is_dropping_ = false;
  chapter10::Writer writer_;
  std::optional<Spool> spool_;
};

}  // namespace orrery
