#pragma once

#include <functional>
#include <vector>

#include "orrery/debug/gdb_connection.hpp"
#include "orrery/debug/stack_view.hpp"

namespace orrery {

/// One GDB and one processor, from attaching to detaching. The protocol is that of the appendix
/// "GDB Remote Serial Protocol" in GDB's manual. The processor stands still at first.
class GdbSession {
 public:
  static constexpr std::size_t max_breakpoints = 256;
  static constexpr std::size_t max_watchpoints = 8;
  static constexpr std::size_t max_watched_size = 256;

  /// By GDB's numbers.
  enum class Signal : std::uint8_t { interrupt = 2, trap = 5, crash = 11 };

  struct Watchpoint {
    std::uint32_t address;
    std::uint32_t size;

    bool operator==(const Watchpoint&) const = default;
  };

  /// Where the processor is to stop next. Its memory is never changed for that.
  struct Plan {
    bool is_stepping = false;
    std::vector<std::uint32_t> breakpoints{};
    std::vector<Watchpoint> watchpoints{};
  };

  struct Host {
    /// GDB has changed "memory" or "a register".
    std::function<void(std::string_view what)> note_change;
    /// For `monitor time`.
    std::function<std::string()> describe_time;
  };

  GdbSession(Descriptor socket, StoppedProcessor& processor, Host host)
      : connection_(std::move(socket)), processor_(processor), host_(std::move(host)) {}

  [[nodiscard]] bool is_open() const noexcept { return connection_.is_open(); }
  [[nodiscard]] bool is_stopped() const noexcept { return is_open() && is_stopped_; }
  [[nodiscard]] const Plan& plan() const noexcept { return plan_; }

  /// While the processor is stopped: answers a request, if one comes within `patience`.
  void serve(Duration patience);

  // While it runs.

  /// Whether the user has pressed Ctrl-C.
  [[nodiscard]] bool is_interrupted();

  /// GDB prints it as a line.
  void say(std::string_view text);

  /// `watched` is the address of the watchpoint that has stopped it.
  void report_stop(Signal signal, std::optional<std::uint32_t> watched = {});

  /// Ends the session, also while the processor is stopped.
  void report_end(bool has_failed);

 private:
  /// Nothing if the answer is a stop that is still to come.
  std::optional<std::string> answer(std::string_view request);
  std::string answer_query(std::string_view query);
  std::string read_registers();
  std::string read_register(int number);
  std::string write_register(std::string_view request);
  std::string read_memory(std::string_view request);
  std::string write_memory(std::string_view request);
  std::string change_plan(std::string_view request, bool is_added);
  std::nullopt_t resume(char action);
  const StackView& memory();

  GdbConnection connection_;
  StoppedProcessor& processor_;
  Host host_;
  Plan plan_;
  bool is_stopped_ = true;
  std::string stop_reply_ = "S05";
  std::optional<StackView> memory_;
};

}  // namespace orrery
