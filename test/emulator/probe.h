/* What the tests and their flight program agree on. */
#pragma once

/* A test writes one of these to the mailbox, which lies this far into the RAM. */
enum Task {
  task_stamp_pulses,
  task_churn,
  task_count_ticks,
  task_count_interrupts,
  task_use_registers,
  task_echo_memory,
  task_print,
  task_poll,
  task_go_astray,
  task_exit,
  /* SPARC only. */
  task_stretch_sis,
  /* Cortex-M3 and RISC-V only. */
  task_switch_tasks,
  task_semihost,
  task_exit_as_told,
  task_store_to_nothing,
  task_reset,
  /* Cortex-M3 only. */
  task_starve_watchdog,
  task_fault_twice,
  /* RISC-V only. */
  task_read_clocks,
  task_use_test_device,
};

enum { mailbox_offset = 0x100000, probe_window = 0x30000000, probe_level = 9 };

enum { probe_tick_microseconds = 1000 };
