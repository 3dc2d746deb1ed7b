/* The calls of FMI 3.0 that a co-simulation without clocks needs, declared for both sides. */
#ifndef ORRERY_FMI3_H
#define ORRERY_FMI3_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* NOLINTBEGIN(readability-identifier-naming): the standard fixes these names. */

typedef void* fmi3Instance;
typedef void* fmi3FMUState;
typedef uint32_t fmi3ValueReference;
typedef const char* fmi3String;
typedef enum { fmi3OK, fmi3Warning, fmi3Discard, fmi3Error, fmi3Fatal } fmi3Status;

typedef void (*fmi3LogMessageCallback)(void* environment, fmi3Status status, fmi3String category,
                                       fmi3String message);
typedef void (*fmi3IntermediateUpdateCallback)(void* environment, double time, bool wants_set,
                                               bool allows_get, bool is_step_finished,
                                               bool can_return_early, bool* return_early,
                                               double* return_time);

fmi3String fmi3GetVersion(void);
fmi3Status fmi3SetDebugLogging(fmi3Instance instance, bool logging_on, size_t count,
                               const fmi3String categories[]);

fmi3Instance fmi3InstantiateCoSimulation(fmi3String name, fmi3String token,
                                         fmi3String resource_path, bool visible, bool logging_on,
                                         bool uses_event_mode, bool allows_early_return,
                                         const fmi3ValueReference intermediates[],
                                         size_t intermediate_count, void* environment,
                                         fmi3LogMessageCallback log,
                                         fmi3IntermediateUpdateCallback update);
fmi3Status fmi3EnterConfigurationMode(fmi3Instance instance);
fmi3Status fmi3ExitConfigurationMode(fmi3Instance instance);
fmi3Status fmi3EnterInitializationMode(fmi3Instance instance, bool has_tolerance, double tolerance,
                                       double start_time, bool has_stop_time, double stop_time);
fmi3Status fmi3ExitInitializationMode(fmi3Instance instance);
fmi3Status fmi3DoStep(fmi3Instance instance, double time, double step, bool never_goes_back,
                      bool* needs_event_mode, bool* terminate, bool* returned_early,
                      double* time_reached);
fmi3Status fmi3Terminate(fmi3Instance instance);
fmi3Status fmi3Reset(fmi3Instance instance);
void fmi3FreeInstance(fmi3Instance instance);

/* `value_count` counts each element of an array. */
#define ORRERY_FMI3_ACCESSORS(Name, Type)                                                \
  fmi3Status fmi3Get##Name(fmi3Instance instance, const fmi3ValueReference references[], \
                           size_t count, Type values[], size_t value_count);             \
  fmi3Status fmi3Set##Name(fmi3Instance instance, const fmi3ValueReference references[], \
                           size_t count, const Type values[], size_t value_count)
ORRERY_FMI3_ACCESSORS(Float32, float);
ORRERY_FMI3_ACCESSORS(Float64, double);
ORRERY_FMI3_ACCESSORS(Int8, int8_t);
ORRERY_FMI3_ACCESSORS(UInt8, uint8_t);
ORRERY_FMI3_ACCESSORS(Int16, int16_t);
ORRERY_FMI3_ACCESSORS(UInt16, uint16_t);
ORRERY_FMI3_ACCESSORS(Int32, int32_t);
ORRERY_FMI3_ACCESSORS(UInt32, uint32_t);
ORRERY_FMI3_ACCESSORS(Int64, int64_t);
ORRERY_FMI3_ACCESSORS(UInt64, uint64_t);
ORRERY_FMI3_ACCESSORS(Boolean, bool);
ORRERY_FMI3_ACCESSORS(String, fmi3String);
#undef ORRERY_FMI3_ACCESSORS

fmi3Status fmi3GetFMUState(fmi3Instance instance, fmi3FMUState* state);
fmi3Status fmi3SetFMUState(fmi3Instance instance, fmi3FMUState state);
fmi3Status fmi3FreeFMUState(fmi3Instance instance, fmi3FMUState* state);
fmi3Status fmi3SerializedFMUStateSize(fmi3Instance instance, fmi3FMUState state, size_t* size);
fmi3Status fmi3SerializeFMUState(fmi3Instance instance, fmi3FMUState state, uint8_t bytes[],
                                 size_t size);
fmi3Status fmi3DeserializeFMUState(fmi3Instance instance, const uint8_t bytes[], size_t size,
                                   fmi3FMUState* state);

/* NOLINTEND(readability-identifier-naming) */

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
