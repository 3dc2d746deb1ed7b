/* Reads the monotonic clock as each of its steps begins. At the end it writes the readings, in
 * nanoseconds, to the file that is named under `start`. */

#include <inttypes.h>
#include <orrery/smi.h>
#include <stdio.h>
#include <time.h>

#define MOST_STEPS 100000

static int64_t readings[MOST_STEPS];
static size_t count;
static const char* file_name;

static void step(void* context, SMITime time, SMITime dt) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  (void)context;
  (void)time;
  (void)dt;
  if (count < MOST_STEPS) {
    readings[count++] = now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
  }
}

static void write_readings(void* context) {
  FILE* file = fopen(file_name, "w");
  (void)context;
  for (size_t index = 0; file != NULL && index < count; ++index) {
    fprintf(file, "%" PRId64 "\n", readings[index]);
  }
  if (file == NULL || fclose(file) != 0) {
    SMIFail("the readings cannot be written");
  }
}

int SMIModelInit(const char* instance) {
  (void)instance;
  return SMIGetStartText("file", &file_name) <= 0 || SMIOnStep(step, NULL) < 0 ||
         SMIOnTeardown(write_readings, NULL) < 0;
}
