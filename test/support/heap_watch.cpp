#include "support/heap_watch.hpp"

#include <atomic>
#include <cerrno>
#include <cstddef>

namespace {

thread_local bool is_watched = false;
std::atomic<std::int64_t> calls = 0;

void count() noexcept {
  if (is_watched) {
    ++calls;
  }
}

}  // namespace

#ifdef ORRERY_SANITIZED

// A sanitizer has replaced the allocator already, and offers hooks.
int install_hooks(void (*on_malloc)(const void*, std::size_t),
                  void (*on_free)(const void*)) asm("__sanitizer_install_malloc_and_free_hooks");

const int hooks =
    install_hooks([](const void*, std::size_t) { count(); }, [](const void*) { count(); });

#else

// These replace glibc's functions in the whole process, operator new and the models included.
extern "C" {

void* libc_malloc(std::size_t size) asm("__libc_malloc");
void* libc_calloc(std::size_t nmemb, std::size_t size) asm("__libc_calloc");
void* libc_realloc(void* ptr, std::size_t size) asm("__libc_realloc");
void* libc_memalign(std::size_t alignment, std::size_t size) asm("__libc_memalign");
void libc_free(void* ptr) asm("__libc_free");

void* malloc(std::size_t size) noexcept {
  count();
  return libc_malloc(size);
}

void* calloc(std::size_t nmemb, std::size_t size) noexcept {
  count();
  return libc_calloc(nmemb, size);
}

void* realloc(void* ptr, std::size_t size) noexcept {
  count();
  return libc_realloc(ptr, size);
}

void* memalign(std::size_t alignment, std::size_t size) noexcept {
  count();
  return libc_memalign(alignment, size);
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return memalign(alignment, size);
}

int posix_memalign(void** memptr, std::size_t alignment, std::size_t size) noexcept {
  *memptr = memalign(alignment, size);
  return *memptr != nullptr ? 0 : ENOMEM;
}

void free(void* ptr) noexcept {
  count();
  libc_free(ptr);
}
}

#endif

namespace orrery {

void watch_heap_on_this_thread() {
  is_watched = true;
}

std::int64_t watched_heap_calls() {
  return calls;
}

}  // namespace orrery
