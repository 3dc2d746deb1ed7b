#include "orrery/peer/connection.hpp"

#include <cerrno>

#include <poll.h>
#include <sys/socket.h>

namespace orrery::peer {
namespace {

/// What each buffer has beyond one tick frame: enough for any other frame.
constexpr std::size_t spare_room = 4096;

bool is_worth_retrying() noexcept {
  return errno == EAGAIN || errno == EINTR;
}

}  // namespace

Connection::Connection(Descriptor stream, Descriptor datagrams, const Terms& ours,
                       Agreement agreement)
    : stream_(std::move(stream)),
      datagrams_(std::move(datagrams)),
      agreement_(std::move(agreement)),
      inbox_(theirs().max_tick_size() + spare_room),
      datagram_(datagrams_ ? inbox_.size() : 0),
      values_(theirs().signals.size()) {
  outbox_.reserve(ours.max_tick_size() + spare_room);
}

bool Connection::flush() noexcept {
  if (!outbox_.empty()) {
    const auto sent =
        send(stream_.get(), outbox_.data(), outbox_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
      outbox_.erase(0, sent);
    } else if (!is_worth_retrying()) {
      // Not yet a fault: the other end's goodbye may still be there to read, and tell why.
      outbox_.clear();
    }
  }
  return outbox_.empty();
}

void Connection::flush_as_datagram() noexcept {
  send(datagrams_.get(), outbox_.data(), outbox_.size(), MSG_DONTWAIT);
  outbox_.clear();
}

std::optional<Frame> Connection::next_frame() noexcept {
  while (fault_.empty()) {
    if (unread_.size() >= header_size) {
      const auto header = read_header(unread_);
      if (!header || header_size + header->length > inbox_.size()) {
        give_up("sent garbage or an oversized frame");
        break;
      }
      if (unread_.size() >= header_size + header->length) {
        const Frame frame{header->kind, unread_.substr(header_size, header->length)};
        unread_.remove_prefix(header_size + header->length);
        return frame;
      }
    }
    if (!receive_more()) {
      break;
    }
  }
  return std::nullopt;
}

bool Connection::receive_more() noexcept {
  const auto kept = unread_.size();
  std::char_traits<char>::move(inbox_.data(), unread_.data(), kept);
  const auto got = recv(stream_.get(), &inbox_[kept], inbox_.size() - kept, MSG_DONTWAIT);
  unread_ = {inbox_.data(), got > 0 ? kept + got : kept};
  if (got == 0 || (got < 0 && !is_worth_retrying())) {
    give_up(kept > 0 ? "was cut off in the middle of a frame" : "was cut off without a goodbye");
  }
  return got > 0;
}

std::optional<std::string_view> Connection::next_datagram() noexcept {
  const auto got =
      datagrams_ ? recv(datagrams_.get(), datagram_.data(), datagram_.size(), MSG_DONTWAIT) : -1;
  return got >= 0 ? std::optional(std::string_view(datagram_.data(), got)) : std::nullopt;
}

std::optional<TickStamp> Connection::read_tick(std::string_view payload) noexcept {
  PayloadReader reader(payload);
  const auto stamp = reader.stamp();
  for (std::size_t i = 0; i < values_.size(); ++i) {
    values_[i] = reader.value(theirs().signals[i].type);
  }
  return reader.fitted() ? std::optional(stamp) : std::nullopt;
}

void Connection::pick_values(std::vector<Value>& needed) const noexcept {
  for (std::size_t i = 0; i < needed.size(); ++i) {
    needed[i] = values_[agreement_.sources[i]];
  }
}

void Connection::linger(MonotonicTime deadline) noexcept {
  constexpr int glance_ms = 2;
  while (fault_.empty() && std::chrono::steady_clock::now() < deadline) {
    if (flush()) {
      shutdown(stream_.get(), SHUT_WR);
    }
    pollfd readable{.fd = stream_.get(), .events = POLLIN};
    poll(&readable, 1, glance_ms);
    unread_ = {};
    receive_more();
  }
}

}  // namespace orrery::peer
