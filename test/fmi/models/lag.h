/* A first-order lag, der(x) = gain * (u - x), by Euler's method. It can be told to misbehave, and
   it aborts at any call that the standard forbids. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The value references. */
enum { lag_u, lag_gain, lag_x0, lag_x, lag_slope, lag_mishap_at, lag_time, lag_reals };
enum {
  lag_mishap = 10,
  lag_steps_in_library,
  lag_tunings,
  lag_hold = 20,
  lag_is_held,
  lag_motto = 30
};

enum { lag_ok, lag_warning, lag_discard, lag_error, lag_fatal };

/* The mishaps. Those before these are to return that status. */
enum { lag_ask_to_end = 5, lag_return_early, lag_fail_to_start, lag_exit, lag_die, lag_crash };

typedef enum { lag_fresh, lag_initialising, lag_stepping, lag_ended, lag_corrupt } LagPhase;

typedef struct {
  double reals[lag_reals];
  int mishap;
  int tunings;
  bool hold;
} LagState;

/* What all instances in a library share, unless it is built with LAG_WITHOUT_GLOBALS. */
typedef struct {
  int steps;
  struct Lag* abandoned; /* Nobody may free it, and that is not a leak. */
} LagGlobals;

typedef struct Lag {
  LagState state;
  LagGlobals globals;
  LagPhase phase;
  bool has_news; /* Set since the last step, so that nothing may be got. */
  bool logs_steps;
  char motto[64];
  void (*log)(struct Lag* lag, int status, const char* text);
  void (*callback)(void);
  void* environment;
} Lag;

/* Null, after logging why, if the token is wrong or the resources are not in `folder`. */
Lag* lag_new(Lag connection, const char* token, const char* folder);
void lag_free(Lag* lag);
int lag_log_only(Lag* lag, bool on, size_t count, const char* const categories[]);
int lag_enter_initialisation(Lag* lag);
int lag_exit_initialisation(Lag* lag);
/* Gives a status, lag_ask_to_end or lag_return_early. */
int lag_step(Lag* lag, double time, double step);
int lag_terminate(Lag* lag);

int lag_get_reals(Lag* lag, const unsigned references[], size_t count, double values[]);
int lag_set_reals(Lag* lag, const unsigned references[], size_t count, const double values[]);
int lag_get_integer(Lag* lag, unsigned reference);

LagState* lag_copy_state(const void* state);
