// The console, and the serial devices.

#include <cstring>

#include <asm/termbits.h>
#include <sys/ioctl.h>

#include "byte_queue.hpp"
#include "clocks.hpp"
#include "files.hpp"
#include "session.hpp"
#include "timers.hpp"

namespace orrery::hosted {
namespace {

/// What a driver takes before it makes a writer wait, and how little is left when it wakes that.
constexpr std::size_t transmit_buffer_size = 4096;
constexpr std::size_t low_water_mark = 256;

/// The bus is given this much at a time, so that the rest can still be flushed.
constexpr std::size_t transmit_piece = 256;

/// For B0 to B38400, and then for B57600 to B4000000.
constexpr std::array<unsigned, 31> bauds{
    0,      50,      75,      110,     134,     150,     200,     300,     600,    1200,   1800,
    2400,   4800,    9600,    19200,   38400,   57600,   115200,  230400,  460800, 500000, 576000,
    921600, 1000000, 1152000, 1500000, 2000000, 2500000, 3000000, 3500000, 4000000};

unsigned baud_of(const termios2& settings) {
  const auto code = settings.c_cflag & CBAUD;
  return code == BOTHER ? settings.c_ospeed : bauds[code < CBAUDEX ? code : code - CBAUDEX + 15];
}

Time character_time_of(const termios2& settings) {
  const auto flags = settings.c_cflag;
  const auto bits =
      7 + (flags & CSIZE) / CS6 + (flags & PARENB) / PARENB + (flags & CSTOPB) / CSTOPB;
  return bits * second / std::max(baud_of(settings), 1U);
}

/// It keeps its settings, which begin raw.
class Terminal : public File {
 public:
  using File::File;

  long control(unsigned request, void* argument) override {
    switch (request) {
      case TCGETS:
      case TCGETS2:
        std::memcpy(argument, &settings, request == TCGETS ? sizeof(termios) : sizeof(termios2));
        return 0;
      case TCSETS:
      case TCSETSW:
      case TCSETSF:
        std::memcpy(&settings, argument, sizeof(termios));
        return 0;
      case TCSETS2:
      case TCSETSW2:
      case TCSETSF2:
        std::memcpy(&settings, argument, sizeof(termios2));
        return 0;
      case TIOCMGET:
        *static_cast<int*>(argument) = TIOCM_DTR | TIOCM_RTS | TIOCM_CTS | TIOCM_DSR | TIOCM_CAR;
        return 0;
      case FIONREAD:
      case TIOCOUTQ:
        *static_cast<int*>(argument) = 0;
        return 0;
      case TCFLSH:
      case TCSBRK:
      case TCXONC:
      case TIOCEXCL:
      case TIOCNXCL:
      case TIOCMSET:
      case TIOCMBIS:
      case TIOCMBIC:
      case TIOCSRS485:
        return 0;
      default:
        return -ENOTTY;
    }
  }

  termios2 settings{.c_cflag = B115200 | CS8 | CREAD | CLOCAL, .c_cc = {0, 0, 0, 0, 0, 0, 1}};

 protected:
  ~Terminal() = default;
};

static_assert(VMIN == 6);

/// Nobody types at it. As it is a terminal, the C library writes each line at once.
class Console final : public Terminal {
 public:
  Console() : Terminal(Kind::console) {}

  [[nodiscard]] bool is_readable() const override { return false; }
  long read(Transfer& transfer) override { return await_input(transfer); }

  long write(Transfer& transfer) override {
    for (const auto& piece : transfer.pieces()) {
      print({static_cast<const char*>(piece.iov_base), piece.iov_len});
    }
    spend();
    return static_cast<long>(transfer.size());
  }
};

class SerialDevice final : public Terminal {
 public:
  explicit SerialDevice(const ChannelPort* port) : Terminal(Kind::serial), port_(*port) {
    for (settings.c_cflag -= B115200 - B50;
         character_time_of(settings) > port_.character_ns && baud_of(settings) != bauds.back();) {
      settings.c_cflag += (settings.c_cflag & CBAUD) == B38400 ? B57600 - B38400 : 1;
    }
  }

  [[nodiscard]] bool is_readable() const override {
    return available() >= (is_canonical() || settings.c_cc[VTIME] > 0 ? 1 : std::max(least(), 1UL));
  }

  [[nodiscard]] bool is_writable() const override { return unsent() <= low_water_mark; }

  /// Apart from the list of devices, nothing holds it then.
  [[nodiscard]] bool is_closed() const { return is_held_once(); }

  void forget_input() { inbox_.drop(inbox_.size()); }

  void on_time() override {
    transmit(transmit_piece);
    change();
  }

  void drain() {
    sent_by_ = now;
    transmit(outbox_.size());
  }

  bool receive(std::string_view bytes) {
    if (inbox_.room() < bytes.size()) {
      return false;
    }
    for (char character : bytes) {
      const auto flags = settings.c_iflag;
      character = (flags & ISTRIP) != 0 ? static_cast<char>(character & 0x7F) : character;
      if (character != '\r' || (flags & IGNCR) == 0) {
        inbox_.append(character == '\r' && (flags & ICRNL) != 0   ? "\n"
                      : character == '\n' && (flags & INLCR) != 0 ? "\r"
                                                                  : bytes_of(character));
      }
    }
    last_arrival_ = now;
    change();
    return true;
  }

