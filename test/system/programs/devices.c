/* Serial devices and sockets. The other end of each bus sends back what it gets. */

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/can/raw.h>
#include <net/if.h>
#include <netdb.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "cases.h"

static char text[20000];

static void show_text(const char* what, long size) {
  if (size > 0) {
    say("%s: %.*s", what, (int)size - (text[size - 1] == '\n'), text);
  } else {
    show(what, size);
  }
}

static void set_line(int line, speed_t speed, cc_t least, cc_t tenths, tcflag_t local) {
  struct termios settings;
  tcgetattr(line, &settings);
  cfmakeraw(&settings);
  cfsetspeed(&settings, speed);
  settings.c_cc[VMIN] = least;
  settings.c_cc[VTIME] = tenths;
  settings.c_lflag |= local;
  tcsetattr(line, TCSANOW, &settings);
}

/* At 1000 characters a second. */
static void serial(void) {
  const int line = open("/dev/ttyS1", O_RDWR | O_NOCTTY);
  show("terminal", isatty(line));
  set_line(line, B9600, 0, 2, 0);
  show_text("nothing", read(line, text, sizeof text));
  dprintf(line, "%050d", 1);
  tcdrain(line);
  say("drained");
  show("echo", read(line, text, sizeof text));

  set_line(line, B9600, 1, 0, ICANON);
  write(line, "one\ntwo\nthr", 11);
  show_text("line", read(line, text, sizeof text));
  show_text("line", read(line, text, sizeof text));
  show("ready", poll(&(struct pollfd){line, POLLIN}, 1, 78));
  tcflush(line, TCIFLUSH);

  set_line(line, B9600, 1, 0, 0);
  show("written", write(line, text, 4096 + 1024));
  long total = 0;
  while (total < 4096 + 1024) {
    total += read(line, text, sizeof text);
  }
  show("read", total);
}

static void slow_writer(void) {
  int line = open("/dev/ttyS1", O_WRONLY | O_NONBLOCK);
  show("write only", read(line, text, 1));
  const int epoll = epoll_create1(0);
  epoll_ctl(epoll, EPOLL_CTL_ADD, line, &(struct epoll_event){EPOLLOUT | EPOLLET, {.fd = line}});
  struct epoll_event event;
  for (long left = 6000; left > 0 && epoll_wait(epoll, &event, 1, -1) == 1;) {
    left -= write(event.data.fd, text, left);
    show("left", left);
  }
  show("writable", poll(&(struct pollfd){line, POLLOUT}, 1, 0));
  tcflush(line, TCOFLUSH);
  tcdrain(line);
  say("flushed");
  set_line(line, B9600, 7, 0, 0);
  close(line);
  struct termios settings;
  tcgetattr(open("/dev/ttyS1", O_RDWR), &settings);
  show("kept", settings.c_cc[VMIN]);
}

static void wrong_baud(void) {
  set_line(open("/dev/ttyS1", O_RDWR), B115200, 1, 0, 0);
}

static struct sockaddr* address(const char* host, uint16_t port) {
  static struct sockaddr_in internet;
  internet = (struct sockaddr_in){AF_INET, htons(port), {inet_addr(host)}};
  return (struct sockaddr*)&internet;
}

static const socklen_t address_size = sizeof(struct sockaddr_in);

static void udp(void) {
  const int client = socket(AF_INET, SOCK_DGRAM, 0);
  sendto(client, "ping", 4, 0, address("10.0.0.7", 1235), address_size);
  struct sockaddr_in from;
  show_text("reply", recvfrom(client, text, sizeof text, 0, &from, &(socklen_t){sizeof from}));
  say("from %s:%d", inet_ntoa(from.sin_addr), ntohs(from.sin_port));

  const int own = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0);
  show("bind", bind(own, address("0.0.0.0", 7000), address_size));
  show("again", bind(socket(AF_INET, SOCK_DGRAM, 0), address("0.0.0.0", 7000), address_size));
  show("empty", recv(own, text, sizeof text, 0));
  sendto(client, "to itself", 9, 0, address("127.0.0.1", 7000), address_size);
  show_text("cut", recv(own, text, 2, MSG_PEEK));
  show_text("whole", recv(own, text, sizeof text, 0));
}

