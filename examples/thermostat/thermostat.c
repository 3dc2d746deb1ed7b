/* An SMI model: a heated panel with a thermostat. Its global variables belong to one instance. */

#include <orrery/smi.h>
#include <stdbool.h>

#define SECOND INT64_C(1000000000)

static double temperature = 10; /* degC */
static double set_point = 20;   /* degC */
static bool heating = false;

/* Every 100 ms: the heater gives 2 K/s, and the panel cools towards -20 degC over 100 s. */
static void integrate(void* context) {
  (void)context;
  temperature += 0.1 * ((heating ? 2.0 : 0.0) - (temperature + 20) / 100);
}

/* Every second: switch, with one kelvin of hysteresis either way. */
static void regulate(void* context) {
  (void)context;
  const bool wanted = temperature < set_point + (heating ? 1 : -1);
  if (wanted != heating) {
    heating = wanted;
    SMILog(heating ? "heater on" : "heater off");
  }
}

int SMIModelInit(const char* instance) {
  (void)instance;
  const bool failed =
      SMIPublishData("temperature", SMI_FLOAT64, &temperature, 1, SMI_OUT) < 0 ||
      SMIPublishData("set_point", SMI_FLOAT64, &set_point, 1, SMI_IN) < 0 ||
      SMIPublishData("heating", SMI_BOOL, &heating, 1, SMI_STATE) < 0 ||
      SMIDeclareStatePublished() < 0 ||
      SMIExtScheduleEvent(SMIPublishService("integrate", integrate, NULL), SECOND / 10, 0) < 0 ||
      SMIExtScheduleEvent(SMIPublishService("regulate", regulate, NULL), SECOND, 0) < 0;
  return failed ? 1 : 0;
}
