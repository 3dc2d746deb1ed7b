/* An SMI model that uses every function that a running model may, rightly and wrongly. */

#include <orrery/smi.h>
#include <stdlib.h>

#define MILLISECOND INT64_C(1000000)

static double level = 0;
static double demand = 0;
static int32_t narrow = 0;
static int64_t wide = INT64_MAX;
static SMIId idle_service = 0;
static SMIId doomed_event = 0;

static void idle(void* context) {
  (void)context;
}

static void churn(void* context) {
  (void)context;
  level = (double)SMIGetSimulationTime();
  SMIExtDeleteEvent(doomed_event); /* Refused the first time. */
  doomed_event = SMIExtScheduleEvent(idle_service, 0, 1000 * MILLISECOND);
  SMIExtScheduleEvent(idle_service, 0, MILLISECOND / 4);
  SMIExtScheduleEvent(idle_service, -1, 0);
  SMIPublishService("too_late", idle, NULL);
  SMILog("a message that is too long to fit in a small string's own buffer");
}

static void allocate(void* context) {
  (void)context;
  void* volatile memory = malloc(64);
  free(memory);
}

int SMIModelInit(const char* instance) {
  (void)instance;
  idle_service = SMIPublishService("idle", idle, NULL);
  return SMIPublishData("level", SMI_FLOAT64, &level, 1, SMI_OUT) < 0 ||
         SMIPublishData("demand", SMI_FLOAT64, &demand, 1, SMI_IN) < 0 ||
         SMIPublishData("wide", SMI_INT64, &wide, 1, SMI_OUT) < 0 ||
         SMIPublishData("narrow", SMI_INT32, &narrow, 1, SMI_IN) < 0 ||
         SMIPublishService("allocate", allocate, NULL) < 0 ||
         SMIExtScheduleEvent(SMIPublishService("churn", churn, NULL), 3 * MILLISECOND / 2, 0) < 0;
}
