#include "clocks.hpp"

#include <string_view>

#include <elf.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/times.h>

#include "calls.hpp"
#include "failure.hpp"
#include "session.hpp"
#include "shortcuts.hpp"

namespace orrery::hosted {
namespace {

Time date_of_boot = 0;  ///< The program may set it.

bool tells_date(clockid_t clock) {
  return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE ||
         clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI;
}

/// The negative ones are those of a thread or a process.
bool tells_processor_time(clockid_t clock) {
  return clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
}

bool is_clock(clockid_t clock) {
  return tells_time(clock) || tells_processor_time(clock);
}

long read_clock(clockid_t clock, timespec* time) {
  if (!is_clock(clock)) {
    return -EINVAL;
  }
  *time = to_timespec(reading_of(clock));
  spend();
  return 0;
}

long get_time_of_day(timeval* time, struct timezone* zone) {
  timespec date{};
  read_clock(CLOCK_REALTIME, &date);
  if (time != nullptr) {
    *time = to_timeval(to_time(date));
  }
  if (zone != nullptr) {
    *zone = {};
  }
  return 0;
}

long get_seconds(time_t* seconds) {
  timeval date{};
  get_time_of_day(&date, nullptr);
  return seconds != nullptr ? *seconds = date.tv_sec : date.tv_sec;
}

long get_resolution(clockid_t clock, timespec* resolution) {
  if (resolution != nullptr) {
    *resolution = {0, 1};
  }
  return is_clock(clock) ? 0 : -EINVAL;
}

long get_processor(unsigned* processor, unsigned* node) {
  for (auto* number : {processor, node}) {
    if (number != nullptr) {
      *number = 0;
    }
  }
  return 0;
}

long set_clock(clockid_t clock, const timespec* date) {
  if (clock != CLOCK_REALTIME || !is_valid(date)) {
    return -EINVAL;
  }
  date_of_boot = to_time(*date) - now;
  return 0;
}

long sleep_on(clockid_t clock, int flags, const timespec* time, timespec* left) {
  if (tells_processor_time(clock)) {
    fail_as_uncovered("on a clock of processor time");
  }
  if (!tells_time(clock) || !is_valid(time)) {
    return -EINVAL;
  }
  const bool is_absolute = (flags & TIMER_ABSTIME) != 0;
  const auto deadline = is_absolute ? at(clock, time) : after(time);
  if (deadline <= now) {
    make_ready(*running);  // Programs sleep for no time in order to yield.
  }
  auto woken = Woken::by_event;
  while (woken == Woken::by_event) {
    woken = wait(&running->deadline, deadline);
  }
  if (woken == Woken::by_signal && !is_absolute && left != nullptr) {
    *left = to_timespec(left_until(deadline));
  }
  return woken == Woken::by_signal ? -EINTR : 0;
}

long sleep_for(const timespec* time, timespec* left) {
  return sleep_on(CLOCK_MONOTONIC, 0, time, left);
}

long get_usage(int /*who*/, rusage* usage) {
  *usage = {.ru_utime = to_timeval(time_spent)};
  spend();
  return 0;
}

long get_ticks(tms* times) {
  constexpr Time tick = 10 * millisecond;
  if (times != nullptr) {
    *times = {.tms_utime = time_spent / tick};
  }
  spend();
  return now / tick;
}

/// The system call that does the work of a function of the vDSO, or -1.
long call_for(std::string_view name) {
  return name == "__vdso_clock_gettime"  ? SYS_clock_gettime
         : name == "__vdso_gettimeofday" ? SYS_gettimeofday
         : name == "__vdso_time"         ? SYS_time
         : name == "__vdso_clock_getres" ? SYS_clock_getres
         : name == "__vdso_getcpu"       ? SYS_getcpu
         : name == "__vdso_getrandom"    ? SYS_rseq  // Which is not there, as this has to say.
                                         : -1;
}

}  // namespace

bool tells_time(clockid_t clock) {
  return tells_date(clock) || clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW ||
         clock == CLOCK_MONOTONIC_COARSE || clock == CLOCK_BOOTTIME ||
         clock == CLOCK_BOOTTIME_ALARM;
}

Time reading_of(clockid_t clock) {
  return tells_processor_time(clock) ? time_spent : tells_date(clock) ? date_of_boot + now : now;
}

Time at(clockid_t clock, const timespec* reading) {
  return reading != nullptr ? to_time(*reading) - (tells_date(clock) ? date_of_boot : 0) : never;
}

void divert_vdso() {
  const auto* image = from_register<const char*>(static_cast<long>(getauxval(AT_SYSINFO_EHDR)));
  if (image == nullptr) {
    return;
  }
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(image);
  const std::span sections(reinterpret_cast<const Elf64_Shdr*>(image + header.e_shoff),
                           header.e_shnum);
  const auto table = std::ranges::find(sections, SHT_DYNSYM, &Elf64_Shdr::sh_type);
  require(table != sections.end(), "this kernel's vDSO has no symbols");
  const char* names = image + sections[table->sh_link].sh_offset;
  for (const auto& symbol : std::span(reinterpret_cast<const Elf64_Sym*>(image + table->sh_offset),
                                      table->sh_size / sizeof(Elf64_Sym))) {
    if (const auto call = call_for(names + symbol.st_name); call >= 0) {
      require(replace_function(image + symbol.st_value, call),
              "this kernel does not let its clocks be replaced; boot it with "
              "proc_mem.force_override=always");
    }
  }
}

void serve_clocks() {
  date_of_boot = setup.date_of_boot;
  serve(SYS_clock_gettime, read_clock);
  serve(SYS_gettimeofday, get_time_of_day);
  serve(SYS_time, get_seconds);
  serve(SYS_clock_getres, get_resolution);
  serve(SYS_getcpu, get_processor);
  serve(SYS_clock_settime, set_clock);
  serve(SYS_clock_nanosleep, sleep_on);
  serve(SYS_nanosleep, sleep_for);
  serve(SYS_getrusage, get_usage);
  serve(SYS_times, get_ticks);
}

}  // namespace orrery::hosted
