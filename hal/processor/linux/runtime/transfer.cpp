// The calls that read and write, for the runtime's files and for the kernel's.

#include "transfer.hpp"

#include <fcntl.h>

#include "calls.hpp"
#include "clocks.hpp"
#include "files.hpp"
#include "signals.hpp"

namespace orrery::hosted {
namespace {

/// Makes a call that does not wait. No other thread runs meanwhile, so none sees the flag.
template <class Call>
long without_waiting(int descriptor, Call call) {
  const auto flags = kernel(SYS_fcntl, descriptor, F_GETFL);
  kernel(SYS_fcntl, descriptor, F_SETFL, flags | O_NONBLOCK);
  const long result = call();
  kernel(SYS_fcntl, descriptor, F_SETFL, flags);
  return result;
}

template <class Call>
long when_ready(const Transfer& transfer, Way way, Call call) {
  for (;;) {
    if (const auto result = without_waiting(transfer.descriptor, call); result != -EAGAIN) {
      wake_pollers();
      return result;
    }
    pollfd wanted{transfer.descriptor, way == Way::in ? short{POLLIN} : short{POLLOUT}};
    running->polled = {&wanted, 1};
    const auto error = transfer.wait_for(&running->polled, never);
    running->polled = {};
    if (error != 0) {
      return error;
    }
  }
}

/// A write that may wait is not done until all is written, and neither is a read with MSG_WAITALL.
long transfer_by_kernel(const Transfer& transfer, Way way) {
  auto done = when_ready(transfer, way, forward);
  const bool wants_all = way == Way::out || (transfer.flags & MSG_WAITALL) != 0;
  for (auto more = done;
       more > 0 && wants_all && done < static_cast<long>(transfer.size()) && transfer.may_wait();) {
    const auto rest = transfer.piece_at(done);
    more = when_ready(transfer, way, [&] {
      return kernel(way == Way::in ? SYS_read : SYS_write, transfer.descriptor, rest.data(),
                    rest.size());
    });
    done += std::max(more, 0L);
  }
  return done;
}

template <Way way>
long transfer_message(int descriptor, msghdr* message, int flags) {
  Transfer transfer{descriptor, *message, flags, deadline_for(descriptor, way)};
  auto* file = file_of(descriptor);
  if (file == nullptr && way == Way::out &&
      leads_to_host(message->msg_name, message->msg_namelen)) {
    return -EACCES;
  }
  if (file == nullptr) {
    const auto size = transfer_by_kernel(transfer, way);
    if (size > 0 && slot_of(descriptor)->gives_signals) {
      note_read_signals(
          transfer.piece_at(0).first(std::min<std::size_t>(size, transfer.piece_at(0).size())));
    }
    return size;
  }
  if (slot_of(descriptor)->access == (way == Way::in ? O_WRONLY : O_RDONLY)) {
    return -EBADF;
  }
  const FileInUse in_use(*file);
  return way == Way::in ? file->read(transfer) : file->write(transfer);
}

template <Way way>
long transfer_pieces(int descriptor, iovec* pieces, std::size_t count) {
  msghdr message{.msg_iov = pieces, .msg_iovlen = count};
  return transfer_message<way>(descriptor, &message, 0);
}

template <Way way>
long transfer_bytes(int descriptor, void* bytes, std::size_t size) {
  iovec piece{bytes, size};
  return transfer_pieces<way>(descriptor, &piece, 1);
}

long send_to(int descriptor, void* bytes, std::size_t size, int flags, void* address,
             socklen_t address_size) {
  iovec piece{bytes, size};
  msghdr message{address, address_size, &piece, 1};
  return transfer_message<Way::out>(descriptor, &message, flags);
}

long receive_from(int descriptor, void* bytes, std::size_t size, int flags, void* address,
                  socklen_t* address_size) {
  iovec piece{bytes, size};
  msghdr message{address, address != nullptr ? *address_size : 0, &piece, 1};
  const auto result = transfer_message<Way::in>(descriptor, &message, flags);
  if (address != nullptr && file_of(descriptor) != nullptr) {
    *address_size = message.msg_namelen;
  }
  return result;
}

template <Way way>
long transfer_messages(int descriptor, mmsghdr* messages, unsigned count, int flags) {
  if (file_of(descriptor) == nullptr) {
    for (const auto& [message, size] : std::span(messages, way == Way::out ? count : 0)) {
      if (leads_to_host(message.msg_name, message.msg_namelen)) {
        return -EACCES;
      }
    }
    return when_ready({descriptor, messages->msg_hdr, flags, deadline_for(descriptor, way)}, way,
                      forward);
  }
  for (unsigned done = 0; done < count; ++done) {
    const auto size = transfer_message<way>(descriptor, &messages[done].msg_hdr, flags);
    if (size < 0) {
      return done > 0 ? done : size;
    }
    messages[done].msg_len = static_cast<unsigned>(size);
    flags |= (flags & MSG_WAITFORONE) != 0 ? MSG_DONTWAIT : 0;
  }
  return count;
}

}  // namespace

Time deadline_for(int descriptor, Way way) {
  const auto* slot = slot_of(descriptor);
  const auto timeout = slot == nullptr  ? 0
                       : way == Way::in ? slot->read_timeout
                                        : slot->write_timeout;
  return timeout > 0 ? now + timeout : never;
}

long connect_by_kernel(int descriptor) {
  msghdr nothing{};
  return when_ready({descriptor, nothing, 0, deadline_for(descriptor, Way::in)}, Way::in, forward);
}

std::size_t Transfer::size() const {
  std::size_t total = 0;
  for (const auto& piece : pieces()) {
    total += piece.iov_len;
  }
  return total;
}

bool Transfer::may_wait() const {
  return (flags & MSG_DONTWAIT) == 0 && is_blocking(descriptor);
}

std::span<char> Transfer::piece_at(std::size_t offset) const {
  for (const auto& piece : pieces()) {
    if (offset < piece.iov_len) {
      return {static_cast<char*>(piece.iov_base) + offset, piece.iov_len - offset};
    }
    offset -= piece.iov_len;
  }
  return {};
}

std::size_t Transfer::scatter(std::size_t offset, std::string_view bytes) const {
  std::size_t done = 0;
  for (std::span<char> piece; done < bytes.size() && !(piece = piece_at(offset + done)).empty();) {
    const auto size = std::min(piece.size(), bytes.size() - done);
    std::copy_n(&bytes[done], size, piece.data());
    done += size;
  }
  return done;
}

std::string_view Transfer::gather(std::size_t offset, std::span<char> room) const {
  std::size_t done = 0;
  for (std::span<char> piece; done < room.size() && !(piece = piece_at(offset + done)).empty();) {
    const auto size = std::min(piece.size(), room.size() - done);
    std::copy_n(piece.data(), size, &room[done]);
    done += size;
  }
  return {room.data(), done};
}

long Transfer::wait_for(const void* awaited, Time until) const {
  if (!may_wait() || deadline <= now) {
    spend();
    return -EAGAIN;
  }
  const auto woken = wait(awaited, std::min(until, deadline));
  return woken != Woken::by_signal ? 0 : deadline == never ? restart : -EINTR;
}

void give(std::string_view bytes, void* room, socklen_t* size) {
  if (room != nullptr) {
    std::copy_n(bytes.data(), std::min<std::size_t>(bytes.size(), *size), static_cast<char*>(room));
    *size = static_cast<socklen_t>(bytes.size());
  }
}

void serve_transfers() {
  serve(SYS_read, transfer_bytes<Way::in>);
  serve(SYS_write, transfer_bytes<Way::out>);
  serve(SYS_readv, transfer_pieces<Way::in>);
  serve(SYS_writev, transfer_pieces<Way::out>);
  serve(SYS_recvfrom, receive_from);
  serve(SYS_sendto, send_to);
  serve(SYS_recvmsg, transfer_message<Way::in>);
  serve(SYS_sendmsg, transfer_message<Way::out>);
  serve(SYS_recvmmsg, transfer_messages<Way::in>);
  serve(SYS_sendmmsg, transfer_messages<Way::out>);
}

}  // namespace orrery::hosted
