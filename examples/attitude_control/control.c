/* The control law. The pointing error gives a wanted rate, and what the rate lacks gives a torque.
 * The gains suit a body of about 2 kg m². */

#include "flight.h"

static const float rate_per_error = 0.25F; /* 1/s */
static const float torque_per_rate = 2.0F; /* Nm s */
static const float max_rate = 0.015F;      /* rad/s; the star tracker loses its stars at 0.035 */
static const float max_torque = 0.19F;     /* Nm; a wheel gives 0.2 */

/* Scales the vector down until no axis is beyond the limit. So it keeps its direction. */
static void limit(float vector[axes], float most) {
  float largest = most;
  for (int axis = 0; axis < axes; ++axis) {
    const float size = vector[axis] < 0 ? -vector[axis] : vector[axis];
    largest = size > largest ? size : largest;
  }
  for (int axis = 0; axis < axes; ++axis) {
    vector[axis] *= most / largest;
  }
}

/* The shorter turn from one attitude to another: twice the vector part of from* to. */
static void find_turn(const struct Quaternion* from, const struct Quaternion* to,
                      float turn[axes]) {
  float cosine = from->w * to->w;
  for (int axis = 0; axis < axes; ++axis) {
    cosine += from->xyz[axis] * to->xyz[axis];
  }
  for (int axis = 0; axis < axes; ++axis) {
    const int next = (axis + 1) % axes;
    const int last = (axis + 2) % axes;
    const float cross = from->xyz[next] * to->xyz[last] - from->xyz[last] * to->xyz[next];
    const float part = from->w * to->xyz[axis] - to->w * from->xyz[axis] - cross;
    turn[axis] = cosine < 0 ? -2 * part : 2 * part;
  }
}

void control_attitude(struct Flight* flight) {
  if (flight->has_stars) {
    find_turn(&flight->target, &flight->attitude, flight->error);
  }

  /* Without stars the body is held still, so that the star tracker can find them. */
  const bool turns = flight->mode == mode_point && flight->has_stars;
  float wanted_rate[axes];
  for (int axis = 0; axis < axes; ++axis) {
    wanted_rate[axis] = turns ? -rate_per_error * flight->error[axis] : 0;
  }
  limit(wanted_rate, max_rate);

  /* The body gets the opposite of a wheel's torque. */
  const bool acts = flight->mode != mode_idle && flight->has_rate;
  for (int axis = 0; axis < axes; ++axis) {
    const float excess = flight->rate[axis] - wanted_rate[axis];
    flight->wheel_torque[axis] = acts ? torque_per_rate * excess : 0;
  }
  limit(flight->wheel_torque, max_torque);
}
