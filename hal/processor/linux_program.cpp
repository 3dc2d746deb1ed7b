#include "orrery/emulator/linux_program.hpp"

#include <algorithm>
#include <csignal>
#include <cstring>

#include <fcntl.h>
#include <fmt/core.h>
#include <seccomp.h>

#include "orrery/core/random.hpp"
#include "orrery/core/text.hpp"
#include "orrery/emulator/linux/messages.hpp"
#include "orrery/emulator/pause.hpp"
#include "orrery/emulator/process_debugger.hpp"
#include "orrery/system/installed_file.hpp"

namespace orrery {
namespace {

/// In wall time. A program sleeps most of the time, and a paced run waits for it to wake.
constexpr Duration program_slice = std::chrono::microseconds(100);

constexpr std::array<std::string_view, 3> namespace_names{"user", "mnt", "ipc"};

constexpr WarningKind wrong_baud{
    "io_wrong_baud", [](std::string_view port, const Evidence& evidence) {
      return fmt::format(
          "{} has set {} to {} baud and a format that the bus does not have. Its bytes "
          "arrive all the same, but on a real line they would not",
          evidence.words[0], port, evidence.integers[0]);
    }};

std::string name_of_call(int number) {
  const std::unique_ptr<char, decltype(&std::free)> name(
      seccomp_syscall_resolve_num_arch(SCMP_ARCH_X86_64, number), std::free);
  return name ? name.get() : fmt::format("number {}", number);
}

/// Follows the name of the thread.
std::string describe_cause(const hosted::Failure& failure) {
  using enum hosted::Failure::Cause;
  const std::string_view detail(failure.detail.data(),
                                strnlen(failure.detail.data(), failure.detail.size()));
  const char* signal_name = sigabbrev_np(failure.number);
  switch (failure.cause) {
    case signal:
      return "crashed with " +
             (signal_name != nullptr ? fmt::format("SIG{}", signal_name)
                                     : fmt::format("signal {}", failure.number)) +
             (failure.has_address ? fmt::format(" at address {:#x}", failure.address) : "");
    case uncovered:
      return fmt::format("made the system call {}{}{}, which is not covered in simulation time",
                         name_of_call(failure.number), detail.empty() ? "" : " ",
                         printable(detail));
    case waits:
      return fmt::format("waits in the system call {}, which is not covered in simulation time",
                         name_of_call(failure.number));
    default:
      return "spins or computes without waiting, so that time cannot pass" +
             (failure.number < 0 ? ""
                                 : ". Its last system call was " + name_of_call(failure.number));
  }
}

template <class T>
T sent_in(const Channel& channel) {
  T value;
  std::memcpy(&value, channel.sent, sizeof value);
  return value;
}

}  // namespace

LinuxProgram::LinuxProgram(SimulationMaster& master, EmulatorSettings settings, LinuxImage image)
    : ChildEmulator(master, std::move(settings), "linux", "the flight program", program_slice),
      image_(std::move(image)) {
  symbols().set_image(image_.file);
  make_debugger<ProcessDebugger>();
  process().explain_silence = [this] { return ask_why_silent(); };
  image_.environment.insert({{"HOME", "/flight"},
                             {"PATH", "/usr/bin:/bin"},
                             {"TZ", "UTC"},
                             // Or the C library would learn which CPU it is on.
                             {"GLIBC_TUNABLES", "glibc.pthread.rseq=0"}});
}

EmulatorPlan LinuxProgram::plan() const {
  return {.image = image_.file, .is_installed = {}};
}

Result<std::vector<std::string>> LinuxProgram::command(Boot kind) {
  const auto own = installed_file("libexec/orrery");
  std::vector<std::string> words{own / "orrery-linux"};
  if (access(words.front().c_str(), X_OK) != 0) {
    return failure(printable(words.front()) + " is missing; build or install Orrery again",
                   Blame::host);
  }
  const auto add = [&](const std::string& option, std::string value) {
    words.insert(words.end(), {"--" + option, std::move(value)});
  };
  add("library", own / "orrery-linux-runtime.so");
  if (simulation().settings.maths == Maths::portable) {
    add("library", own / "orrery-maths.so");
  }
  if (!image_.folder.empty()) {
    add("folder", image_.folder);
  }
  for (const auto& path : image_.needed) {
    add("show", path);
  }
  for (const auto& port : joins().ports()) {
    if (port.kind == port_device) {
      add("device", port.name);
    }
  }
  for (const auto& [name, value] : image_.environment) {
    add("set", name + '=' + value);
  }
  if (is_paced()) {
    add("paced", "yes");
  }
  if (bench().cpu) {
    add("cpu", std::to_string(*bench().cpu));
  }
  for (std::size_t index = 0; index < namespaces_.size(); ++index) {
    if (namespaces_[index] && (kind == Boot::warm || namespace_names[index] != "ipc")) {
      add(std::string(namespace_names[index]),
          fmt::format("/proc/{}/fd/{}", getpid(), namespaces_[index].get()));
    }
  }
  add("", image_.file);
  words.insert(words.end(), image_.arguments.begin(), image_.arguments.end());
  return words;
}

Result<> LinuxProgram::boot(Boot kind) {
  const auto& settings = simulation().settings;
  const auto date_at = [&](SimTime time) {
    return (settings.calendar.epoch.time_since_epoch() + time.time_since_epoch()).count();
  };
  RandomStream seeds(settings.seed, id());
  seeds.stir(boots_++);
  hosted::Setup setup{date_at(now()), date_at(settings.start_time), seeds.next()};
  id().copy(setup.host_name.data(), setup.host_name.size() - 1);
  return image_.check_libraries_unchanged()
      .and_then([&] { return command(kind); })
      .and_then([&](auto words) {
        return process().start(std::move(words),
                               {reinterpret_cast<const char*>(&setup), sizeof setup},
                               joins().ports());
      })
      .and_then([this]() -> Result<> {
        for (std::size_t index = 0; index < namespaces_.size(); ++index) {
          const auto file =
              fmt::format("/proc/{}/ns/{}", process().thread_id(), namespace_names[index]);
          if (!(namespaces_[index] = Descriptor(::open(file.c_str(), O_RDONLY | O_CLOEXEC)))) {
            return failure("cannot open " + file + ": " + errno_text(), Blame::host);
          }
        }
        return {};
      });
}

std::uint32_t LinuxProgram::serve_own(const Message& report) {
  if (report.kind == hosted::message_unjoined) {
    warn_of_unjoined();
  } else if (report.kind == hosted::message_wrong_baud) {
    simulation().notices.warn(wrong_baud, joins().describe(report.port),
                              {.words = {id()}, .integers = {report.value}});
  } else if (sent_in<hosted::Failure>(*process().channel()).cause ==
             hosted::Failure::Cause::signal) {
    crash(describe_failure("has failed: its"));
  } else {
    give_up(describe_failure("cannot go on: its"));
  }
  return 0;
}

void LinuxProgram::warn_of_unjoined() {
  auto port = sent_in<ChannelPort>(*process().channel());
  port.name[sizeof port.name - 1] = '\0';
  joins().warn_of_unjoined(
      port.kind,
      simulation().notices.keep(port.number != 0 ? std::to_string(port.number) : port.name));
}

/// Its thread answers from the handler of this signal, which it cannot block.
std::string LinuxProgram::ask_why_silent() {
  constexpr timespec patience{.tv_sec = 2};
  kill(process().thread_id(), SIGSYS);
  auto* channel = process().channel();
  if (!channel_await(channel, side_parent, &patience) ||
      channel->message.kind != hosted::message_failed) {
    return "";
  }
  auto& scheduler = simulation().scheduler;
  scheduler.advance_to(std::clamp(time_of(channel->message), now(), scheduler.next_time()));
  return describe_failure(". Its");
}

std::string LinuxProgram::describe_failure(std::string_view lead) {
  auto failure = sent_in<hosted::Failure>(*process().channel());
  failure.thread_name.back() = '\0';
  const auto frames = std::span(failure.frames)
                          .first(std::min<std::size_t>(failure.frame_count, failure.frames.size()));
  std::string backtrace;
  pause_for(simulation().timeline, process().name(),
            [&] { backtrace = symbols().describe_backtrace(frames); });
  return fmt::format("{} thread {}, {}, {}{}", lead, failure.thread_number,
                     quoted(failure.thread_name.data()), describe_cause(failure), backtrace);
}

Result<> LinuxProgram::serve(std::uint32_t /*address*/, std::uint32_t /*size*/,
                             RegisterWindow& /*window*/) {
  return failure("a Linux program has no registers; join its devices and sockets to buses by io");
}

Attempt<> LinuxProgram::read(std::uint64_t address, std::span<std::byte> bytes) {
  return read_from_child(address, bytes);
}

Attempt<> LinuxProgram::write(std::uint64_t address, std::span<const std::byte> bytes) {
  return write_to_child(address, bytes);
}

Attempt<> LinuxProgram::check_interrupt(int /*level*/) const {
  return refusal("a Linux program has no interrupts");
}

}  // namespace orrery
