/* SPDX-License-Identifier: GPL-3.0-or-later */

/* ERC32: a program around SIS, the simulator in GDB's sources. SIS executes the instructions, and
 * models memory and the MEC. The run loop, the clock and the loader are here, since SIS's own know
 * nothing of Orrery and stop after 2^32 cycles.
 *
 * Usage: orrery-erc32 MEGAHERTZ */

/* The MEC's state is private to this source, so it is included rather than linked. Renaming its two
 * entries puts the guards and the windows below between it and the processor. */
/* NOLINTBEGIN(readability-identifier-naming): SIS's names. */
#define memory_read board_read
#define memory_write board_write
/* NOLINTEND(readability-identifier-naming) */
#include <erc32.c>
#undef memory_read
#undef memory_write

#include <elf.h>
#include <endian.h>
#include <stdlib.h>

#include "../child/debug.h"
#include "../child/session.h"
#include "../child/uart.h"

/* What SIS expects of the program around it. */
struct pstate sregs;
struct estate ebase;
struct irqcell irqarr[16];
int ctrl_c, nfp, ift, rom8, wrp, uben;
int32_t sis_verbose, sparclite, sparclite_board;
char uart_dev1[1], uart_dev2[1];

enum { trap_reset = 256 };

static const uint64_t never = UINT64_MAX;

/* Times are in cycles, unless they come from Orrery or go to it. */
static uint64_t megahertz;
static uint64_t limit;
static bool is_powered_down;
static bool is_debugged;
static bool has_moved; /* Since the last debug_arrive() or machine_debug(). */

static struct Window {
  uint32_t address;
  uint32_t size;
} windows[channel_max_windows];
static size_t window_count;

/* The MEC's down-counters. Each asks for one event at a time, for the next tick of its scaler. */
static struct Timer {
  void (*tick)(int32_t);
  uint32_t* counter;
  const uint32_t* scaler;
  uint64_t due;
} timers[] = {{rtc_intr, &rtc_counter, &rtc_scaler},
              {gpt_intr, &gpt_counter, &gpt_scaler},
              {wdog_intr, &wdog_counter, &wdog_scaler}};
static struct Timer* const timers_end = timers + sizeof timers / sizeof *timers;
static uint64_t first_due;

static uint64_t earlier(uint64_t one, uint64_t other) {
  return one < other ? one : other;
}

static int64_t nanoseconds_now(void) {
  return (int64_t)(ebase.simtime / megahertz * 1000 + ebase.simtime % megahertz * 1000 / megahertz);
}

static struct Timer* first_timer(void) {
  struct Timer* first = timers;
  for (struct Timer* timer = timers; timer != timers_end; ++timer) {
    first = timer->due < first->due ? timer : first;
  }
  return first;
}

static void advance_to(uint64_t time) {
  while (first_due <= time) {
    struct Timer* const timer = first_timer();
    ebase.simtime = timer->due;
    timer->due = never;
    timer->tick(0);
    first_due = first_timer()->due;
  }
  ebase.simtime = time;
}

/* How many of its coming ticks do nothing but count. */
static uint64_t plain_ticks(const struct Timer* timer) {
  const bool is_counting = timer->tick == rtc_intr   ? rtc_se != 0
                           : timer->tick == gpt_intr ? gpt_se != 0
                                                     : wdog_status != disabled;
  return is_counting ? *timer->counter : 0;
}

/* Passes time in one step, up to the limit or to the first tick that could wake the processor. */
static void doze(void) {
  uint64_t end = limit;
  for (struct Timer* timer = timers; timer != timers_end; ++timer) {
    if (timer->due != never) {
      end = earlier(end, timer->due + plain_ticks(timer) * (*timer->scaler + 1));
    }
  }
  for (struct Timer* timer = timers; timer != timers_end; ++timer) {
    if (timer->due < end) {
      const uint64_t skipped = (end - timer->due) / (*timer->scaler + 1);
      *timer->counter -= (uint32_t)skipped;
      timer->due += skipped * (*timer->scaler + 1);
    }
  }
  first_due = first_timer()->due;
  advance_to(end);
}

static void take_trap(void) {
  if (execute_trap(&sregs) == 0) {
    return;
  }
  const uint32_t window = (sregs.psr & 7) << 4;
  const struct FatalTrap trap = {sregs.trap, sregs.pc,   sregs.tbr, sregs.r[(window + 17) & 0x7F],
                                 sregs.g[1], sregs.g[2], sregs.g[3]};
  error_mode(sregs.pc); /* The MEC can be set to answer with a reset. */
  if (sregs.trap != trap_reset) {
    session_trapped(nanoseconds_now(), trap);
  }
}

static void execute_instruction(void) {
  const bool is_unreadable = memory_iread(sregs.pc, &sregs.inst, &sregs.hold) != 0;
  sregs.icnt = 1;
  sregs.fhold = 0;
  if (sregs.annul) {
    sregs.annul = 0;
    sregs.pc = sregs.npc;
    sregs.npc += 4;
  } else if (sregs.trap == 0 && (ext_irl == 0 || !check_interrupts(&sregs))) {
    if (is_unreadable) {
      sregs.trap = I_ACC_EXC;
    } else {
      dispatch_instruction(&sregs);
    }
  }
  if (sregs.trap != 0) {
    take_trap();
  }
  advance_to(ebase.simtime + sregs.icnt + sregs.hold + sregs.fhold);
}

