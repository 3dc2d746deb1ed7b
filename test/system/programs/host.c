/* What a program can learn of its host, leave on it, and fail by. */

#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <x86intrin.h>

#include "cases.h"

static long counter;

static void* race(void* name) {
  for (int round = 0; round < 2000; ++round) {
    const long before = counter;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    counter = (before * 31 + now.tv_nsec + *(const char*)name) % 1000003;
    usleep((useconds_t)(counter % 3 == 0 ? counter % 700 : 0));
  }
  say("%s is thread %d: %ld", (const char*)name, gettid(), counter);
  return NULL;
}

/* A sum of what earlier calls have left on the stack, as a packet with unset bytes would have. */
static unsigned long litter(void) {
  const volatile unsigned long* below = (unsigned long*)__builtin_frame_address(0) - 1000;
  unsigned long sum = 0;
  for (int index = 0; index < 990; ++index) {
    sum = sum * 31 + below[index];
  }
  return sum;
}

static void litters(void) {
  const unsigned long at_first = litter();
  for (int count = 0; count < 3000; ++count) {
    time(NULL);
    snprintf(NULL, 0, "%d", count);
  }
  say("%lx %lx", at_first, litter());
}

static void all_that_varies(void) {
  unsigned long numbers[2];
  getrandom(&numbers[0], sizeof numbers[0], 0);
  read(open("/dev/urandom", O_RDONLY), &numbers[1], sizeof numbers[1]);
  say("random %lx %lx %lx", numbers[0], numbers[1],
      *(unsigned long*)getauxval(AT_RANDOM));  // NOLINT(performance-no-int-to-ptr)
  say("addresses %p %p %p", (void*)numbers, (void*)&counter, malloc(1 << 20));
  say("process %d on CPU %d of %ld", getpid(), sched_getcpu(), sysconf(_SC_NPROCESSORS_ONLN));
  struct stat file;
  fstat(creat("new", 0600), &file);
  say("file %ld %lu %lu", file.st_mtime, file.st_ino, file.st_dev);
  int ends[2];
  pipe(ends);
  fstat(ends[0], &file);
  struct shmid_ds segment;
  shmctl(shmget(IPC_PRIVATE, 1, 0600), IPC_STAT, &segment);
  say("pipe %lu, segment %ld %d", file.st_ino, segment.shm_ctime, segment.shm_cpid);
  DIR* folder = opendir(".");
  for (const struct dirent* entry; (entry = readdir(folder)) != NULL;) {
    say("has %s", entry->d_name);
  }
  const pthread_t threads[] = {start(race, "a", 0), start(race, "b", 0), start(race, "c", 0)};
  for (int index = 0; index < 3; ++index) {
    pthread_join(threads[index], NULL);
  }
  say("clocks %ld %ld %llu", time(NULL), clock(), __rdtsc());
}

static void maths(void) {
  volatile double one = 1;
  say("%a", exp(one));
}

static long count_in(const char* file) {
  const int descriptor = open(file, O_WRONLY | O_CREAT | O_APPEND, 0600);
  return write(descriptor, "x", 1) < 0 ? -1 : lseek(descriptor, 0, SEEK_CUR);
}

static void leaves_traces(void) {
  int* shared = shmat(shmget(0x1234, sizeof *shared, IPC_CREAT | 0600), NULL, 0);
  say("date %ld, folder %ld, tmp %ld, shm %ld, System V %d", time(NULL), count_in("boots"),
      count_in("/tmp/orrery-boots"), count_in("/dev/shm/orrery-boots"), ++*shared);
  show("beside the image", count_in(getenv("OUTSIDE")));
  pause();
}

static void tells_files_apart(void) {
  struct stat files[3];
  fstat(creat("a", 0600), &files[0]);
  fstat(creat("/dev/shm/a", 0600), &files[1]);
  stat("a", &files[2]);
  say("same %d %d", files[0].st_dev == files[1].st_dev && files[0].st_ino == files[1].st_ino,
      files[0].st_dev == files[2].st_dev && files[0].st_ino == files[2].st_ino);
}

static void knocks_on_host(void) {
  struct sockaddr_un address = {AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "%s.sock", getenv("OUTSIDE"));
  show("sendto", sendto(socket(AF_UNIX, SOCK_DGRAM, 0), "x", 1, 0, &address, sizeof address));
  show("connect", connect(socket(AF_UNIX, SOCK_DGRAM, 0), &address, sizeof address));
  show("pipe", open(getenv("OUTSIDE"), O_RDWR));
}

static void* stay(void* unused) {
  pause();
  return unused;
}

static void realtime(void) {
  prctl(PR_SET_PDEATHSIG, 0);
  int policy = 0;
  struct sched_param parameters;
  pthread_getschedparam(start(stay, NULL, 99), &policy, &parameters);
  say("granted %d", policy == SCHED_FIFO ? parameters.sched_priority : 0);
  pause();
}

static void in_thread(void* (*run)(void*)) {
  const pthread_t thread = start(run, NULL, 0);
  pthread_setname_np(thread, "control");
  pthread_join(thread, NULL);
}

static void* store_to(void* place) {
  nap(25);
  *(volatile int*)place = 1;
  return NULL;
}

static void* recurse(void* depth) {
  return counter == 0 ? (char*)recurse((char*)depth + 1) + 1 : NULL;
}

static void* spin(void* unused) {
  nap(25);
  while (*(volatile long*)&counter == 0) {
  }
  return unused;
}

static void* lock_twice(void* unused) {
  flock(creat("lock", 0600), LOCK_EX);
  flock(open("lock", O_RDONLY), LOCK_EX);
  return unused;
}

static void null_pointer(void) {
  in_thread(store_to);
}

static void overflow(void) {
  in_thread(recurse);
}

static void spins(void) {
  in_thread(spin);
}

static void waits_in_kernel(void) {
  in_thread(lock_twice);
}

static void unhandled_alarm(void) {
  alarm(1);
  pause();
}

static void forks(void) {
  system("true");
}

static void watches_files(void) {
  inotify_init1(0);
}

static void exits(void) {
  nap(25);
  printf("no line end");
  exit(3);
}

int main(int count, char** words) {
  static const struct Case cases[] = {
      CASE(all_that_varies), CASE(litters),       CASE(maths),         CASE(tells_files_apart),
      CASE(knocks_on_host),  CASE(leaves_traces), CASE(realtime),      CASE(null_pointer),
      CASE(overflow),        CASE(abort),         CASE(spins),         CASE(waits_in_kernel),
      CASE(unhandled_alarm), CASE(forks),         CASE(watches_files), CASE(exits)};
  return run_case(cases, words[count - 1]);
}
