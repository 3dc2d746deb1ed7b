/* The Simulation Model Interface: all that a model needs from Orrery.
 *
 * A model is a shared library that exports SMIModelInit and links nothing of Orrery's:
 *
 *     cc -shared -fPIC -o libdemo.so demo.c
 *
 * Times are nanoseconds. Ids are positive. A negative result is an SMIError, which is also logged
 * and counted. These functions work inside SMIModelInit, a service or another callback, on the
 * thread that called it.
 */
#ifndef ORRERY_SMI_H
#define ORRERY_SMI_H

/* NOLINTBEGIN(modernize-*): this header is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int64_t SMITime;
typedef int64_t SMIId;
typedef void (*SMIService)(void* context);
typedef void (*SMIStep)(void* context, SMITime time, SMITime dt);
typedef int (*SMIHalPoll)(void* context);
typedef void (*SMIReceive)(void* context, uint32_t address, const void* bytes, size_t size);
typedef uint32_t (*SMIRegisterRead)(void* context, uint32_t offset);
typedef void (*SMIRegisterWrite)(void* context, uint32_t offset, uint32_t value);

/* A repeat count that never runs out. */
#define SMI_FOR_EVER (-1)

typedef enum {
  SMI_FLOAT64,    /* double */
  SMI_INT64,      /* int64_t */
  SMI_INT32,      /* int32_t */
  SMI_BOOL,       /* bool, one byte */
  SMI_FLOAT32,    /* float */
  SMI_INT16,      /* int16_t */
  SMI_INT8,       /* int8_t */
  SMI_UINT32,     /* uint32_t */
  SMI_UINT16,     /* uint16_t */
  SMI_UINT8,      /* uint8_t */
  SMI_TEXT,       /* char[count], ended by a zero: one value, of up to 255 bytes */
  SMI_PADDED_TEXT /* The same, filled up with spaces as in Fortran and Ada */
} SMIType;

typedef enum {
  SMI_OUT,  /* Read from the model at its step in each tick. */
  SMI_IN,   /* Written to the model at its step in each tick. */
  SMI_STATE /* Read like SMI_OUT, but not for wiring. */
} SMIAccess;

typedef enum {
  SMI_ERROR_ARGUMENT = -1,  /* A null pointer, or a count, type or access that does not exist. */
  SMI_ERROR_NAME = -2,      /* The name is malformed, or already published. */
  SMI_ERROR_TIME = -3,      /* A time is negative, or too far away. */
  SMI_ERROR_ID = -4,        /* This instance has no such service or pending event. */
  SMI_ERROR_THREAD = -5,    /* The call came from outside SMIModelInit and the services. */
  SMI_ERROR_TOO_LATE = -6,  /* The function is for SMIModelInit only. */
  SMI_ERROR_FULL = -7,      /* The pool of events, or the queue of a bus, is full. */
  SMI_ERROR_TIMEOUT = -8,   /* The hardware did not answer in time. */
  SMI_ERROR_CANCELLED = -9, /* The run is being stopped. */
  SMI_ERROR_NOT_NOW = -10,  /* The function needs a run that has started, and has not ended. */
  SMI_ERROR_DEPTH = -11,    /* Too many calls of services are under way. */
  SMI_ERROR_ABSENT = -12,   /* There is no such emulator or bus, or the model is in a worker. */
  SMI_ERROR_FAILED = -13,   /* The run fails as soon as the model returns. */
  SMI_ERROR_DEVICE = -14    /* The device has failed the call, or cannot take it. */
} SMIError;

/* All the code that touches a device. Each may be null, and a check or a replay calls none. So they
 * tell the model nothing but through their results and `bytes`. A negative result is a failure,
 * whose cause is in errno. */
typedef struct {
  int (*open)(void* context); /* It drives nothing yet. */
  int (*arm)(void* context);  /* Each time that the bench is armed. */
  /* These two return how many bytes they have moved, and do not wait. Only `write` commands. */
  int64_t (*read)(void* context, uint32_t address, void* bytes, size_t size);
  int64_t (*write)(void* context, uint32_t address, const void* bytes, size_t size);
  /* Once it has been armed: on any thread or in a signal handler, even during a write. */
  void (*make_safe)(void* context);
  void (*close)(void* context); /* Before the teardown hooks. */
} SMIDriver;

#pragma GCC visibility push(default)

/* The model defines this. It is called once for each instance, and 0 is success. Each instance has
 * a copy of the library, and so of its global variables, unless it calls SMIDeclareReentrant.
 * `instance` lasts as long as the model. */
int SMIModelInit(const char* instance);

/* ---- For SMIModelInit only ---- */

/* `step` is called at the model's step: after its inputs are written, before its outputs are read.
 * `time` is the tick's, and `dt` the model's period. A model has at most one. */
int SMIOnStep(SMIStep step, void* context);

/* Promises that the library has no global state, so that its instances may share one copy of it.
 * Each instance then allocates its variables, and gets them back as a `context`. */
int SMIDeclareReentrant(void);

/* Publishes `service` as INSTANCE.name. */
SMIId SMIPublishService(const char* name, SMIService service, void* context);

/* Publishes a variable as INSTANCE.name, or an array of `count` as INSTANCE.name[0] and so on.
 * Its initial value is the one under `start` in the scenario, or else what it holds when
 * SMIModelInit returns. The memory outlives that call. */
SMIId SMIPublishData(const char* name, SMIType type, void* address, size_t count, SMIAccess access);

int SMISetUnit(SMIId data, const char* unit);

