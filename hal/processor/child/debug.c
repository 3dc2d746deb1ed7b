/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "debug.h"

#include <string.h>

#include "session.h"

static struct DebugPlan plan;
static unsigned char watched_bytes[debug_max_watchpoints][debug_max_watched_size];

void debug_adopt(const char* bytes) {
  memcpy(&plan, bytes, sizeof plan);
  for (uint32_t index = 0; index < plan.watchpoint_count; ++index) {
    machine_read(plan.watchpoints[index].address, watched_bytes[index],
                 plan.watchpoints[index].size);
  }
  machine_debug(plan.breakpoints, plan.breakpoint_count,
                plan.is_stepping || plan.watchpoint_count > 0);
}

/* Each hit is followed by a new plan. */
void debug_arrive(int64_t time, uint32_t pc, bool has_moved) {
  for (uint32_t index = 0; index < plan.watchpoint_count; ++index) {
    const struct Watchpoint watch = plan.watchpoints[index];
    unsigned char bytes[debug_max_watched_size];
    machine_read(watch.address, bytes, watch.size);
    if (memcmp(bytes, watched_bytes[index], watch.size) != 0) {
      session_hit(time, watch);
      return;
    }
  }
  bool is_hit = plan.is_stepping && has_moved;
  for (uint32_t index = 0; index < plan.breakpoint_count; ++index) {
    is_hit = is_hit || plan.breakpoints[index] == pc;
  }
  if (is_hit) {
    session_hit(time, (struct Watchpoint){0, 0});
  }
}
