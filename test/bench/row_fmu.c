/* Usage: fmu_bare_loop RESOURCES/ STEPS LIBRARY...
   Makes an instance of the lag from each library, and the calls that Orrery makes on them, and
   nothing else. Prints where the last one ends. */

#include <dlfcn.h>
#include <orrery/fmi3.h>
#include <stdio.h>
#include <stdlib.h>

#define FIND(function) ((__typeof__(&(function)))dlsym(library, #function))

typedef struct {
  fmi3Instance instance;
  __typeof__(&fmi3SetFloat64) set_real;
  __typeof__(&fmi3SetBoolean) set_boolean;
  __typeof__(&fmi3DoStep) do_step;
  __typeof__(&fmi3GetFloat64) get_real;
  __typeof__(&fmi3GetBoolean) get_boolean;
} Lag;

int main(int argc, char** argv) {
  const int count = argc - 3;
  if (count < 1) {
    return 2;
  }
  Lag lags[count];
  unsigned status = fmi3OK;
  for (int index = 0; index < count; ++index) {
    void* library = dlopen(argv[3 + index], RTLD_NOW);
    if (library == NULL) {
      return 2;
    }
    fmi3Instance lag = FIND(fmi3InstantiateCoSimulation)("lag", "{lag}", argv[1], false, false,
                                                         false, false, NULL, 0, NULL, NULL, NULL);
    status |= FIND(fmi3EnterInitializationMode)(lag, false, 0, 0, false, 0);
    status |= FIND(fmi3ExitInitializationMode)(lag);
    lags[index] = (Lag){lag,
                        FIND(fmi3SetFloat64),
                        FIND(fmi3SetBoolean),
                        FIND(fmi3DoStep),
                        FIND(fmi3GetFloat64),
                        FIND(fmi3GetBoolean)};
  }

  const fmi3ValueReference u = 0, x = 3, hold = 20, is_held = 21;
  const double input = 1, step = 1e-7;
  double output = 0, reached = 0;
  bool held = false, event = false, ends = false, early = false;
  for (long index = 0, steps = atol(argv[2]); index < steps; ++index) {
    const double time = (double)index * step;
    for (const Lag* lag = lags; lag != lags + count; ++lag) {
      status |= lag->set_real(lag->instance, &u, 1, &input, 1);
      status |= lag->set_boolean(lag->instance, &hold, 1, &held, 1);
      status |= lag->do_step(lag->instance, time, step, false, &event, &ends, &early, &reached);
      status |= lag->get_real(lag->instance, &x, 1, &output, 1);
      status |= lag->get_boolean(lag->instance, &is_held, 1, &held, 1);
    }
  }
  printf("%.17g\n", output);
  return status != fmi3OK;
}
