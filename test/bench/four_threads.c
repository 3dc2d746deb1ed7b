/* A flight program's shape: a 100 Hz loop releases a sensor task, that one a control task, and that
 * one sends to a telemetry task.
 *
 * Usage: four_threads CYCLES [bare]. A bare loop waits for the last task in place of the clock, so
 * by itself it costs only Linux's own switches between the threads. */

#include <fcntl.h>
#include <mqueue.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static sem_t sensor_is_due;
static sem_t control_is_due;
static sem_t cycle_is_done;
static mqd_t telemetry;
static long total;

static void* read_sensors(void* unused) {
  while (sem_wait(&sensor_is_due) == 0) {
    sem_post(&control_is_due);
  }
  return unused;
}

static void* control(void* unused) {
  for (long cycle = 1; sem_wait(&control_is_due) == 0; ++cycle) {
    mq_send(telemetry, (const char*)&cycle, sizeof cycle, 0);
  }
  return unused;
}

static void* send_telemetry(void* unused) {
  for (long cycle = 0; mq_receive(telemetry, (char*)&cycle, sizeof cycle, NULL) > 0;) {
    total += cycle;
    sem_post(&cycle_is_done);
  }
  return unused;
}

int main(int count, char** words) {
  const bool is_bare = count > 2;
  sem_init(&sensor_is_due, 0, 0);
  sem_init(&control_is_due, 0, 0);
  sem_init(&cycle_is_done, 0, 0);
  telemetry =
      mq_open("/four_threads", O_CREAT | O_RDWR, 0600, &(struct mq_attr){0, 4, sizeof(long)});
  mq_unlink("/four_threads");
  pthread_t thread;
  pthread_create(&thread, NULL, read_sensors, NULL);
  pthread_create(&thread, NULL, control, NULL);
  pthread_create(&thread, NULL, send_telemetry, NULL);

  struct timespec next;
  clock_gettime(CLOCK_MONOTONIC, &next);
  for (long left = atol(words[1]); left > 0; --left) {
    sem_post(&sensor_is_due);
    if (!is_bare) {
      next.tv_nsec += 10000000;
      next.tv_sec += next.tv_nsec / 1000000000;
      next.tv_nsec %= 1000000000;
      clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
    }
    sem_wait(&cycle_is_done);
  }
  printf("%ld\n", total);
  return 0;
}
