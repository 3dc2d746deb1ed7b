#include "orrery/rpc/event_loop.hpp"

#include <csignal>

#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>
#include <sys/eventfd.h>

namespace orrery {

using namespace std::chrono_literals;

struct EventLoop::Parts {
  void await_timer() {
    timer.expires_after(10ms);
    timer.async_wait([this](std::error_code /*error*/) {
      await_timer();
      on_poll(std::chrono::steady_clock::now());
    });
  }

  void await_doorbell() {
    doorbell.async_read_some(asio::buffer(&rings, sizeof rings), [this](auto&&... /*outcome*/) {
      on_poll(std::chrono::steady_clock::now());
      await_doorbell();
    });
  }

  void await_signal() {
    signals.async_wait([this](std::error_code /*error*/, int signal) {
      await_signal();
      on_signal(std::string("SIG") + sigabbrev_np(signal));
    });
  }

  asio::io_context context{1};
  asio::steady_timer timer{context};
  int doorbell_number = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  asio::posix::stream_descriptor doorbell{context, doorbell_number};
  eventfd_t rings = 0;
  asio::signal_set signals{context, SIGTERM, SIGINT};
  std::function<void(MonotonicTime)> on_poll;
  std::function<void(std::string_view)> on_signal;
};

EventLoop::EventLoop() : parts_(std::make_unique<Parts>()) {
  // One that is ignored, as HUP is under nohup, stays so.
  for (const int signal : {SIGHUP, SIGTSTP}) {
    if (std::signal(signal, SIG_IGN) != SIG_IGN) {
      parts_->signals.add(signal);
    }
  }
  std::signal(SIGPIPE, SIG_IGN);
}

EventLoop::~EventLoop() = default;

void EventLoop::run(std::function<void(MonotonicTime)> on_poll,
                    std::function<void(std::string_view)> on_signal) {
  parts_->on_poll = std::move(on_poll);
  parts_->on_signal = std::move(on_signal);
  parts_->await_timer();
  parts_->await_doorbell();
  parts_->await_signal();
  parts_->context.run();
}

void EventLoop::stop() {
  parts_->context.stop();
}

void EventLoop::wake() noexcept {
  eventfd_write(parts_->doorbell_number, 1);
}

asio::io_context& EventLoop::context() {
  return parts_->context;
}

}  // namespace orrery
