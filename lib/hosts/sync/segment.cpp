#include "orrery/sync/segment.hpp"

#include <cerrno>
#include <filesystem>
#include <thread>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "orrery/sync/refusals.hpp"

namespace orrery::shm {
namespace {

using namespace std::chrono_literals;

/// Where Linux shows POSIX shared memory.
constexpr std::string_view folder = "/dev/shm";
constexpr std::string_view prefix = "/orrery-";
constexpr mode_t owner_only = S_IRUSR | S_IWUSR;

/// Another process may hold a name for a moment, to clear it up or to make it.
constexpr int most_attempts = 200;
constexpr Duration between_attempts = 5ms;

std::string name_of(const std::string& session) {
  return std::string(prefix) + session;
}

tl::unexpected<Error> cannot(std::string_view verb, const std::string& name) {
  return failure(fmt::format("cannot {} {}{}: {}", verb, folder, name, errno_text()), Blame::host);
}

tl::unexpected<Error> foreign(const std::string& name) {
  return failure(fmt::format("{}{} is not this user's to use; run the master and its workers as "
                             "one user, or set another bench.session",
                             folder, name),
                 Blame::host);
}

struct flock byte_of(Lock lock) {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(lock), .l_len = 1};
}

struct stat status_of(const Descriptor& file) {
  struct stat status {};
  fstat(file.get(), &status);
  return status;
}

}  // namespace

Result<std::unique_ptr<Segment>> Segment::create(const std::string& session,
                                                 std::size_t seat_count) {
  const auto name = name_of(session);
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    // Never reused: a dead master's participants may still be writing to the old one.
    if (Descriptor file{shm_open(name.c_str(), O_RDWR | O_CREAT | O_EXCL, owner_only)}) {
      auto fresh = std::make_unique<Segment>(name, std::move(file));
      if (fresh->claim_name() && fresh->try_lock(Lock::master)) {
        return fresh->allocate(segment_size(seat_count)).map([&] { return std::move(fresh); });
      }
      continue;
    }
    if (errno != EEXIST) {
      return cannot("create", name);
    }
    const auto old = open(name);
    if (!old) {
      return failure(old.error());
    }
    if (*old && (*old)->is_held_by_another(Lock::master)) {
      return sync::second_master(session);
    }
    if (*old && !(*old)->claim_name()) {
      std::this_thread::sleep_for(between_attempts);
    }
  }
  return failure(
      fmt::format("another process keeps hold of {}{}; set another bench.session", folder, name),
      Blame::host);
}

Result<std::unique_ptr<Segment>> Segment::attach(const std::string& session) {
  auto opened = open(name_of(session));
  if (!opened || !*opened) {
    return opened;
  }
  auto& segment = **opened;
  const auto version = segment.version();
  if (!version || !segment.is_held_by_another(Lock::master)) {
    return nullptr;
  }
  if (*version != layout_version) {
    return sync::other_version(*version, layout_version);
  }
  if (segment.size() < sizeof(Header)) {
    return nullptr;
  }
  if (const auto mapped = segment.map(); !mapped) {
    return failure(mapped.error());
  }
  const auto& header = segment.header();
  if (!header.is_open.load(std::memory_order_acquire) ||
      header.seat_count != segment.seats().size()) {
    return nullptr;
  }
  return opened;
}

void Segment::sweep() {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    const auto name = "/" + entry->path().filename().string();
    if (!name.starts_with(prefix)) {
      continue;
    }
    // Without a label it may be any file of the user's that happens to have such a name.
    if (const auto segment = open(name); segment && *segment && (*segment)->version()) {
      (*segment)->claim_name();
    }
  }
}

Segment::Segment(std::string name, Descriptor file)
    : name_(std::move(name)), file_(std::move(file)) {}

Segment::~Segment() {
  unlink();
  if (!memory_.empty()) {
    munmap(memory_.data(), memory_.size());
  }
}

std::span<Seat> Segment::seats() const {
  const auto rest = memory_.subspan(sizeof(Header));
  return {reinterpret_cast<Seat*>(rest.data()), rest.size() / sizeof(Seat)};
}

// These locks belong to the open file and not to the process, so they also keep apart two sides
// in one process, and closing another descriptor of the segment does not drop them.
bool Segment::try_lock(Lock lock) const noexcept {
  auto byte = byte_of(lock);
  return fcntl(file_.get(), F_OFD_SETLK, &byte) == 0;
}

bool Segment::is_held_by_another(Lock lock) const noexcept {
  auto byte = byte_of(lock);
  return fcntl(file_.get(), F_OFD_GETLK, &byte) == 0 && byte.l_type != F_UNLCK;
}

void Segment::unlink() noexcept {
  if (std::exchange(owns_name_, false) && has_its_name()) {
    shm_unlink(name_.c_str());
  }
}

Result<std::unique_ptr<Segment>> Segment::open(const std::string& name) {
  Descriptor file(shm_open(name.c_str(), O_RDWR, 0));
  if (!file && errno == ENOENT) {
    return nullptr;
  }
  if (!file && errno != EACCES) {
    return cannot("open", name);
  }
  if (!file || status_of(file).st_uid != geteuid()) {
    return foreign(name);
  }
  return std::make_unique<Segment>(name, std::move(file));
}

bool Segment::claim_name() {
  owns_name_ = try_lock(Lock::name) && has_its_name();
  return owns_name_;
}

bool Segment::has_its_name() const noexcept {
  const Descriptor named(shm_open(name_.c_str(), O_RDONLY | O_NONBLOCK, 0));
  return named && status_of(named).st_ino == status_of(file_).st_ino;
}

std::optional<std::uint32_t> Segment::version() const {
  Label label;
  if (pread(file_.get(), &label, sizeof label, 0) != sizeof label || label.magic != Label{}.magic) {
    return std::nullopt;
  }
  return label.version;
}

std::size_t Segment::size() const {
  return status_of(file_).st_size;
}

Result<> Segment::allocate(std::size_t size) {
  const Label label;
  // The umask may have taken away the owner's own rights.
  if (fchmod(file_.get(), owner_only) != 0 ||
      pwrite(file_.get(), &label, sizeof label, 0) != sizeof label) {
    return cannot("write", name_);
  }
  // A page that was only promised would be a SIGBUS in mid-run, once the folder is full.
  do {
    errno = posix_fallocate(file_.get(), 0, static_cast<off_t>(size));
  } while (errno == EINTR);
  if (errno != 0) {
    return failure(fmt::format("cannot allocate {} KiB for {}{}: {}; make room there", size / 1024,
                               folder, name_, errno_text()),
                   Blame::host);
  }
  return map();
}

Result<> Segment::map() {
  const auto length = size();
  void* const address =
      mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file_.get(), 0);
  if (address == MAP_FAILED) {
    return cannot("map", name_);
  }
  memory_ = {static_cast<std::byte*>(address), length};
  return {};
}

}  // namespace orrery::shm
