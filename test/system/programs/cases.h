/* A test program is a list of cases, and its argument names one. Each line that a case prints
 * begins with the time in hundredths of a second. */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct Case {
  const char* name;
  void (*run)(void);
};

#define CASE(name) \
  { #name, name }

static struct timespec began;

__attribute__((format(printf, 1, 2))) static void say(const char* format, ...) {
  const int error = errno;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  char text[200];
  va_list arguments;
  va_start(arguments, format);
  errno = error;
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  dprintf(
      STDOUT_FILENO, "%ld %s\n",
      ((now.tv_sec - began.tv_sec) * 1000000000 + now.tv_nsec - began.tv_nsec + 1000000) / 10000000,
      text);
}

/* Says a call's result, or the name of its error. */
static inline void show(const char* what, long result) {
  if (result < 0) {
    say("%s: %s", what, strerrorname_np(errno));
  } else {
    say("%s: %ld", what, result);
  }
}

static inline void nap(int hundredths) {
  usleep(hundredths * 10000);
}

/* On the calendar's clock. */
static inline struct timespec in(int hundredths) {
  struct timespec time;
  clock_gettime(CLOCK_REALTIME, &time);
  time.tv_nsec += hundredths * 10000000L;
  time.tv_sec += time.tv_nsec / 1000000000;
  time.tv_nsec %= 1000000000;
  return time;
}

/* A priority of 0 means an ordinary thread. */
static inline pthread_t start(void* (*run)(void*), const void* argument, int priority) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (priority > 0) {
    pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
    pthread_attr_setschedpolicy(&attributes, SCHED_FIFO);
    pthread_attr_setschedparam(&attributes, &(struct sched_param){priority});
  }
  pthread_t thread;
  if (pthread_create(&thread, &attributes, run, (void*)argument) != 0) {
    abort();
  }
  return thread;
}

static inline int run_case(const struct Case* cases, const char* name) {
  while (strcmp(cases->name, name) != 0) {
    ++cases;
  }
  clock_gettime(CLOCK_MONOTONIC, &began);
  cases->run();
  return 0;
}
