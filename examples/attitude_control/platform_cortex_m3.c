/* The platform on a Cortex-M3: SysTick, two UARTs, and two of Orrery's frame controllers. The
 * start-up code and the UARTs' driver are those of ../flight_software. */

#include "platform.h"
#include "runtime.h"

struct FrameController {
  int32_t receive; /* Takes the next frame, and gives its size; or -1. */
  uint32_t receive_address;
  uint32_t receive_data; /* Four bytes at a time, with the first in the lowest bits. */
  uint32_t overruns;
  uint32_t send; /* Sends that many bytes. */
  uint32_t send_address;
  uint32_t send_data;
  uint32_t unsent;
};

static const unsigned uarts[line_count] = {[line_gyro] = 1, [line_star_tracker] = 2};

static volatile struct FrameController* const controllers[] = {
    [bus_wheels] = (volatile struct FrameController*)0x40030000,
    [bus_ground] = (volatile struct FrameController*)0x40031000,
};

void platform_open(void) {
  for (int line = 0; line < line_count; ++line) {
    board_uart_open(uarts[line]);
  }
  board_start_ticking(1000000 / cycles_per_second);
}

void platform_await_cycle(void) {
  await_interrupt(1U << board_tick_level);
}

void platform_log(const char* line) {
  print(line);
  print("\n");
}

void platform_write(enum Line line, const uint8_t* bytes, size_t size) {
  for (size_t index = 0; index < size; ++index) {
    board_uart_put(uarts[line], bytes[index]);
  }
}

bool platform_read(enum Line line, uint8_t* byte) {
  const int character = board_uart_get(uarts[line]);
  *byte = (uint8_t)character;
  return character >= 0;
}

void platform_send(enum Bus bus, const struct Frame* frame) {
  volatile struct FrameController* controller = controllers[bus];
  controller->send_address = frame->address;
  for (size_t done = 0; done < frame->size; done += 4) {
    uint32_t word = 0;
    __builtin_memcpy(&word, frame->bytes + done, 4);
    controller->send_data = word;
  }
  controller->send = frame->size;
}

bool platform_receive(enum Bus bus, struct Frame* frame) {
  volatile struct FrameController* controller = controllers[bus];
  const int32_t size = controller->receive;
  if (size < 0) {
    return false;
  }
  frame->address = controller->receive_address;
  frame->size = (size_t)size < sizeof frame->bytes ? (size_t)size : sizeof frame->bytes;
  for (size_t done = 0; done < frame->size; done += 4) {
    const uint32_t word = controller->receive_data;
    __builtin_memcpy(frame->bytes + done, &word, 4);
  }
  return true;
}
