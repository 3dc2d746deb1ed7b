/* The ideal wheel as heritage models are written: global variables, and an event at 1 kHz. */

#include <orrery/smi.h>

static double torque;
static double speed;

static void step(void* context) {
  (void)context;
  speed += torque * 100 * 0.001;
}

int SMIModelInit(const char* instance) {
  (void)instance;
  return SMIPublishData("torque_cmd", SMI_FLOAT64, &torque, 1, SMI_IN) < 0 ||
         SMIPublishData("speed", SMI_FLOAT64, &speed, 1, SMI_OUT) < 0 ||
         SMIExtScheduleEvent(SMIPublishService("step", step, NULL), 1000000, 0) < 0;
}
