/* The probe's part for the Cortex-M3. */
#pragma once

#define RAM 0x20000000
#define NOTHING 0x60000000

enum { vector_hard_fault = 3, vector_svc = 11, vector_pend_sv = 14, vector_tick = 15 };

static void set_vector(unsigned number, void (*handler)(void)) {
  extern const void* const vectors[];
  static const void* volatile own[48] __attribute__((aligned(256)));
  if (own[0] == 0) {
    memcpy((void*)own, vectors, sizeof own);
  }
  own[number] = handler;
  REGISTER(0xE000ED08) = (uintptr_t)own;
}

static void do_nothing(void) {}

static void allow_system_calls(void) {
  set_vector(vector_svc, do_nothing);
}

static inline void call_system_if_odd(uint32_t number) {
  __asm__ volatile("tst %0, #1; it ne; svcne 0; nop; nop; nop; nop" : : "r"(number) : "cc");
}

static void copy_double_word(uintptr_t address) {
  __asm__ volatile("ldrd r2, r3, [%0]; strd r2, r3, [%0, #8]" : : "r"(address) : "r2", "r3");
}

static void go_astray(uintptr_t zeros) {
  REGISTER(zeros) = 0xDE00; /* udf */
  ((void (*)(void))(zeros | 1))();
}

static void request_reset(void) {
  REGISTER(0xE000ED0C) = 0x05FA0004;
}

/* As an RTOS does it: the tick pends PendSV, and the tasks have the process stack. */

static void pend_switch(void) {
  REGISTER(0xE000ED04) = 1 << 28;
}

__attribute__((naked)) static void on_pend_sv(void) {
  __asm__(
      "mrs r0, psp; stmdb r0!, {r4-r11}; bl other_stack; ldmia r0!, {r4-r11}; msr psp, r0\n"
      "mvn lr, #2; bx lr");
}

static uint32_t* first_frame(uint32_t* top, void (*task)(void)) {
  top[-1] = 1 << 24; /* xPSR */
  top[-2] = (uintptr_t)task & ~1U;
  return top - 16;
}

static void start_switching(uint32_t* top, void (*task)(void)) {
  set_vector(vector_tick, pend_switch);
  set_vector(vector_pend_sv, on_pend_sv);
  board_start_ticking(probe_tick_microseconds);
  __asm__ volatile("msr psp, %0; msr control, %1; isb; bx %2" : : "r"(top), "r"(2), "r"(task));
}

static void fault(void) {
  __asm__ volatile("nop; udf");
}

static void do_board_task(enum Task task) {
  if (task == task_fault_twice) {
    set_vector(vector_hard_fault, fault);
    REGISTER(NOTHING) = 0;
  }
  WINDOW(0) = ++MAILBOX(1);
  set_vector(2, do_nothing);
  REGISTER(0x40008000) = 25 * 1000; /* It interrupts after 1 ms, and resets after another. */
  REGISTER(0x40008008) = 3;
}
