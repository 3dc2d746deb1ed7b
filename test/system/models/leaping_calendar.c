/* For LD_PRELOAD. Each reading of the calendar clock is days before or after the last. */

#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec* time) {
  static atomic_uint readings;
  const int result = (int)syscall(SYS_clock_gettime, clock, time);
  if (clock == CLOCK_REALTIME) {
    time->tv_sec += 86400 * ((int)(readings++ * 37 % 101) - 50);
  }
  return result;
}