/* The MEC's two UARTs. SIS checks the accesses, but its own know no line time. */

enum { mec_uart_count = 2, mec_uart_level = 4, mec_uart_error_level = 7, mec_uart_b_shift = 16 };

static bool has_overrun[mec_uart_count];

static void on_uart_event(struct Uart* uart, enum UartEvent event) {
  if (event == uart_overrun) {
    has_overrun[uart - uarts] = true;
    mec_irq(mec_uart_error_level);
  }
  mec_irq(mec_uart_level + (int)(uart - uarts));
}

static void clear_uart(int number) {
  has_overrun[number] = false;
  uarts[number].unread = 0;
}

static uint32_t uart_status(int number) {
  const struct Uart* const uart = &uarts[number];
  return (uart->unread > 0 ? UARTA_DR : 0) | (uart->unsent == 0 ? UARTA_SRE : 0) |
         (uart_has_room(uart) ? UARTA_HRE : 0) | (has_overrun[number] ? UARTA_OR : 0);
}

static bool is_uart_register(uint32_t address) {
  return address >= MEC_START + MEC_UARTA && address <= MEC_START + MEC_UART_CTRL;
}

static uint32_t load_uart(uint32_t offset) {
  if (offset == MEC_UART_CTRL) {
    return uart_status(0) | uart_status(1) << mec_uart_b_shift;
  }
  const int number = offset == MEC_UARTB;
  const uint32_t status = uart_status(number) & ~(uint32_t)UARTA_OR;
  return status << 8 | uart_take(&uarts[number]);
}

static void store_uart(uint32_t offset, uint32_t value) {
  if (offset != MEC_UART_CTRL) {
    uart_transmit(&uarts[offset == MEC_UARTB], nanoseconds_now(), (unsigned char)value);
    return;
  }
  for (int number = 0; number < mec_uart_count; ++number) {
    if ((value >> number * mec_uart_b_shift & UARTA_CLR) != 0) {
      clear_uart(number);
    }
  }
}

static void reset_board(void) {
  for (int number = 0; number < mec_uart_count; ++number) {
    uarts[number].notify = on_uart_event;
    uarts[number].depth = 1;
    uarts[number].overwrites = uarts[number].is_receiving = true;
    clear_uart(number);
  }
  for (struct Timer* timer = timers; timer != timers_end; ++timer) {
    timer->due = never;
  }
  first_due = never;
  is_powered_down = false;
  init_regs(&sregs);
  reset();
}

/* What SIS calls. */

/* Its only other event polls for input to its own UARTs. */
void event(void (*cfunc)(int32_t), int32_t arg, uint64_t delta) {
  (void)arg;
  for (struct Timer* timer = timers; timer != timers_end; ++timer) {
    if (timer->tick == cfunc) {
      timer->due = ebase.simtime + delta;
      first_due = earlier(first_due, timer->due);
    }
  }
}

void set_int(int32_t level, void (*callback)(int32_t), int32_t arg) {
  irqarr[level & 15] = (struct irqcell){callback, arg};
}

uint32_t now(void) {
  return (uint32_t)ebase.simtime;
}

int wait_for_irq(void) {
  is_powered_down = true;
  return 0;
}

void sys_reset(void) {
  reset_board();
  sregs.trap = trap_reset;
}

void sys_halt(void) {
  sregs.trap = trap_halted_by_board;
}

int bfd_load(const char* fname) {
  (void)fname;
  return -1;
}

static bool is_in_window(uint32_t address) {
  for (size_t index = 0; index < window_count; ++index) {
    if (address - windows[index].address < windows[index].size) {
      return true;
    }
  }
  return false;
}

/* SIS takes a file's name through this register, into a buffer whose end it does not check. */
static bool is_loader_register(uint32_t address) {
  return address == MEC_START + SIM_LOAD;
}

int memory_read(int32_t asi, uint32_t address, void* data, int32_t size_log2, int32_t* waits) {
  *waits = 0;
  if (is_in_window(address)) {
    const uint32_t value = session_load(nanoseconds_now(), address);
    memcpy(data, &value, sizeof value);
    return 0;
  }
  if (is_loader_register(address) || board_read(asi, address, data, size_log2, waits)) {
    return 1;
  }
  if (is_uart_register(address) && address % 4 == 0) {
    const uint32_t value = load_uart(address - MEC_START);
    memcpy(data, &value, sizeof value);
  }
  return 0;
}

