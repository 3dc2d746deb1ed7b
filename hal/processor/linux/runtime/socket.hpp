// UDP, TCP and CAN sockets never reach the kernel, whose network has timers and threads of its own.
#pragma once

#include "byte_queue.hpp"
#include "files.hpp"

namespace orrery::hosted {

/// The functions are those of the system calls. An address has been checked for its size.
class Socket : public File {
 public:
  static constexpr Kind own_kind = Kind::socket;

  Socket(int its_family, int its_type);

  virtual long bind(const sockaddr& address) = 0;
  virtual long connect(const sockaddr& /*address*/) { return -EOPNOTSUPP; }
  virtual long listen() { return -EOPNOTSUPP; }
  virtual long accept(const Transfer& /*transfer*/, int /*flags*/) { return -EOPNOTSUPP; }
  virtual long shut_down(int how);
  virtual long give_address(bool of_peer, void* room, socklen_t* size) const = 0;

  /// Whether or not it does anything, one that is a number is kept for option().
  virtual long set_option(int level, int name, std::string_view value);
  [[nodiscard]] int option(int level, int name) const;

  [[nodiscard]] bool is_readable() const override { return inbox.size() > 0 || has_input_ended; }
  [[nodiscard]] bool has_hung_up() const override { return has_input_ended; }

  /// The first that is open, oldest first, for which `holds` is true.
  template <class Own, class Holds>
  static Own* find(Holds holds) {
    for (auto* socket = first; socket != nullptr; socket = socket->next_) {
      if (socket->family == Own::own_family && socket->type == Own::own_type &&
          holds(*static_cast<Own*>(socket))) {
        return static_cast<Own*>(socket);
      }
    }
    return nullptr;
  }

  const int family;
  const int type;
  ByteQueue inbox;
  bool has_input_ended = false;

 protected:
  ~Socket() = default;
  void close() override;

 private:
  static inline constinit Socket* first = nullptr;
  Socket* next_ = nullptr;

  struct Option {
    int level;
    int name;
    int value;
  };
  std::array<Option, 24> options_{};
};

/// Its inbox holds whole messages, each with where it is from.
class MessageSocket : public Socket {
 public:
  using Socket::Socket;

  /// False if there is no room.
  bool deliver(std::string_view from, std::string_view bytes);

  long read(Transfer& transfer) final;
  long control(unsigned request, void* argument) final;

 protected:
  ~MessageSocket() = default;

 private:
  struct Header {
    Time date;
    std::uint32_t size;
    std::uint32_t from_size;
    std::array<char, 24> from;
  };

  [[nodiscard]] Header first_header() const;

  Time last_date_ = 0;
};

Socket* create_udp_socket();
Socket* create_tcp_socket();
Socket* create_can_socket();

}  // namespace orrery::hosted
