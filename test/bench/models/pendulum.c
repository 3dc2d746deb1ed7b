/* A heavy event-driven model: each millisecond, a driven pendulum is integrated in 2,000 steps.
 * With `start: {chained: true}` each event schedules the next, instead of being cyclic. */

#include <orrery/smi.h>

#define PERIOD 1000000
#define SUBSTEPS 2000

static double drive;
static double angle = 1;
static double rate;
static int is_chained;
static SMIId service;

static void integrate(void* context) {
  const double h = PERIOD / 1e9 / SUBSTEPS;
  (void)context;
  for (int substep = 0; substep < SUBSTEPS; ++substep) {
    const double sine = angle / (1 + angle * angle / 6);
    rate += (0.1 * drive - 9.81 * sine - 0.05 * rate) * h;
    angle += rate * h;
  }
  if (is_chained) {
    SMIExtScheduleEvent(service, 0, PERIOD);
  }
}

int SMIModelInit(const char* instance) {
  (void)instance;
  service = SMIPublishService("integrate", integrate, NULL);
  return SMIGetStartBool("chained", &is_chained) < 0 ||
         SMIPublishData("drive", SMI_FLOAT64, &drive, 1, SMI_IN) < 0 ||
         SMIPublishData("angle", SMI_FLOAT64, &angle, 1, SMI_OUT) < 0 ||
         SMIExtScheduleEvent(service, is_chained ? 0 : PERIOD, 0) < 0;
}
