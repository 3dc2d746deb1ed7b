/* The probe's part for the RISC-V. */
#pragma once

#define RAM 0x80000000
#define NOTHING 0x0F000000
#define TEST_DEVICE REGISTER(0x100000)

/* It leaves the interrupts to the board's handler. */
__attribute__((naked, aligned(4))) static void on_system_call(void) {
  __asm__(
      "csrw mscratch, t0; csrr t0, mcause; bgez t0, 1f; csrr t0, mscratch; j on_trap\n"
      "1: csrr t0, mepc; addi t0, t0, 4; csrw mepc, t0; csrr t0, mscratch; mret");
}

static void allow_system_calls(void) {
  __asm__ volatile("csrw mtvec, %0" : : "r"(on_system_call));
}

static inline void call_system_if_odd(uint32_t number) {
  if ((number & 1) != 0) {
    __asm__ volatile("ecall; nop; nop; nop; nop");
  }
}

/* It has no such instruction. */
static void copy_double_word(uintptr_t address) {
  REGISTER(address + 8) = REGISTER(address);
  REGISTER(address + 12) = REGISTER(address + 4);
}

static void go_astray(uintptr_t zeros) {
  ((void (*)(void))zeros)();
}

static void request_reset(void) {
  TEST_DEVICE = 0x7777;
}

/* A frame has mepc in the place of x0, and then each register but sp. */
#define EACH_REGISTER \
  ".irp n, 1,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"

__attribute__((naked, aligned(4))) static void on_tick(void) {
  __asm__("addi sp, sp, -128\n" EACH_REGISTER
          "sw x\\n, 4 * \\n(sp)\n.endr\n"
          "csrr t0, mepc; sw t0, 0(sp)\n"
          "call set_next_tick; mv a0, sp; call other_stack; mv sp, a0\n"
          "lw t0, 0(sp); csrw mepc, t0\n" EACH_REGISTER
          "lw x\\n, 4 * \\n(sp)\n.endr\n"
          "addi sp, sp, 128; mret");
}

__attribute__((used)) static void set_next_tick(void) {
  REGISTER(0x02004000) += 10 * probe_tick_microseconds;
}

static uint32_t* first_frame(uint32_t* top, void (*task)(void)) {
  top[-32] = (uintptr_t)task;
  return top - 32;
}

static void start_switching(uint32_t* top, void (*task)(void)) {
  __asm__ volatile("csrw mtvec, %0" : : "r"(on_tick));
  board_start_ticking(probe_tick_microseconds);
  __asm__ volatile("mv sp, %0; jr %1" : : "r"(top), "r"(task));
}

static void do_board_task(enum Task task) {
  if (task == task_use_test_device) {
    TEST_DEVICE = MAILBOX(1);
  }
  uint32_t cycles = 0;
  __asm__ volatile("rdcycle %0" : "=r"(cycles));
  WINDOW(0) = cycles;
  WINDOW(0) = REGISTER(0x101000); /* The date, in nanoseconds. */
  WINDOW(0) = REGISTER(0x101004);
}
