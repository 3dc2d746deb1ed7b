/* Its outputs are those that the variable OUTPUTS lists, each as "NAME TYPE UNIT VALUE ODD_STEP".
 * TYPE is f or i. An output has its VALUE, but for 1 more after its ODD_STEP. It steps every 100
 * ms, and its teardown counts as one step more. */

#include <orrery/smi.h>
#include <stdio.h>
#include <stdlib.h>

enum { most_outputs = 16 };

static struct Output {
  char type;
  int value;
  int odd_step;
  double real;
  int64_t integer;
} outputs[most_outputs];
static int count;
static int steps;

static void step(void* context) {
  (void)context;
  ++steps;
  for (struct Output* output = outputs; output < outputs + count; ++output) {
    output->integer = output->value + (steps == output->odd_step);
    output->real = (double)output->integer;
  }
}

int SMIModelInit(const char* instance) {
  (void)instance;
  const char* rest = getenv("OUTPUTS");
  char name[32];
  char unit[32];
  for (int length = 0; rest != NULL && count < most_outputs; rest += length, ++count) {
    struct Output* output = &outputs[count];
    if (sscanf(rest, "%31s %c %31s %d %d%n", name, &output->type, unit, &output->value,
               &output->odd_step, &length) != 5) {
      break;
    }
    SMISetUnit(output->type == 'f' ? SMIPublishData(name, SMI_FLOAT64, &output->real, 1, SMI_OUT)
                                   : SMIPublishData(name, SMI_INT64, &output->integer, 1, SMI_OUT),
               unit);
  }
  SMIOnTeardown(step, NULL);
  return SMIExtScheduleEvent(SMIPublishService("step", step, NULL), 100000000, 0) < 0;
}
