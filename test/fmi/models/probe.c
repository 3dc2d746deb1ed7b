/* Shows in its outputs what the importer has told it, in FMI 2 and in FMI 3. Its y starts at the
   steady state gain * (u + v) + bias, and then follows that with a lag of one unit of time. */

#include <orrery/fmi2.h>
#include <orrery/fmi3.h>
#include <stdlib.h>
#include <string.h>

/* The value references of the floats. Those of the array k and of its size follow. */
enum {
  probe_u,
  probe_v,
  probe_gain,
  probe_bias,
  probe_least, /* It refuses to start with u below this. */
  probe_fail_at,
  probe_real_seed,
  probe_y,
  probe_y0,
  probe_tolerance,
  probe_start,
  probe_stop,
  probe_reached,
  probe_chatter, /* How many messages of no consequence it has formatted. */
  probe_sum,     /* Of k. */
  probe_k,
  probe_n,
};

typedef struct {
  double reals[probe_k];
  double k[8];
  uint64_t n;
  int32_t seed;
} ProbeState;

typedef struct {
  ProbeState state;
  bool is_initialising;
  bool chatters;
  const fmi2CallbackFunctions* fmi2;
  fmi3LogMessageCallback fmi3;
  void* environment;
} Probe;

static int say(Probe* probe, int status, const char* fmi2_text, const char* fmi3_text) {
  if (probe->fmi2) {
    probe->fmi2->log(probe->fmi2->environment, "", status, "", "%s", fmi2_text);
  } else {
    probe->fmi3(probe->environment, status, "", fmi3_text);
  }
  return status;
}

static Probe* make(Probe connection) {
  Probe* probe = malloc(sizeof *probe);
  *probe = connection;
  probe->state =
      (ProbeState){.reals = {[probe_gain] = 1, [probe_least] = -1e300, [probe_fail_at] = 1e300},
                   .k = {2, 2, 2},
                   .n = 3};
  probe->chatters = true;
  return probe;
}

static double steady_state(const double* reals) {
  return reals[probe_gain] * (reals[probe_u] + reals[probe_v]) + reals[probe_bias];
}

static int choose_log(Probe* probe, bool on, size_t count, const char* const categories[]) {
  for (size_t index = 0; index < count; ++index) {
    probe->chatters = strcmp(categories[index], "logCalls") == 0 ? on : probe->chatters;
  }
  probe->chatters = count == 0 ? on : probe->chatters;
  return fmi3OK;
}

static int set_up(Probe* probe, double tolerance, double start, double stop) {
  probe->state.reals[probe_tolerance] = tolerance;
  probe->state.reals[probe_start] = start;
  probe->state.reals[probe_stop] = stop;
  probe->is_initialising = true;
  return fmi3OK;
}

static int end_initialisation(Probe* probe) {
  double* reals = probe->state.reals;
  probe->is_initialising = false;
  reals[probe_y] = reals[probe_y0] = steady_state(reals);
  return reals[probe_u] >= reals[probe_least]
             ? fmi3OK
             : say(probe, fmi3Error, "#r0# is below #r4# on line ##1, #r99#",
                   "#0# is below #4# on line ##1, #r99#");
}

static int advance(Probe* probe, double time, double step, bool never_goes_back) {
  double* reals = probe->state.reals;
  if (!never_goes_back || (reals[probe_stop] >= 0 && time + step > reals[probe_stop])) {
    return say(probe, fmi3Error, "a forbidden step", "a forbidden step");
  }
  if (time >= reals[probe_fail_at]) {
    return fmi3Error;
  }
  if (time == 0 && reals[probe_fail_at] < 1e300) {
    say(probe, fmi3Error, "#r7# had a hiccup", "#7# had a hiccup");
  }
  if (probe->chatters) {
    ++reals[probe_chatter];
    say(probe, fmi3OK, "a step", "a step");
  }
  reals[probe_y] += step * (steady_state(reals) - reals[probe_y]);
  reals[probe_reached] = time + step;
  return fmi3OK;
}

