/* A re-entrant wheel, as its fellows in the other languages are. At 4.5 s a service halves its
 * speed. `loads` breaks the promise, to show which instances share a copy. */

#include <orrery/smi.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  const char* name;
  double torque, speed, time, dt;
  int32_t place;
} Wheel;

static int32_t loads;

static void step(void* context, SMITime time, SMITime dt) {
  Wheel* wheel = context;
  wheel->time = (double)time / 1e9;
  wheel->dt = (double)dt / 1e9;
  wheel->speed += wheel->torque * wheel->dt;
  if (wheel->speed > 1000) {
    SMIFail("burst");
  }
}

static void brake(void* context) {
  ((Wheel*)context)->speed /= 2;
}

static void stop(void* context) {
  Wheel* wheel = context;
  fprintf(stderr, "%s stopped\n", wheel->name);
  free(wheel);
}

int SMIModelInit(const char* instance) {
  Wheel* wheel = calloc(1, sizeof *wheel);
  wheel->name = instance;
  wheel->place = ++loads;
  return SMIOnTeardown(stop, wheel) < 0 || SMIDeclareReentrant() < 0 ||
         SMIOnStep(step, wheel) < 0 ||
         SMIPublishData("torque", SMI_FLOAT64, &wheel->torque, 1, SMI_IN) < 0 ||
         SMIPublishData("speed", SMI_FLOAT64, &wheel->speed, 1, SMI_OUT) < 0 ||
         SMIPublishData("time", SMI_FLOAT64, &wheel->time, 1, SMI_OUT) < 0 ||
         SMIPublishData("dt", SMI_FLOAT64, &wheel->dt, 1, SMI_OUT) < 0 ||
         SMIPublishData("place", SMI_INT32, &wheel->place, 1, SMI_OUT) < 0 ||
         SMIExtScheduleEvent(SMIPublishService("brake", brake, wheel), 0, 4500000000) < 0;
}
