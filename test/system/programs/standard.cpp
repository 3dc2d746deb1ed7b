// C++'s own threads, waits and random numbers.

#include <atomic>
#include <chrono>
#include <cstdio>
#include <future>
#include <random>
#include <thread>

using namespace std::chrono_literals;

namespace {

const auto began = std::chrono::steady_clock::now();

void say(const char* text) {
  std::printf("%ld %s\n", (std::chrono::steady_clock::now() - began) / 10ms, text);
}

void use_slow_static() {
  static const bool is_made = (std::this_thread::sleep_for(100ms), true);
  say(is_made ? "static" : "too early");
}

}  // namespace

int main() {
  std::atomic<bool> is_done = false;
  auto work = std::async(std::launch::async, [&] {
    use_slow_static();
    std::this_thread::sleep_for(200ms);
    is_done = true;
    is_done.notify_one();
    throw 1;
  });
  use_slow_static();
  say(work.wait_for(100ms) == std::future_status::timeout ? "timeout" : "ready");
  is_done.wait(false);
  try {
    work.get();
  } catch (int) {
    say("caught");
  }
  std::printf("%u\n", std::random_device()());
}