int memory_write(int32_t asi, uint32_t address, uint32_t* data, int32_t size_log2, int32_t* waits) {
  *waits = 0;
  if (is_in_window(address)) {
    session_store(nanoseconds_now(), address, size_log2 < 2 ? 1U << size_log2 : 4, data[0]);
    if (size_log2 == 3 && is_in_window(address + 4)) {
      session_store(nanoseconds_now(), address + 4, 4, data[1]);
    }
    return 0;
  }
  const uint32_t was_pending = mec_ipr;
  if (is_loader_register(address) || board_write(asi, address, data, size_log2, waits)) {
    return 1;
  }
  if (is_uart_register(address)) {
    /* SIS's own UART has said at once that it is ready again. */
    mec_ipr &= was_pending | ~(3U << mec_uart_level);
    chk_irq();
    store_uart(address - MEC_START, *data);
  } else if (address == MEC_START + MEC_MEMCFG && mem_romsz > ROM_SZ) {
    mem_romsz = ROM_SZ; /* SIS would read past the end of its own. */
  }
  return 0;
}

/* What the session calls. */

/* SIS keeps each word in the host's byte order. */
static unsigned char* byte_at(uint32_t address) {
  return address < ROM_SZ ? &romb[address ^ EBT] : &ramb[(address & RAM_MASK) ^ EBT];
}

void machine_map(uint32_t address, uint32_t size) {
  windows[window_count++] = (struct Window){address, size};
}

void machine_read(uint32_t address, unsigned char* bytes, uint32_t size) {
  for (uint32_t offset = 0; offset < size; ++offset) {
    bytes[offset] = *byte_at(address + offset);
  }
}

void machine_write(uint32_t address, const unsigned char* bytes, uint32_t size) {
  for (uint32_t offset = 0; offset < size; ++offset) {
    *byte_at(address + offset) = bytes[offset];
  }
}

void machine_interrupt(int level) {
  mec_irq(level);
}

void machine_set_limit(int64_t time) {
  limit = (uint64_t)time / 1000 * megahertz + ((uint64_t)time % 1000 * megahertz + 999) / 1000;
}

static uint32_t* register_at(uint32_t number) {
  enum { first_windowed = 8, first_float = 32, first_state = 64 };
  uint32_t* const state[] = {&sregs.y,  &sregs.psr, &sregs.wim, &sregs.tbr,
                             &sregs.pc, &sregs.npc, &sregs.fsr};
  if (number < first_windowed) {
    return &sregs.g[number];
  }
  if (number < first_float) {
    return &sregs.r[(((sregs.psr & 7) << 4) + number) & 0x7F];
  }
  if (number < first_state) {
    return (uint32_t*)&sregs.fsi[number - first_float];
  }
  return number - first_state < sizeof state / sizeof *state ? state[number - first_state] : NULL;
}

bool machine_read_register(uint32_t number, uint32_t* value) {
  const uint32_t* const place = register_at(number);
  *value = place != NULL && number != 0 ? *place : 0;
  return place != NULL;
}

bool machine_write_register(uint32_t number, uint32_t value) {
  uint32_t* const place = register_at(number);
  if (place != NULL) {
    *place = value;
  }
  return place != NULL;
}

void machine_debug(const uint32_t* breakpoints, uint32_t count, bool is_stepping) {
  (void)breakpoints;
  is_debugged = count > 0 || is_stepping;
  has_moved = false;
}

static void read_image(void* bytes, size_t size, size_t offset) {
  if (pread(STDIN_FILENO, bytes, size, (off_t)offset) != (ssize_t)size) {
    session_fail("the image cannot be read");
  }
}

/* Orrery has checked it. Returns the entry. */
static uint32_t load_image(void) {
  static unsigned char bytes[sizeof ramb];
  Elf32_Ehdr header;
  read_image(&header, sizeof header, 0);
  for (uint32_t index = 0; index < be16toh(header.e_phnum); ++index) {
    Elf32_Phdr segment;
    read_image(&segment, sizeof segment, be32toh(header.e_phoff) + index * sizeof segment);
    const uint32_t address = be32toh(segment.p_paddr);
    /* The file's own headers may come just before the RAM. */
    const uint32_t lead = address >= ROM_SZ && address < RAM_START ? RAM_START - address : 0;
    const uint32_t size = be32toh(segment.p_filesz) - lead;
    if (be32toh(segment.p_type) == PT_LOAD && size <= sizeof bytes) {
      read_image(bytes, size, be32toh(segment.p_offset) + lead);
      machine_write(address + lead, bytes, size);
    }
  }
  return be32toh(header.e_entry);
}

int main(int argc, char** argv) {
  megahertz = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
  if (megahertz == 0) {
    session_fail("only Orrery can start this\n");
  }
  dumbio = 1;
  sregs.freq = (float)megahertz;
  reset_board();
  boot_init();
  sregs.pc = load_image();
  sregs.npc = sregs.pc + 4;

  for (session_begin();; session_stopped(nanoseconds_now())) {
    while (ebase.simtime < limit) {
      is_powered_down = is_powered_down && ext_irl == 0;
      if (is_powered_down) {
        doze();
        continue;
      }
      if (is_debugged && !sregs.annul) {
        debug_arrive(nanoseconds_now(), sregs.pc, has_moved);
      }
      execute_instruction();
      has_moved = true;
    }
  }
}
