"""Whatever fills a CPU at SCHED_FIFO gives the priority up. Each test keeps to one CPU."""

import os
import shutil
from pathlib import Path

from harness import BUILD, SystemTest, compile_model, wait_until, warning_counts

CPU = max(os.sched_getaffinity(0))
ON_ONE_CPU = ("taskset", "--cpu-list", CPU)
FLIGHT_SOFTWARE = BUILD / "examples/flight_software/pps_clock-leon3.elf"

# Each tick takes `microseconds` of processor time. After 20 s of that in all it takes none, so that
# a defect in the guard cannot keep the CPU.
BURNER = """
#include <time.h>

static int32_t microseconds = MICROSECONDS;

static int64_t used(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

static void burn(void* context) {
  const int64_t end = used() + microseconds;
  while (used() < end && used() < 20000000) {
  }
}

int SMIModelInit(const char* instance) {
  SMIPublishData("microseconds", SMI_INT32, &microseconds, 1, SMI_IN);
  return SMIExtScheduleEvent(SMIPublishService("burn", burn, NULL), CYCLE, 0) < 0;
}
"""


def burner(name, microseconds, cycle_ms=10, **keys):
    flags = f"-DMICROSECONDS={microseconds}", f"-DCYCLE={cycle_ms}000000"
    return {"id": name, "library": compile_model(BURNER, *flags), **keys}


def paced(*equipment, dt="10ms", **bench):
    return {
        "simulation": {"dt": dt, "sync_timeout": 60},
        "bench": {"tick": "realtime", **bench},
        "equipment": list(equipment),
    }


def fifo_threads(pid):
    """Of the process and its children."""
    found = []
    for task in Path(f"/proc/{pid}/task").iterdir():
        if os.sched_getparam(int(task.name)).sched_priority:
            found.append(int(task.name))
        for child in (task / "children").read_text().split():
            found += fifo_threads(child)
    return found


class OnOneCpu(SystemTest):
    def real_time_daemon(self, scenario):
        daemon = self.daemon(scenario, prefix=ON_ONE_CPU)
        if not daemon.call("status")["realtime"]:
            self.skipTest("real time is not granted here")
        return daemon

    def assert_says_so(self, daemon, subject="(host)"):
        def has_said():
            status = daemon.call("status")
            return not status["realtime"] and ("not_realtime", subject) in warning_counts(status)

        wait_until(has_said, "the warning")

    def test_a_model_that_is_stuck_loses_the_priority(self):
        daemon = self.real_time_daemon(paced(burner("stuck", 20_000_000)))
        daemon.call("start")
        self.assert_says_so(daemon)
        self.assertEqual((daemon.call("status")["ticks"], fifo_threads(daemon.pid)), (0, []))
        daemon.popen.kill()

    def test_an_overloaded_run_loses_it_and_gets_it_back_when_it_has_caught_up(self):
        daemon = self.real_time_daemon(paced(burner("slow", 15_000)))
        daemon.call("start")
        daemon.wait_for_log("gave up SCHED_FIFO")
        self.assertEqual(fifo_threads(daemon.pid), [])
        daemon.call("inject", name="slow.microseconds", value=2000)
        wait_until(lambda: fifo_threads(daemon.pid), "the priority")
        self.assert_says_so(daemon)

    def test_a_worker_that_is_stuck_above_the_master_loses_it(self):
        workers = {"w": {"priority": 80}}
        scenario = paced(
            burner("stuck", 2_000_000, worker="w"), realtime={"priority": 70}, workers=workers
        )
        daemon = self.real_time_daemon(scenario)
        daemon.call("step")
        self.assert_says_so(daemon, "w")

    def test_a_master_and_a_worker_that_fill_the_cpu_by_turns_do_not_both_keep_it(self):
        daemon = self.real_time_daemon(paced(burner("a", 8000), burner("b", 8000, worker="w")))
        daemon.call("start")
        daemon.wait_for_log("gave up SCHED_FIFO")
        self.assertFalse(daemon.call("status")["realtime"])

    def test_an_emulator_that_cannot_keep_up_loses_it_with_the_master(self):
        if not FLIGHT_SOFTWARE.exists() or not shutil.which("qemu-system-sparc"):
            self.skipTest("gcc-sparc64-linux-gnu or qemu-system-sparc is not installed")
        scenario = paced(dt=1, speed=1_000_000)
        scenario["emulator"] = {"type": "leon3", "image": str(FLIGHT_SOFTWARE)}
        daemon = self.real_time_daemon(scenario)
        daemon.call("step")
        self.assertEqual(len(fifo_threads(daemon.pid)), 2)
        daemon.call("start")
        wait_until(lambda: not fifo_threads(daemon.pid), "the demotion of both")
        self.assert_says_so(daemon)

    def test_a_model_and_a_worker_may_take_a_second_of_a_long_frame(self):
        slow = burner("a", 1_000_000, 8000), burner("b", 1_000_000, 8000, worker="w")
        status = self.real_time_daemon(paced(*slow, dt=8)).call("run_until", time="1ms")
        self.assertEqual((status["realtime"], status["warnings"]), (True, []))
