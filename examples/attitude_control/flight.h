/* What the flight program knows, and the steps of its cycle. Vectors are in the body frame. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { axes = 3 };

enum Mode { mode_idle, mode_detumble, mode_point, mode_count };

/* An attitude. */
struct Quaternion {
  float w;
  float xyz[axes];
};

struct Flight {
  /* From the ground. */
  enum Mode mode;
  struct Quaternion target;
  uint8_t accepted; /* Telecommands */
  uint8_t rejected;

  /* From the units. A sensor's values count only in the cycle after it has answered. */
  bool has_rate;
  bool has_stars;
  float rate[axes]; /* rad/s */
  struct Quaternion attitude;
  float wheel_speed[axes]; /* rpm */

  /* From the control law. */
  float error[axes];        /* rad, from the target to the attitude */
  float wheel_torque[axes]; /* Nm */
};

void request_sensors(void);
void read_sensors(struct Flight* flight);

void command_wheels(const struct Flight* flight);
/* True if another computer has commanded them since the last call. */
bool read_wheels(struct Flight* flight);

void obey_telecommands(struct Flight* flight);
void send_housekeeping(const struct Flight* flight);

void control_attitude(struct Flight* flight);
