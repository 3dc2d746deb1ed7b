/* A propellant tank in C. A thruster calls its service for each pulse. */

#include <orrery/smi.h>

static double mass = 50;   /* kg */
static double dose = 0.25; /* kg */

static void draw(void* context) {
  (void)context;
  if (mass < dose) {
    SMIFail("the tank is empty");
    return;
  }
  mass -= dose;
}

int SMIModelInit(const char* instance) {
  (void)instance;
  return SMIGetStartReal("dose", &dose) < 0 ||
         SMISetUnit(SMIPublishData("mass", SMI_FLOAT64, &mass, 1, SMI_OUT), "kg") < 0 ||
         SMIPublishService("draw", draw, NULL) < 0 || SMIDeclareStatePublished() < 0;
}
