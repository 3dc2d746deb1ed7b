/* The lag, as FMI 3.0 has it. */

#include <orrery/fmi3.h>
#include <stdlib.h>
#include <string.h>

#include "lag.h"

static void log_text(Lag* lag, int status, const char* text) {
  ((fmi3LogMessageCallback)lag->callback)(lag->environment, status, "", text);
}

fmi3Instance fmi3InstantiateCoSimulation(fmi3String name, fmi3String token,
                                         fmi3String resource_path, bool visible, bool logging_on,
                                         bool uses_event_mode, bool allows_early_return,
                                         const fmi3ValueReference intermediates[],
                                         size_t intermediate_count, void* environment,
                                         fmi3LogMessageCallback log,
                                         fmi3IntermediateUpdateCallback update) {
  const Lag connection = {
      .log = log_text, .callback = (void (*)(void))log, .environment = environment};
  return lag_new(connection, token, resource_path ? resource_path : "/nowhere/");
}

fmi3Status fmi3EnterInitializationMode(fmi3Instance instance, bool has_tolerance, double tolerance,
                                       double start_time, bool has_stop_time, double stop_time) {
  ((Lag*)instance)->state.reals[lag_time] = start_time;
  return lag_enter_initialisation(instance);
}

fmi3Status fmi3DoStep(fmi3Instance instance, double time, double step, bool never_goes_back,
                      bool* needs_event_mode, bool* terminate, bool* returned_early,
                      double* time_reached) {
  const int outcome = lag_step(instance, time, step);
  *needs_event_mode = false;
  /* After a discard the outputs are undefined. */
  *terminate = outcome == lag_ask_to_end || outcome == lag_discard;
  *returned_early = outcome == lag_return_early;
  *time_reached = time + step;
  return outcome > lag_fatal ? lag_ok : outcome;
}

fmi3Status fmi3ExitInitializationMode(fmi3Instance instance) {
  return lag_exit_initialisation(instance);
}

fmi3Status fmi3Terminate(fmi3Instance instance) {
  return lag_terminate(instance);
}

void fmi3FreeInstance(fmi3Instance instance) {
  lag_free(instance);
}

fmi3Status fmi3SetDebugLogging(fmi3Instance instance, bool logging_on, size_t count,
                               const fmi3String categories[]) {
  return lag_log_only(instance, logging_on, count, categories);
}

fmi3Status fmi3GetFloat64(fmi3Instance instance, const fmi3ValueReference references[],
                          size_t count, double values[], size_t value_count) {
  return lag_get_reals(instance, references, count, values);
}

fmi3Status fmi3SetFloat64(fmi3Instance instance, const fmi3ValueReference references[],
                          size_t count, const double values[], size_t value_count) {
  return lag_set_reals(instance, references, count, values);
}

fmi3Status fmi3GetInt32(fmi3Instance instance, const fmi3ValueReference references[], size_t count,
                        int32_t values[], size_t value_count) {
  for (size_t index = 0; index < count; ++index) {
    values[index] = lag_get_integer(instance, references[index]);
  }
  return fmi3OK;
}

fmi3Status fmi3SetInt64(fmi3Instance instance, const fmi3ValueReference references[], size_t count,
                        const int64_t values[], size_t value_count) {
  ((Lag*)instance)->state.mishap = (int)values[0];
  return fmi3OK;
}

fmi3Status fmi3GetBoolean(fmi3Instance instance, const fmi3ValueReference references[],
                          size_t count, bool values[], size_t value_count) {
  values[0] = ((Lag*)instance)->state.hold;
  return fmi3OK;
}

fmi3Status fmi3SetBoolean(fmi3Instance instance, const fmi3ValueReference references[],
                          size_t count, const bool values[], size_t value_count) {
  ((Lag*)instance)->state.hold = values[0];
  return fmi3OK;
}

fmi3Status fmi3GetString(fmi3Instance instance, const fmi3ValueReference references[], size_t count,
                         fmi3String values[], size_t value_count) {
  values[0] = ((Lag*)instance)->motto;
  return fmi3OK;
}

fmi3Status fmi3GetFMUState(fmi3Instance instance, fmi3FMUState* state) {
  *state = lag_copy_state(&((Lag*)instance)->state);
  return fmi3OK;
}

fmi3Status fmi3SetFMUState(fmi3Instance instance, fmi3FMUState state) {
  ((Lag*)instance)->state = *(LagState*)state;
  return fmi3OK;
}

fmi3Status fmi3FreeFMUState(fmi3Instance instance, fmi3FMUState* state) {
  free(*state);
  *state = NULL;
  return fmi3OK;
}

fmi3Status fmi3SerializedFMUStateSize(fmi3Instance instance, fmi3FMUState state, size_t* size) {
  *size = sizeof(LagState);
  return fmi3OK;
}

fmi3Status fmi3SerializeFMUState(fmi3Instance instance, fmi3FMUState state, uint8_t bytes[],
                                 size_t size) {
  memcpy(bytes, state, size);
  return fmi3OK;
}

fmi3Status fmi3DeserializeFMUState(fmi3Instance instance, const uint8_t bytes[], size_t size,
                                   fmi3FMUState* state) {
  if (size != sizeof(LagState)) {
    return fmi3Error;
  }
  *state = lag_copy_state(bytes);
  return fmi3OK;
}