/* For another computer: it answers each datagram in capitals. */
static void udp_server(void) {
  const int server = socket(AF_INET, SOCK_DGRAM, 0);
  bind(server, address("0.0.0.0", 1235), address_size);
  for (struct sockaddr_in from;;) {
    const long size = recvfrom(server, text, sizeof text, 0, &from, &(socklen_t){sizeof from});
    for (long index = 0; index < size; ++index) {
      text[index] &= ~0x20;
    }
    sendto(server, text, size, 0, &from, sizeof from);
  }
}

static int listen_on(uint16_t port) {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  bind(listener, address("0.0.0.0", port), address_size);
  listen(listener, 1);
  return listener;
}

static void tcp(void) {
  int connection = socket(AF_INET, SOCK_STREAM, 0);
  show("connect", connect(connection, address("127.0.0.1", 5000), address_size));
  send(connection, text, 10000, 0);
  show("all", recv(connection, text, 10000, MSG_WAITALL));
  close(connection);

  connection = accept(listen_on(5000), NULL, NULL);
  dprintf(connection, "served");
  show_text("reply", read(connection, text, sizeof text));

  const int listener = listen_on(6000);
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  connect(client, address("127.0.0.1", 6000), address_size);
  connection = accept(listener, NULL, NULL);
  dprintf(client, "to itself");
  close(client);
  show_text("own", read(connection, text, sizeof text));
  show_text("end", read(connection, text, sizeof text));
  show("hung up", poll(&(struct pollfd){connection, POLLRDHUP}, 1, 0));
  send(connection, "x", 1, 0);
  show("broken", send(connection, "x", 1, MSG_NOSIGNAL));
}

static int open_can(void) {
  const int can = socket(PF_CAN, SOCK_RAW, CAN_RAW);
  const struct sockaddr_can interface = {AF_CAN, (int)if_nametoindex("can0")};
  bind(can, (const struct sockaddr*)&interface, sizeof interface);
  return can;
}

static void can(void) {
  const int sender = open_can();
  const int filtered = open_can();
  const struct can_filter filter = {0x200, CAN_SFF_MASK | CAN_EFF_FLAG};
  setsockopt(filtered, SOL_CAN_RAW, CAN_RAW_FILTER, &filter, sizeof filter);
  write(sender, &(struct can_frame){CAN_EFF_FLAG | 0x200, .len = 1, .data = {1}}, CAN_MTU);
  write(sender, &(struct can_frame){0x200, .len = 2, .data = {2}}, CAN_MTU);
  struct can_frame frame;
  for (int count = 0; count < 4; ++count) {
    read(count < 2 ? sender : filtered, &frame, sizeof frame);
    say("%x has %d: %d", frame.can_id, frame.len, frame.data[0]);
  }
  show("more", recv(filtered, &frame, sizeof frame, MSG_DONTWAIT));
  show("short", write(sender, &frame, 3));
}

static void unjoined(void) {
  show("device", open("/dev/ttyUSB7", O_RDWR));
  show("udp", sendto(socket(AF_INET, SOCK_DGRAM, 0), "x", 1, 0,
                     address("127.0.0.1", (uint16_t)atoi(getenv("PORT"))), address_size));
  show("tcp", connect(socket(AF_INET, SOCK_STREAM, 0), address("127.0.0.1", 22), address_size));
  show("can", if_nametoindex("can5"));
  struct addrinfo* found = NULL;
  show("localhost", getaddrinfo("localhost", NULL, NULL, &found) == 0);
  show("elsewhere", getaddrinfo("example.invalid", NULL, NULL, &found) == 0);
}

int main(int count, char** words) {
  static const struct Case cases[] = {CASE(serial), CASE(slow_writer), CASE(wrong_baud),
                                      CASE(udp),    CASE(udp_server),  CASE(tcp),
                                      CASE(can),    CASE(unjoined)};
  return run_case(cases, words[count - 1]);
}
