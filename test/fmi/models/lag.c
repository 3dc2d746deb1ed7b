#include "lag.h"

#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef LAG_WITHOUT_GLOBALS
#define GLOBALS (&lag->globals)
#else
static volatile LagGlobals globals;
#define GLOBALS (&globals)
#endif

Lag* lag_new(Lag connection, const char* token, const char* folder) {
  char path[4096];
  snprintf(path, sizeof path, "%smotto.txt", folder);
  FILE* file = fopen(path, "r");
  const bool has_motto = file && fscanf(file, "%63[^\n]", connection.motto) == 1;
  if (file) {
    fclose(file);
  }
  if (!has_motto || strcmp(token, "{lag}") != 0) {
    connection.log(&connection, lag_error, has_motto ? "wrong token" : "no resources");
    return NULL;
  }
  Lag* lag = malloc(sizeof *lag);
  *lag = connection;
  lag->state.reals[lag_gain] = 1;
  return lag;
}

void lag_free(Lag* lag) {
  assert(lag->phase != lag_corrupt && lag->phase != lag_stepping);
  free(lag);
}

int lag_log_only(Lag* lag, bool on, size_t count, const char* const categories[]) {
  lag->logs_steps = on && count == 1 && strcmp(categories[0], "logSteps") == 0;
  return lag_ok;
}

int lag_enter_initialisation(Lag* lag) {
  assert(lag->phase == lag_fresh);
  lag->phase = lag_initialising;
  return lag_ok;
}

int lag_exit_initialisation(Lag* lag) {
  assert(lag->phase == lag_initialising);
  if (lag->state.mishap == lag_fail_to_start) {
    lag->log(lag, lag_error, "no steady state");
    lag->phase = lag_ended;
    return lag_error;
  }
  lag->state.reals[lag_x] = lag->state.reals[lag_x0];
  lag->phase = lag_stepping;
  lag->has_news = false;
  return lag_ok;
}

static int misbehave(Lag* lag) {
  const int mishap = lag->state.mishap;
  if (mishap == lag_exit) {
    exit(0);
  } else if (mishap == lag_die) {
    raise(SIGKILL);
  } else if (mishap == lag_crash) {
    raise(SIGSEGV);
  } else if (mishap <= lag_fatal) {
    lag->log(lag, mishap, "the cell is 100% flat\n");
    lag->log(lag, lag_ok, "leaving the step");
  }
  if (mishap == lag_fatal) {
    lag->phase = lag_corrupt;
    GLOBALS->abandoned = lag;
  } else if (mishap != lag_warning && mishap != lag_ask_to_end) {
    lag->phase = lag_ended;
  }
  return mishap;
}

int lag_step(Lag* lag, double time, double step) {
  double* reals = lag->state.reals;
  assert(lag->phase == lag_stepping);
  assert(time - reals[lag_time] < 1e-6 && reals[lag_time] - time < 1e-6);
  reals[lag_slope] = lag->state.hold ? 0 : reals[lag_gain] * (reals[lag_u] - reals[lag_x]);
  reals[lag_x] += reals[lag_slope] * step;
  reals[lag_time] = time + step;
  lag->has_news = false;
  ++GLOBALS->steps;
  if (lag->logs_steps) {
    lag->log(lag, lag_ok, "a step");
  }
  return lag->state.mishap != lag_ok && time >= reals[lag_mishap_at] ? misbehave(lag) : lag_ok;
}

int lag_terminate(Lag* lag) {
  assert(lag->phase == lag_stepping);
  lag->phase = lag_ended;
  return lag_ok;
}

int lag_get_reals(Lag* lag, const unsigned references[], size_t count, double values[]) {
  assert(lag->phase == lag_stepping && !lag->has_news);
  for (size_t index = 0; index < count; ++index) {
    values[index] = lag->state.reals[references[index]];
  }
  return lag_ok;
}

int lag_set_reals(Lag* lag, const unsigned references[], size_t count, const double values[]) {
  for (size_t index = 0; index < count; ++index) {
    const unsigned reference = references[index];
    assert(reference == lag_u ? lag->phase != lag_fresh
                              : reference == lag_gain || lag->phase == lag_fresh);
    if (reference == lag_gain && values[index] == 13) {
      lag->log(lag, lag_error, "an unlucky gain");
      lag->phase = lag_ended;
      return lag_error;
    }
    lag->state.reals[reference] = values[index];
    lag->state.tunings += reference == lag_gain;
  }
  lag->has_news = true;
  return lag_ok;
}

int lag_get_integer(Lag* lag, unsigned reference) {
  return reference == lag_tunings ? lag->state.tunings : GLOBALS->steps;
}

LagState* lag_copy_state(const void* state) {
  return memcpy(malloc(sizeof(LagState)), state, sizeof(LagState));
}
