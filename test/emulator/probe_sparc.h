/* The probe's part for the LEON3 and the ERC32. */
#pragma once

extern uint32_t trap_table[];

#define RAM ((uintptr_t)trap_table)

static void pass_over(unsigned trap) {
  trap_table[4 * trap] = 0x81C48000;     /* jmp %l2 */
  trap_table[4 * trap + 1] = 0x81CCA004; /* rett %l2 + 4 */
}

static void allow_system_calls(void) {
  pass_over(0x81);
}

static inline void call_system_if_odd(uint32_t number) {
  __asm__ volatile("btst 1, %0; tne 1; nop; nop; nop; nop; nop" : : "r"(number) : "cc");
}

static void copy_double_word(uintptr_t address) {
  __asm__ volatile("ldd [%0], %%o4; std %%o4, [%0 + 8]" : : "r"(address) : "o4", "o5");
}

static void go_astray(uintptr_t zeros) {
  ((void (*)(void))zeros)();
}

/* What SIS does not check: the length of a file's name, and the size of its ROM. */
static void do_own_task(enum Task task) {
  (void)task;
  pass_over(0x09);
  for (int count = 0; count < 100000; ++count) {
    REGISTER(0x01F800F0) = 'x';
  }
  REGISTER(0x01F80010) |= 7 << 18;
  (void)REGISTER(0x00FFFFFC);
  WINDOW(0) = REGISTER(0x01F800A4); /* The address of the last access that failed. */
}
