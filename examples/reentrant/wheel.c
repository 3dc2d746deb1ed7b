/* A reaction wheel with viscous friction. It has no global variables, so all its instances share
 * one copy of the library. */

#include <orrery/smi.h>
#include <stdlib.h>

typedef struct {
  double torque;   /* N m */
  double speed;    /* rad/s */
  double inertia;  /* kg m2 */
  double friction; /* N m s */
} Wheel;

static void step(void* context, SMITime time, SMITime dt) {
  Wheel* wheel = context;
  const double net_torque = wheel->torque - wheel->friction * wheel->speed;
  (void)time;
  wheel->speed += net_torque / wheel->inertia * ((double)dt / 1e9);
}

int SMIModelInit(const char* instance) {
  Wheel* wheel = calloc(1, sizeof *wheel);
  (void)instance;
  if (wheel == NULL || SMIOnTeardown(free, wheel) < 0) {
    free(wheel);
    return 1;
  }
  wheel->inertia = 0.01;
  SMIGetStartReal("inertia", &wheel->inertia);
  SMIGetStartReal("friction", &wheel->friction);
  return SMIDeclareReentrant() < 0 || SMIDeclareStatePublished() < 0 ||
         SMIOnStep(step, wheel) < 0 ||
         SMISetUnit(SMIPublishData("torque", SMI_FLOAT64, &wheel->torque, 1, SMI_IN), "Nm") < 0 ||
         SMISetUnit(SMIPublishData("speed", SMI_FLOAT64, &wheel->speed, 1, SMI_OUT), "rad/s") < 0;
}
