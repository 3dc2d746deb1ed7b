#include "orrery/maths/maths.hpp"

#include <bit>
#include <cerrno>
#include <cmath>
#include <memory>
#include <new>

#include <dlfcn.h>
#include <pthread.h>

#include "orrery/core/random.hpp"
#include "orrery/maths/libm_names.hpp"
#include "orrery/maths/portable_functions.hpp"

namespace orrery {
namespace {

std::uint64_t take_fingerprint(Maths maths) {
  // glibc's code for FMA changes about one result in a thousand.
  constexpr int rounds = 1024;
  const auto before = ThreadMaths::get();
  ThreadMaths::set(maths);
  RandomStream arguments;
  RandomStream hash;
  const auto add = [&](double result) {
    hash.stir(std::isnan(result) ? 0 : std::bit_cast<std::uint64_t>(result));
  };
  for (int round = 0; round < rounds; ++round) {
    const double x = std::ldexp(arguments.uniform(), round % 8 - 2);
    const double y = 8 * arguments.uniform() - 4;
#define X(name) add(::name(x));
    ORRERY_UNARY_MATHS(X)
#undef X
#define X(name) add(::name(x, y));
    ORRERY_BINARY_MATHS(X)
#undef X
    int sign = 0;
    add(lgamma_r(x, &sign));
  }
  ThreadMaths::set(before);
  return hash.next();
}

struct ThreadStart {
  void* (*function)(void*);
  void* argument;
};

void* start_with_host_maths(void* owned) {
  const auto start = *std::unique_ptr<ThreadStart>(static_cast<ThreadStart*>(owned));
  ThreadMaths::set(Maths::host);
  return start.function(start.argument);
}

}  // namespace

void ThreadMaths::change(Maths maths) noexcept {
  find_host_maths();
  chosen = maths;
}

std::uint64_t fingerprint_of(Maths maths) {
  if (maths == Maths::host) {
    static const auto of_host = take_fingerprint(Maths::host);
    return of_host;
  }
  static const auto of_portable = take_fingerprint(Maths::portable);
  return of_portable;
}

}  // namespace orrery

/// A sanitizer has to see each new thread, and the function below hides its pthread_create().
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the name is theirs.
extern "C" [[gnu::weak]] decltype(pthread_create) __interceptor_pthread_create;

/// Hands the maths down to a new thread, such as a model's own or those of its OpenMP loops.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                              void* (*function)(void*), void* argument) noexcept {
  using namespace orrery;
  static const auto create =
      __interceptor_pthread_create != nullptr
          ? __interceptor_pthread_create
          : reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  if (ThreadMaths::get() == Maths::portable) {
    return create(thread, attributes, function, argument);
  }
  auto* start = new (std::nothrow) ThreadStart{function, argument};
  const int error =
      start != nullptr ? create(thread, attributes, start_with_host_maths, start) : EAGAIN;
  if (error != 0) {
    delete start;
  }
  return error;
}
