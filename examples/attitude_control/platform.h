/* All that the flight program needs of its computer. platform_linux.c and platform_cortex_m3.c each
 * provide it. Only platform_await_cycle() waits for anything to come. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { cycles_per_second = 10, telecommand_port = 1234, telemetry_port = 1235 };

enum Line { line_gyro, line_star_tracker, line_count };
enum Bus { bus_wheels, bus_ground };

/* A CAN frame with its id, or a datagram with its port. A longer one is cut short. */
struct Frame {
  uint32_t address;
  size_t size;
  uint8_t bytes[64];
};

void platform_open(void);
void platform_await_cycle(void);
void platform_log(const char* line);

void platform_write(enum Line line, const uint8_t* bytes, size_t size);
bool platform_read(enum Line line, uint8_t* byte);

void platform_send(enum Bus bus, const struct Frame* frame);
bool platform_receive(enum Bus bus, struct Frame* frame);
