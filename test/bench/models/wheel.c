/* The ideal wheel as a user writes it for many instances: re-entrant, with a step. */

#include <orrery/smi.h>
#include <stdlib.h>

typedef struct {
  double torque;
  double speed;
} Wheel;

static void step(void* context, SMITime time, SMITime dt) {
  Wheel* wheel = context;
  (void)time;
  wheel->speed += wheel->torque * 100 * ((double)dt / 1e9);
}

int SMIModelInit(const char* instance) {
  Wheel* wheel = calloc(1, sizeof *wheel);
  (void)instance;
  return SMIOnTeardown(free, wheel) < 0 || SMIDeclareReentrant() < 0 ||
         SMIOnStep(step, wheel) < 0 ||
         SMIPublishData("torque_cmd", SMI_FLOAT64, &wheel->torque, 1, SMI_IN) < 0 ||
         SMIPublishData("speed", SMI_FLOAT64, &wheel->speed, 1, SMI_OUT) < 0;
}
