#include "orrery/inputs/input_store.hpp"

#include <cstdlib>

#include <fcntl.h>
#include <unistd.h>

#include "orrery/core/bytes.hpp"
#include "orrery/inputs/input_record.hpp"

namespace orrery {
namespace {

constexpr std::size_t most_inputs_in_memory = std::size_t{1} << 20U;
constexpr std::size_t stored_header_size = 6 * sizeof(std::int64_t);

Descriptor open_unnamed_file() {
  std::error_code unusable;
  const auto folder = std::filesystem::temp_directory_path(unusable);
  auto path = ((unusable ? "/tmp" : folder) / "orrery-inputs-XXXXXX").string();
  Descriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (file) {
    unlink(path.c_str());
  }
  return file;
}

}  // namespace

Result<> InputStore::add(const Block& block) {
  for (const std::int64_t field :
       {block.first_tick, block.last_tick, block.first_time.time_since_epoch().count(),
        block.last_time.time_since_epoch().count(), block.count, std::ssize(block.data)}) {
    append_number(recent_, field);
  }
  recent_ += block.data;
  return recent_.size() > most_inputs_in_memory ? spill() : Result<>();
}

Result<> InputStore::spill() {
  if (!file_ || !*file_) {
    file_ = std::make_shared<Descriptor>(open_unnamed_file());
  }
  if (!*file_ || lseek(file_->get(), static_cast<off_t>(spilt_), SEEK_SET) < 0 ||
      !file_->write_all(recent_)) {
    return failure(errno_text(), Blame::host);
  }
  spilt_ += recent_.size();
  recent_.clear();
  return {};
}

Result<> InputStore::each(const std::function<Result<>(Block)>& visit) const {
  for (std::uint64_t offset = 0; offset < spilt_ + recent_.size();) {
    const auto header = read(offset, stored_header_size);
    if (!header) {
      return failure(header.error());
    }
    ByteReader<> fields(*header);
    const auto next = [&] { return fields.take<std::int64_t>(); };
    Block block{std::string(input_stream), next(), next(),           SimTime(Duration(next())),
                SimTime(Duration(next())), next(), /*is_vital=*/true};
    const auto size = static_cast<std::size_t>(next());
    auto visited = read(offset + stored_header_size, size).and_then([&](std::string data) {
      block.data = std::move(data);
      return visit(std::move(block));
    });
    if (!visited) {
      return visited;
    }
    offset += stored_header_size + size;
  }
  return {};
}

/// A block is in the file or in memory, never in both.
Result<std::string> InputStore::read(std::uint64_t offset, std::size_t size) const {
  if (offset >= spilt_) {
    return recent_.substr(offset - spilt_, size);
  }
  std::string bytes(size, '\0');
  if (pread(file_->get(), bytes.data(), size, static_cast<off_t>(offset)) != std::ssize(bytes)) {
    return failure("the run's inputs cannot be read back: " + errno_text(), Blame::host);
  }
  return bytes;
}

}  // namespace orrery
