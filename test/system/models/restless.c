/* Does things to its events at random, in its step and in its services, and folds every answer
 * that it gets into `trace`. So the trace depends on the order in which all the models did them.
 *
 * Under `start`: `mischief` is the chance in 100 that a step or an event does more than run again,
 * and `partner` is a service of another instance for it to call. */

#include <orrery/smi.h>
#include <stdlib.h>

#define MILLISECOND INT64_C(1000000)
#define KEPT 4

typedef struct {
  int64_t in, trace, random, chained, cyclic, extras[KEPT];
  int64_t mischief;
  SMIId chain, beat, extra, partner;
} Model;

static void fold(Model* model, int64_t value) {
  model->trace = (int64_t)(((uint64_t)model->trace * 1000003 + (uint64_t)value) % 2147483647);
}

static int64_t roll(Model* model, int64_t sides) {
  model->random = (model->random * 48271) % 2147483647;
  return model->random % sides;
}

static int64_t some_time(Model* model) {
  return roll(model, 5) * MILLISECOND / 2;
}

static void misbehave(Model* model) {
  while (roll(model, 100) < model->mischief) {
    int64_t* kept = &model->extras[roll(model, KEPT)];
    switch (roll(model, 9)) {
      case 0:
        fold(model, *kept = SMIExtScheduleEvent(model->extra, 0, some_time(model)));
        break;
      case 1:
        fold(model, *kept = SMIScheduleRepeats(model->extra, MILLISECOND, some_time(model), 2));
        break;
      case 2:
        fold(model, *kept = SMIScheduleImmediate(model->extra));
        break;
      case 3:
        fold(model, SMIExtDeleteEvent(*kept));
        break;
      case 4:
        fold(model, SMISetEventTime(*kept, SMIGetSimulationTime() + some_time(model)));
        break;
      case 5:
        fold(model, SMISetEventTime(model->cyclic, SMIGetSimulationTime() + some_time(model)));
        break;
      case 6:
        fold(model, SMISetEventCycle(model->cyclic, MILLISECOND + some_time(model)));
        break;
      case 7:
        SMILog("restless");
        break;
      default:
        fold(model, SMICallService(model->partner));
    }
  }
}

static void step(void* context, SMITime time, SMITime dt) {
  Model* model = context;
  fold(model, time + dt + model->in);
  misbehave(model);
}

static void chain(void* context) {
  Model* model = context;
  fold(model, SMIGetSimulationTime());
  misbehave(model);
  fold(model, model->chained = SMIExtScheduleEvent(model->chain, 0, MILLISECOND));
  misbehave(model);
}

static void beat(void* context) {
  Model* model = context;
  const int64_t choice = roll(model, 8);
  fold(model, SMIGetSimulationTime() + 1);
  if (choice == 0) {
    fold(model, SMISetEventCycle(model->cyclic, MILLISECOND + some_time(model)));
  } else if (choice == 1) {
    fold(model, SMIExtDeleteEvent(model->cyclic));
    fold(model, model->cyclic = SMIExtScheduleEvent(model->beat, MILLISECOND, MILLISECOND));
  }
  misbehave(model);
}

static void extra(void* context) {
  Model* model = context;
  fold(model, SMIGetSimulationTime() + 2);
  misbehave(model);
}

int SMIModelInit(const char* instance) {
  Model* model = calloc(1, sizeof *model);
  const char* partner = NULL;
  int has_step = 1;
  (void)instance;
  SMIOnTeardown(free, model);
  SMIDeclareReentrant();
  SMIDeclareStatePublished();
  SMIGetStartInteger("mischief", &model->mischief);
  SMIGetStartText("partner", &partner);
  SMIGetStartBool("has_step", &has_step);
  model->random = (int64_t)(SMIGetSeed() % 2147483646) + 1;
  SMIPublishData("in", SMI_INT64, &model->in, 1, SMI_IN);
  SMIPublishData("trace", SMI_INT64, &model->trace, 1, SMI_OUT);
  SMIPublishData("state", SMI_INT64, &model->random, 3 + KEPT, SMI_STATE);
  model->chain = SMIPublishService("chain", chain, model);
  model->beat = SMIPublishService("beat", beat, model);
  model->extra = SMIPublishService("extra", extra, model);
  model->partner = partner != NULL ? SMIFindService(partner) : model->extra;
  model->chained = SMIExtScheduleEvent(model->chain, 0, 0);
  model->cyclic = SMIExtScheduleEvent(model->beat, MILLISECOND, 0);
  return has_step && SMIOnStep(step, model) < 0;
}