static int get(Probe* probe, const unsigned references[], size_t count, double values[]) {
  ProbeState* state = &probe->state;
  state->reals[probe_y] =
      probe->is_initialising ? steady_state(state->reals) : state->reals[probe_y];
  state->reals[probe_sum] = 0;
  for (size_t index = 0; index < state->n; ++index) {
    state->reals[probe_sum] += state->k[index];
  }
  for (size_t index = 0; index < count; ++index) {
    const bool is_k = references[index] == probe_k;
    const size_t size = is_k ? state->n : 1;
    memcpy(values, is_k ? state->k : &state->reals[references[index]], size * sizeof *values);
    values += size;
  }
  return fmi3OK;
}

static int set(Probe* probe, const unsigned references[], size_t count, const double values[]) {
  ProbeState* state = &probe->state;
  for (size_t index = 0; index < count; ++index) {
    const bool is_k = references[index] == probe_k;
    const size_t size = is_k ? state->n : 1;
    memcpy(is_k ? state->k : &state->reals[references[index]], values, size * sizeof *values);
    values += size;
  }
  state->reals[probe_bias] = state->reals[probe_bias] > 1000 ? 1000 : state->reals[probe_bias];
  return fmi3OK;
}

static int copy_state(void** copy, const void* state) {
  *copy = memcpy(malloc(sizeof(ProbeState)), state, sizeof(ProbeState));
  return fmi3OK;
}

/* What differs between the standards in its names alone. */
#define PROBE_CALLS(fmi, State, Deserialize, Byte, Boolean)                                   \
  fmi##Status fmi##SetDebugLogging(void* instance, Boolean logging_on, size_t count,          \
                                   const char* const categories[]) {                          \
    return choose_log(instance, logging_on, count, categories);                               \
  }                                                                                           \
  fmi##Status fmi##ExitInitializationMode(void* instance) {                                   \
    return end_initialisation(instance);                                                      \
  }                                                                                           \
  fmi##Status fmi##Terminate(void* instance) {                                                \
    return fmi##OK;                                                                           \
  }                                                                                           \
  void fmi##FreeInstance(void* instance) {                                                    \
    free(instance);                                                                           \
  }                                                                                           \
  fmi##Status fmi##Get##State(void* instance, void** state) {                                 \
    return copy_state(state, instance);                                                       \
  }                                                                                           \
  fmi##Status fmi##Set##State(void* instance, void* state) {                                  \
    memcpy(instance, state, sizeof(ProbeState));                                              \
    return fmi##OK;                                                                           \
  }                                                                                           \
  fmi##Status fmi##Free##State(void* instance, void** state) {                                \
    free(*state);                                                                             \
    return fmi##OK;                                                                           \
  }                                                                                           \
  fmi##Status fmi##Serialized##State##Size(void* instance, void* state, size_t* size) {       \
    *size = sizeof(ProbeState);                                                               \
    return fmi##OK;                                                                           \
  }                                                                                           \
  fmi##Status fmi##Serialize##State(void* instance, void* state, Byte bytes[], size_t size) { \
    memcpy(bytes, state, size);                                                               \
    return fmi##OK;                                                                           \
  }                                                                                           \
  fmi##Status fmi##Deserialize##State(void* instance, const Byte bytes[], size_t size,        \
                                      void** state) {                                         \
    return copy_state(state, bytes);                                                          \
  }

PROBE_CALLS(fmi2, FMUstate, DeSerialize, char, fmi2Boolean)
PROBE_CALLS(fmi3, FMUState, Deserialize, uint8_t, bool)

fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid,
                              fmi2String resource_uri, const fmi2CallbackFunctions* callbacks,
                              fmi2Boolean visible, fmi2Boolean logging_on) {
  return make((Probe){.fmi2 = callbacks});
}

