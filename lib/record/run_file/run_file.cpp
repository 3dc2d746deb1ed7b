#include "orrery/run_file/run_file.hpp"

#include <array>
#include <map>
#include <mutex>
#include <vector>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "orrery/core/bytes.hpp"

namespace orrery {
namespace {

using namespace std::string_view_literals;

constexpr auto sqlite_magic = "SQLite format 3\0"sv;
constexpr std::size_t sqlite_header_size = 100;

using SharedDescriptor = std::shared_ptr<const Descriptor>;

/// The files that this process is writing. They are never opened a second time, since closing any
/// descriptor of a file drops the locks that SQLite holds on it.
class OwnFiles {
 public:
  /// Never destroyed: a thread that waits for a disk may outlive main().
  static OwnFiles& all() {
    static auto* const files = new OwnFiles;
    return *files;
  }

  void add(const SharedDescriptor& file) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(files_, [](const auto& entry) { return entry.second.expired(); });
    if (struct stat status{}; fstat(file->get(), &status) == 0) {
      files_[{status.st_dev, status.st_ino}] = file;
    }
  }

  /// Null if it is not one of them.
  SharedDescriptor find(const std::filesystem::path& file) {
    struct stat status {};
    if (stat(file.c_str(), &status) != 0) {
      return nullptr;
    }
    const std::scoped_lock lock(mutex_);
    const auto found = files_.find({status.st_dev, status.st_ino});
    return found != files_.end() ? found->second.lock() : nullptr;
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<dev_t, ino_t>, std::weak_ptr<const Descriptor>> files_;
};

/// Does not wait for a pipe's writer.
Result<SharedDescriptor> open_regular(const std::filesystem::path& file) {
  if (auto own = OwnFiles::all().find(file)) {
    return own;
  }
  Descriptor descriptor(::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!descriptor || fstat(descriptor.get(), &status) != 0) {
    return failure("cannot be read: " + errno_text());
  }
  if (!S_ISREG(status.st_mode)) {
    return failure(S_ISDIR(status.st_mode) ? "is a folder" : "is not a regular file");
  }
  return std::make_shared<const Descriptor>(std::move(descriptor));
}

/// Just past SQLite's own locks, on the page that it keeps free of data for their sake: some file
/// systems let nobody else read what is locked.
struct flock writers_lock() {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 0x4000'0000 + 512, .l_len = 1};
}

std::string spell_hash(XXH128_hash_t hash) {
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace

std::string_view name_of(FileKind kind) {
  return kind == FileKind::run ? "run file" : "checkpoint";
}

Result<FileHeader> read_file_header(const std::filesystem::path& file) {
  const auto descriptor = open_regular(file);
  if (!descriptor) {
    return failure(descriptor.error());
  }
  std::array<char, sqlite_header_size> bytes{};
  const auto size = pread((*descriptor)->get(), bytes.data(), bytes.size(), 0);
  if (size <= 0) {
    return failure(size == 0 ? "is empty" : "cannot be read: " + errno_text());
  }
  const std::string_view header(bytes.data(), size);
  if (!sqlite_magic.starts_with(header.substr(0, sqlite_magic.size()))) {
    return failure("is not a run file or a checkpoint: it is not an SQLite database");
  }
  if (header.size() < sqlite_header_size) {
    return failure(fmt::format("is cut short: it has only {} bytes; copy it again", size));
  }
  // Section 1.3 of SQLite's "Database File Format".
  const auto field = [&](std::size_t offset) {
    return load<std::uint32_t, std::endian::big>(header, offset);
  };
  if (const FileKind kind{field(68)}; kind == FileKind::run || kind == FileKind::checkpoint) {
    const std::uint64_t page = load<std::uint16_t, std::endian::big>(header, 16);
    return FileHeader{kind, field(60), (page == 1 ? 65'536 : page) * field(28)};
  }
  return failure("is not a run file or a checkpoint: it is another program's SQLite database");
}

std::shared_ptr<const Descriptor> mark_as_being_written(Descriptor file) {
  auto lock = writers_lock();
  fcntl(file.get(), F_OFD_SETLK, &lock);
  auto shared = std::make_shared<const Descriptor>(std::move(file));
  OwnFiles::all().add(shared);
  return shared;
}

bool is_being_written(const std::filesystem::path& file) {
  if (OwnFiles::all().find(file)) {
    return true;
  }
  const auto descriptor = open_regular(file);
  auto lock = writers_lock();
  return descriptor && fcntl((*descriptor)->get(), F_OFD_GETLK, &lock) == 0 &&
         lock.l_type != F_UNLCK;
}

std::string hash_of_bytes(std::string_view bytes) {
  return spell_hash(XXH3_128bits(bytes.data(), bytes.size()));
}

Result<std::string> hash_of_file(const std::filesystem::path& file) {
  const auto descriptor = open_regular(file);
  if (!descriptor) {
    return failure(descriptor.error());
  }
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(),
                                                                       XXH3_freeState);
  XXH3_128bits_reset(state.get());
  std::vector<char> buffer(64 * 1024);
  for (ssize_t done = 0, size = 1; size > 0; done += size) {
    size = pread((*descriptor)->get(), buffer.data(), buffer.size(), done);
    if (size < 0) {
      return failure("cannot be read: " + errno_text());
    }
    XXH3_128bits_update(state.get(), buffer.data(), size);
  }
  return spell_hash(XXH3_128bits_digest(state.get()));
}

std::string hash_of_ingredient(const std::filesystem::path& path) {
  std::error_code error;
  if (!is_directory(path, error)) {
    return hash_of_file(path).value_or("");
  }
  std::map<std::string, std::string> hashes;
  for (std::filesystem::recursive_directory_iterator entry(path, error), end;
       !error && entry != end; entry.increment(error)) {
    if (const auto hash = hash_of_file(entry->path())) {
      hashes[entry->path().lexically_relative(path).string()] = *hash;
    }
  }
  std::string list;
  for (const auto& [name, hash] : hashes) {
    list += fmt::format("{}  {}\n", hash, name);
  }
  return error ? "" : hash_of_bytes(list);
}

void declare_incomplete(std::string& result, std::string& reason) {
  if (result != incomplete_result) {
    const auto ending = reason.starts_with(result) ? reason
                        : reason.empty()           ? result
                                                   : result + ": " + reason;
    reason = fmt::format("the file lacks the last part of the run, which could not be written ({})",
                         ending);
    result = incomplete_result;
  }
}

}  // namespace orrery