  /// By VMIN and VTIME, as termios(3) says.
  long read(Transfer& transfer) override {
    const auto began = now;
    const Time patience = is_canonical() ? never : settings.c_cc[VTIME] * 100 * millisecond;
    const auto wanted = std::min(is_canonical() ? 1 : std::max(least(), 1UL), transfer.size());
    while (available() < wanted) {
      const auto until = is_canonical() ? never
                         : least() == 0 ? began + patience
                         : available() > 0 && patience > 0
                             ? std::max(began, last_arrival_) + patience
                             : never;
      if (until <= now) {
        spend();
        break;
      }
      if (const auto error = transfer.wait_for(this, until)) {
        if (available() == 0) {
          return error;
        }
        break;
      }
    }
    const auto size = transfer.scatter(0, {inbox_.bytes().data(), available()});
    inbox_.drop(size);
    change();
    return static_cast<long>(size);
  }

  long write(Transfer& transfer) override {
    const bool adds_returns = (settings.c_oflag & OPOST) != 0 && (settings.c_oflag & ONLCR) != 0;
    std::size_t done = 0;
    for (;;) {
      for (std::span<char> rest;
           unsent() < transmit_buffer_size && !(rest = transfer.piece_at(done)).empty(); ++done) {
        outbox_.append(adds_returns && rest[0] == '\n' ? "\r\n" : bytes_of(rest[0]));
      }
      transmit(transmit_piece);
      change();
      if (done == transfer.size()) {
        return static_cast<long>(done);
      }
      do {
        if (const auto error = transfer.wait_for(this, never)) {
          return done > 0 ? static_cast<long>(done) : error;
        }
      } while (!is_writable());
    }
  }

  long control(unsigned request, void* argument) override {
    const bool flushes = request == TCSETSF || request == TCSETSF2;
    if (request == TCSBRK || request == TCSETSW || request == TCSETSW2 || flushes) {
      while (unsent() > 0) {
        if (wait(this, outbox_.size() > 0 ? never : sent_by_) == Woken::by_signal) {
          return -EINTR;
        }
      }
    }
    if (flushes || (request == TCFLSH && to_register(argument) != TCOFLUSH)) {
      forget_input();
    }
    if (request == TCFLSH && to_register(argument) != TCIFLUSH) {
      outbox_.drop(outbox_.size());
    }
    const auto time_before = character_time_of(settings);
    const auto result = Terminal::control(request, argument);
    if (request == FIONREAD || request == TIOCOUTQ) {
      *static_cast<int*>(argument) = static_cast<int>(request == FIONREAD ? available() : unsent());
    }
    // One bit more or less may be a second stop bit, which does no harm.
    if (const auto time = character_time_of(settings);
        time != time_before && 8 * std::abs(time - port_.character_ns) > port_.character_ns) {
      report({.kind = message_wrong_baud, .value = baud_of(settings), .port = index_of(port_)});
    }
    change();
    return result;
  }

 private:
  [[nodiscard]] bool is_canonical() const { return (settings.c_lflag & ICANON) != 0; }
  [[nodiscard]] std::size_t least() const { return settings.c_cc[VMIN]; }

  [[nodiscard]] std::size_t available() const {
    return is_canonical() ? inbox_.bytes().find('\n') + 1 : inbox_.size();
  }

  [[nodiscard]] std::size_t unsent() const {
    return outbox_.size() + (left_until(sent_by_) + port_.character_ns - 1) / port_.character_ns;
  }

  /// Gives the bus the next piece, once the line has taken the last.
  void transmit(std::size_t most) {
    if (const auto size = std::min(outbox_.size(), most); size > 0 && now >= sent_by_) {
      sent_by_ = now + static_cast<Time>(size) * port_.character_ns;
      outbox_.drop(send_on(port_, 0, {outbox_.bytes().data(), size}) != send_no_room ? size : 0);
    }
    remind(*this, outbox_.size() > 0 ? sent_by_ : never);
  }

  const ChannelPort& port_;
  Time sent_by_ = 0;  ///< When the line has taken what the bus was given.
  Time last_arrival_ = 0;
  ByteQueue inbox_;
  ByteQueue outbox_;
};

/// Those that have been opened. They keep their settings, and finish sending, when they are closed.
std::array<SerialDevice*, channel_max_ports> serial_devices;

}  // namespace

File* console() {
  static constinit File* only = nullptr;
  if (only == nullptr && (only = create<Console>()) != nullptr) {
    only->hold();
  }
  return only;
}

File* serial_device(const ChannelPort& port) {
  auto*& device = serial_devices[index_of(port)];
  if (device == nullptr && (device = create<SerialDevice>(&port)) != nullptr) {
    device->hold();
  } else if (device != nullptr && device->is_closed()) {
    device->forget_input();
  }
  return device;
}

void drain_serial_devices() {
  for (auto* device : serial_devices) {
    if (device != nullptr) {
      device->drain();
    }
  }
}

bool receive_serial(const ChannelPort& port, std::string_view bytes) {
  auto* device = serial_devices[index_of(port)];
  return device == nullptr || device->is_closed() || device->receive(bytes);
}

}  // namespace orrery::hosted