fmi2Status fmi2SetupExperiment(fmi2Component instance, fmi2Boolean has_tolerance, double tolerance,
                               double start_time, fmi2Boolean has_stop_time, double stop_time) {
  return set_up(instance, has_tolerance ? tolerance : -1, start_time,
                has_stop_time ? stop_time : -1);
}

fmi2Status fmi2EnterInitializationMode(fmi2Component instance) {
  return fmi2OK;
}

fmi2Status fmi2DoStep(fmi2Component instance, double time, double step,
                      fmi2Boolean never_goes_back) {
  return advance(instance, time, step, never_goes_back);
}

fmi2Status fmi2GetReal(fmi2Component instance, const fmi2ValueReference references[], size_t count,
                       double values[]) {
  return get(instance, references, count, values);
}

fmi2Status fmi2SetReal(fmi2Component instance, const fmi2ValueReference references[], size_t count,
                       const double values[]) {
  return set(instance, references, count, values);
}

fmi2Status fmi2GetInteger(fmi2Component instance, const fmi2ValueReference references[],
                          size_t count, int values[]) {
  values[0] = ((Probe*)instance)->state.seed;
  return fmi2OK;
}

fmi2Status fmi2SetInteger(fmi2Component instance, const fmi2ValueReference references[],
                          size_t count, const int values[]) {
  ((Probe*)instance)->state.seed = values[0];
  return fmi2OK;
}

fmi3Instance fmi3InstantiateCoSimulation(fmi3String name, fmi3String token,
                                         fmi3String resource_path, bool visible, bool logging_on,
                                         bool uses_event_mode, bool allows_early_return,
                                         const fmi3ValueReference intermediates[],
                                         size_t intermediate_count, void* environment,
                                         fmi3LogMessageCallback log,
                                         fmi3IntermediateUpdateCallback update) {
  return make((Probe){.fmi3 = log, .environment = environment});
}

fmi3Status fmi3EnterConfigurationMode(fmi3Instance instance) {
  return fmi3OK;
}

fmi3Status fmi3ExitConfigurationMode(fmi3Instance instance) {
  return fmi3OK;
}

fmi3Status fmi3EnterInitializationMode(fmi3Instance instance, bool has_tolerance, double tolerance,
                                       double start_time, bool has_stop_time, double stop_time) {
  return set_up(instance, has_tolerance ? tolerance : -1, start_time,
                has_stop_time ? stop_time : -1);
}

fmi3Status fmi3DoStep(fmi3Instance instance, double time, double step, bool never_goes_back,
                      bool* needs_event_mode, bool* terminate, bool* returned_early,
                      double* time_reached) {
  return advance(instance, time, step, never_goes_back);
}

fmi3Status fmi3GetFloat64(fmi3Instance instance, const fmi3ValueReference references[],
                          size_t count, double values[], size_t value_count) {
  return get(instance, references, count, values);
}

fmi3Status fmi3SetFloat64(fmi3Instance instance, const fmi3ValueReference references[],
                          size_t count, const double values[], size_t value_count) {
  return set(instance, references, count, values);
}

fmi3Status fmi3GetInt32(fmi3Instance instance, const fmi3ValueReference references[], size_t count,
                        int32_t values[], size_t value_count) {
  values[0] = ((Probe*)instance)->state.seed;
  return fmi3OK;
}

fmi3Status fmi3SetInt32(fmi3Instance instance, const fmi3ValueReference references[], size_t count,
                        const int32_t values[], size_t value_count) {
  ((Probe*)instance)->state.seed = values[0];
  return fmi3OK;
}

/* As the standard allows, a new size leaves nothing of k. */
fmi3Status fmi3SetUInt64(fmi3Instance instance, const fmi3ValueReference references[], size_t count,
                         const uint64_t values[], size_t value_count) {
  ProbeState* state = &((Probe*)instance)->state;
  state->n = values[0];
  memset(state->k, 0, sizeof state->k);
  return fmi3OK;
}
