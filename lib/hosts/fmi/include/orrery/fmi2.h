/* The calls of FMI 2.0 that a co-simulation needs, declared for both sides. */
#ifndef ORRERY_FMI2_H
#define ORRERY_FMI2_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* NOLINTBEGIN(readability-identifier-naming): the standard fixes these names. */

typedef void* fmi2Component;
typedef void* fmi2FMUstate;
typedef unsigned fmi2ValueReference;
typedef int fmi2Boolean;
typedef const char* fmi2String;
typedef enum { fmi2OK, fmi2Warning, fmi2Discard, fmi2Error, fmi2Fatal, fmi2Pending } fmi2Status;
typedef enum { fmi2ModelExchange, fmi2CoSimulation } fmi2Type;
typedef enum {
  fmi2DoStepStatus,
  fmi2PendingStatus,
  fmi2LastSuccessfulTime,
  fmi2Terminated
} fmi2StatusKind;

/* It has to last as long as the instance. */
typedef struct {
  void (*log)(void* environment, fmi2String name, fmi2Status status, fmi2String category,
              fmi2String format, ...);
  void* (*allocate)(size_t count, size_t size);
  void (*release)(void* memory);
  void (*step_finished)(void* environment, fmi2Status status);
  void* environment;
} fmi2CallbackFunctions;

fmi2Status fmi2SetDebugLogging(fmi2Component instance, fmi2Boolean logging_on, size_t count,
                               const fmi2String categories[]);

fmi2Component fmi2Instantiate(fmi2String name, fmi2Type type, fmi2String guid,
                              fmi2String resource_uri, const fmi2CallbackFunctions* callbacks,
                              fmi2Boolean visible, fmi2Boolean logging_on);
fmi2Status fmi2SetupExperiment(fmi2Component instance, fmi2Boolean has_tolerance, double tolerance,
                               double start_time, fmi2Boolean has_stop_time, double stop_time);
fmi2Status fmi2EnterInitializationMode(fmi2Component instance);
fmi2Status fmi2ExitInitializationMode(fmi2Component instance);
fmi2Status fmi2DoStep(fmi2Component instance, double time, double step,
                      fmi2Boolean never_goes_back);
fmi2Status fmi2GetBooleanStatus(fmi2Component instance, fmi2StatusKind kind, fmi2Boolean* value);
fmi2Status fmi2Terminate(fmi2Component instance);
void fmi2FreeInstance(fmi2Component instance);

#define ORRERY_FMI2_ACCESSORS(Name, Type)                                                 \
  fmi2Status fmi2Get##Name(fmi2Component instance, const fmi2ValueReference references[], \
                           size_t count, Type values[]);                                  \
  fmi2Status fmi2Set##Name(fmi2Component instance, const fmi2ValueReference references[], \
                           size_t count, const Type values[])
ORRERY_FMI2_ACCESSORS(Real, double);
ORRERY_FMI2_ACCESSORS(Integer, int);
ORRERY_FMI2_ACCESSORS(Boolean, fmi2Boolean);
ORRERY_FMI2_ACCESSORS(String, fmi2String);
#undef ORRERY_FMI2_ACCESSORS

fmi2Status fmi2GetFMUstate(fmi2Component instance, fmi2FMUstate* state);
fmi2Status fmi2SetFMUstate(fmi2Component instance, fmi2FMUstate state);
fmi2Status fmi2FreeFMUstate(fmi2Component instance, fmi2FMUstate* state);
fmi2Status fmi2SerializedFMUstateSize(fmi2Component instance, fmi2FMUstate state, size_t* size);
fmi2Status fmi2SerializeFMUstate(fmi2Component instance, fmi2FMUstate state, char bytes[],
                                 size_t size);
fmi2Status fmi2DeSerializeFMUstate(fmi2Component instance, const char bytes[], size_t size,
                                   fmi2FMUstate* state);

/* NOLINTEND(readability-identifier-naming) */

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
