/* The platform on Linux: two terminals, each with a thread that reads it; SocketCAN; and UDP. */

#include <err.h>
#include <fcntl.h>
#include <linux/can.h>
#include <net/if.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <termios.h>
#include <unistd.h>

#include "platform.h"

enum { queue_size = 256 };

static struct Terminal {
  const char* path;
  int descriptor;
  pthread_mutex_t lock; /* For the rest. */
  uint8_t received[queue_size];
  uint32_t added;
  uint32_t taken;
} terminals[line_count] = {
    [line_gyro] = {.path = "/dev/ttyS1", .lock = PTHREAD_MUTEX_INITIALIZER},
    [line_star_tracker] = {.path = "/dev/ttyS2", .lock = PTHREAD_MUTEX_INITIALIZER},
};

static int timer;
static int can;
static int udp;

/* Ends the program if a system call has failed. */
static int must(long result, const char* what) {
  if (result < 0) {
    err(EXIT_FAILURE, "%s", what);
  }
  return (int)result;
}

static struct sockaddr_in loopback_port(uint32_t port) {
  return (struct sockaddr_in){.sin_family = AF_INET,
                              .sin_port = htons((uint16_t)port),
                              .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/* A byte that finds no room is dropped. Its message's checksum then shows the loss. */
static void* read_terminal(void* argument) {
  struct Terminal* terminal = argument;
  uint8_t bytes[64];
  for (ssize_t count = 0; (count = read(terminal->descriptor, bytes, sizeof bytes)) > 0;) {
    pthread_mutex_lock(&terminal->lock);
    for (ssize_t index = 0; index < count && terminal->added - terminal->taken < queue_size;
         ++index) {
      terminal->received[terminal->added++ % queue_size] = bytes[index];
    }
    pthread_mutex_unlock(&terminal->lock);
  }
  errx(EXIT_FAILURE, "%s has gone", terminal->path);
}

static void open_terminal(struct Terminal* terminal) {
  terminal->descriptor = must(open(terminal->path, O_RDWR | O_NOCTTY), terminal->path);
  struct termios settings;
  must(tcgetattr(terminal->descriptor, &settings), terminal->path);
  cfmakeraw(&settings);
  cfsetspeed(&settings, B115200);
  must(tcsetattr(terminal->descriptor, TCSANOW, &settings), terminal->path);

  pthread_t thread;
  if (pthread_create(&thread, NULL, read_terminal, terminal) != 0) {
    errx(EXIT_FAILURE, "no thread for %s", terminal->path);
  }
}

static void open_can(void) {
  can = must(socket(PF_CAN, SOCK_RAW, CAN_RAW), "CAN");
  const struct sockaddr_can address = {.can_family = AF_CAN,
                                       .can_ifindex = (int)if_nametoindex("can0")};
  if (address.can_ifindex == 0) {
    err(EXIT_FAILURE, "can0");
  }
  must(bind(can, (const struct sockaddr*)&address, sizeof address), "can0");
}

static void open_udp(void) {
  udp = must(socket(AF_INET, SOCK_DGRAM, 0), "UDP");
  const struct sockaddr_in address = loopback_port(telecommand_port);
  must(bind(udp, (const struct sockaddr*)&address, sizeof address), "the telecommands' port");
}

static void start_timer(void) {
  const struct timespec cycle = {.tv_nsec = 1000000000 / cycles_per_second};
  timer = must(timerfd_create(CLOCK_MONOTONIC, 0), "the timer");
  must(timerfd_settime(timer, 0, &(struct itimerspec){cycle, cycle}, NULL), "the timer");
}

void platform_open(void) {
  for (int line = 0; line < line_count; ++line) {
    open_terminal(&terminals[line]);
  }
  open_can();
  open_udp();
  start_timer();
}

void platform_await_cycle(void) {
  uint64_t cycles = 0;
  must(read(timer, &cycles, sizeof cycles), "the timer");
}

void platform_log(const char* line) {
  dprintf(STDOUT_FILENO, "%s\n", line);
}

void platform_write(enum Line line, const uint8_t* bytes, size_t size) {
  must(write(terminals[line].descriptor, bytes, size), terminals[line].path);
}

bool platform_read(enum Line line, uint8_t* byte) {
  struct Terminal* terminal = &terminals[line];
  pthread_mutex_lock(&terminal->lock);
  const bool has_one = terminal->taken != terminal->added;
  if (has_one) {
    *byte = terminal->received[terminal->taken++ % queue_size];
  }
  pthread_mutex_unlock(&terminal->lock);
  return has_one;
}

/* What cannot be sent is dropped: the next cycle has newer values. */
void platform_send(enum Bus bus, const struct Frame* frame) {
  if (bus == bus_wheels) {
    struct can_frame sent = {.can_id = frame->address, .len = (uint8_t)frame->size};
    memcpy(sent.data, frame->bytes, frame->size);
    send(can, &sent, sizeof sent, MSG_DONTWAIT);
  } else {
    const struct sockaddr_in to = loopback_port(frame->address);
    sendto(udp, frame->bytes, frame->size, MSG_DONTWAIT, (const struct sockaddr*)&to, sizeof to);
  }
}

static bool receive_can(struct Frame* frame) {
  struct can_frame received;
  if (recv(can, &received, sizeof received, MSG_DONTWAIT) != sizeof received) {
    return false;
  }
  frame->address = received.can_id;
  frame->size = received.len;
  memcpy(frame->bytes, received.data, received.len);
  return true;
}

static bool receive_udp(struct Frame* frame) {
  const ssize_t size = recv(udp, frame->bytes, sizeof frame->bytes, MSG_DONTWAIT);
  frame->address = telecommand_port;
  frame->size = (size_t)size;
  return size >= 0;
}

bool platform_receive(enum Bus bus, struct Frame* frame) {
  return bus == bus_wheels ? receive_can(frame) : receive_udp(frame);
}