/* Promises that every variable which changes after SMIModelInit is published. A checkpoint then
 * saves those and the model's events. Without this, it is restored by replaying the run. */
int SMIDeclareStatePublished(void);

/* Each reads a value under `start` in the scenario and returns 1, or leaves `value` as it is and
 * returns 0. An item of a list is name[0] and so on. A text lasts as long as the model. */
int SMIGetStartReal(const char* name, double* value);
int SMIGetStartInteger(const char* name, int64_t* value);
int SMIGetStartBool(const char* name, int* value);
int SMIGetStartTime(const char* name, SMITime* value);
int SMIGetStartText(const char* name, const char** value);

/* Gives an id for SMICallService. `name` is INSTANCE.service, of any model, even one that loads
 * later. If none publishes it, the scenario is refused. */
SMIId SMIFindService(const char* name);

/* `hook` is called once, when the run ends or the model is unloaded. The last one given is first.
 */
int SMIOnTeardown(SMIService hook, void* context);

/* Serves the processor's 32-bit accesses to `size` bytes at `address`. With a null `read` the
 * registers read as zero, and with a null `write` they ignore what is written. */
int SMIServeRegisters(uint32_t address, uint32_t size, SMIRegisterRead read, SMIRegisterWrite write,
                      void* context);

/* ---- Events ---- */

/* Calls a service `delta_time` from now, and then every `cycle_time` unless that is 0. */
SMIId SMIExtScheduleEvent(SMIId service, SMITime cycle_time, SMITime delta_time);

/* The same, but the service runs `repeats` + 1 times, or for ever if that is negative. */
SMIId SMIScheduleRepeats(SMIId service, SMITime cycle_time, SMITime delta_time, int32_t repeats);

/* Calls a service once, after the present event and before any timed one. */
SMIId SMIScheduleImmediate(SMIId service);

/* In the event's own service, a cycle time and a count apply from this run; elsewhere, from its
 * next. `time` is a simulation time. An event that is in its last run cannot be changed. */
int SMISetEventCycle(SMIId event, SMITime cycle_time);
int SMISetEventRepeats(SMIId event, int32_t repeats);
int SMISetEventTime(SMIId event, SMITime time);

/* The event does not run again. Its own service may delete it. */
int SMIExtDeleteEvent(SMIId event);

/* ---- Time ---- */

SMITime SMIGetSimulationTime(void);

/* The simulated date, from 2000-01-01 12:00. It may be negative, as may mission time. */
SMITime SMIGetEpochTime(void);
SMITime SMIGetMissionTime(void);

/* The wall clock, from 2000-01-01 12:00. A run that depends on it does not repeat. */
SMITime SMIGetZuluTime(void);

/* ---- The run ---- */

/* This instance's own seed for its random numbers, from simulation.seed and its id. */
uint64_t SMIGetSeed(void);

/* Runs a service that was found or published, and returns when it has. */
int SMICallService(SMIId service);

/* Completes the run, once the present instant has run. */
int SMIFinish(void);

/* Fails the run, or the load, as soon as the model returns. The first reason is kept. */
void SMIFail(const char* reason);

/* Copies the sentence about this instance's last refused call, as far as it fits with its zero.
 * 256 bytes are enough. Returns its length. */
size_t SMIGetLastError(char* text, size_t size);

/* Copies `text` for the log. It never waits. */
void SMILog(const char* text);

/* Waits for slow hardware while simulation time stands still. `poll` is called every 50 us or so
 * until it returns non-zero, and does not block. `timeout` is wall time, and the status shows
 * `what`. Returns 0, SMI_ERROR_TIMEOUT or SMI_ERROR_CANCELLED. */
int SMIHalWait(const char* what, SMIHalPoll poll, void* context, SMITime timeout);

/* ---- Serial, CAN, SpaceWire and datagram buses ---- */

/* For SMIModelInit only. `receive` may be null. It is called when another end's bytes have arrived,
 * and they last until it returns. */
SMIId SMIBusAttach(const char* bus, SMIReceive receive, void* context);

/* Queues the bytes, and returns at once. `address` is a CAN id, with bit 31 for an extended one; a
 * SpaceWire logical address; a datagram's port; or 0 on a serial line. */
int SMIBusSend(SMIId attachment, uint32_t address, const void* bytes, size_t size);

/* ---- Devices that no bus covers ---- */

/* For SMIModelInit only. `driver` is copied. If it has `write` or `arm`, the run needs arming. */
SMIId SMIDeclareDevice(const char* name, const SMIDriver* driver, void* context);

/* Each calls the driver for up to 65536 bytes, and returns how many it has moved. That is recorded
 * with the bytes, and a replay takes it instead. `address` is for the driver: a register or a
 * channel. While the bench is not armed, a write moves nothing. */
int64_t SMIDeviceRead(SMIId device, uint32_t address, void* bytes, size_t size);
int64_t SMIDeviceWrite(SMIId device, uint32_t address, const void* bytes, size_t size);

/* ---- The emulated processor ---- */

/* Chooses the flight computer for this instance's calls from now on: those below, and
 * SMIServeRegisters. A scenario with only one needs no choice. */
int SMIUseEmulator(const char* id);

/* Makes the interrupt of that number pending. On a SPARC it is a level from 1 to 15. */
int SMIRaiseInterrupt(int level);

/* Bytes are copied as they are, in the processor's byte order. */
int SMIReadMemory(uint32_t address, void* bytes, size_t size);
int SMIWriteMemory(uint32_t address, const void* bytes, size_t size);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
