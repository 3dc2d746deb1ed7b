#include "daemon/cli/output_file.hpp"

#include <cerrno>
#include <cstdio>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "orrery/core/text.hpp"
#include "orrery/rpc/rpc_error.hpp"

namespace orrery {
namespace {

RpcError exists_already(const std::string& title) {
  return {RpcCode::invalid_params, title + " exists; choose another name, or add --overwrite"};
}

/// Sets errno to fail.
bool rename_unless_taken(const char* from, const char* to) {
  if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) {
    return true;
  }
  if (errno != EINVAL) {
    return false;
  }
  // NFS, for one, cannot look and rename in one step.
  const bool is_taken = access(to, F_OK) == 0;
  errno = EEXIST;
  return !is_taken && std::rename(from, to) == 0;
}

}  // namespace

OutputFile::OutputFile(const std::filesystem::path& path, bool may_overwrite,
                       const std::filesystem::path& input, const Output& output)
    : output_(output), title_(printable(path.string())), may_overwrite_(may_overwrite) {
  namespace fs = std::filesystem;
  if (path == "-" || path == "/dev/stdout") {
    if (output.as_json()) {
      throw RpcError{RpcCode::invalid_params, "--json needs standard output; name a file instead"};
    }
    title_ = "standard output";
    return;
  }
  std::error_code unknown;
  const auto status = fs::status(path, unknown);
  if (!path.has_filename() || fs::is_directory(status)) {
    throw RpcError{RpcCode::invalid_params, quoted(path.string()) + " is not the name of a file"};
  }
  if (fs::equivalent(path, input, unknown)) {
    throw RpcError{RpcCode::invalid_params,
                   title_ + " is the run file itself; choose another name"};
  }
  if (fs::is_fifo(status) || fs::is_character_file(status)) {
    path_ = path;
    file_ = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else if (fs::exists(fs::symlink_status(path, unknown)) && !may_overwrite) {
    throw exists_already(title_);
  } else if (fs::is_other(status)) {
    throw RpcError{RpcCode::invalid_params, title_ + " is not a file that can be replaced"};
  } else {
    path_ = fs::weakly_canonical(fs::absolute(path, unknown), unknown);
    path_ = unknown ? path : path_;
    static int drafts = 0;
    draft_ = path_.parent_path() / fmt::format("orrery-{}-{}.partial", getpid(), ++drafts);
    file_ = Descriptor(open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  }
  if (!file_) {
    throw rpc_error(cannot_write(Blame::input));
  }
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) {
    unlink(draft_.c_str());
  }
}

Result<> OutputFile::write(std::string_view bytes) const {
  const bool is_written = file_ ? file_.write_all(bytes) : output_.print(std::string(bytes));
  return is_written ? Result<>() : failure(cannot_write(Blame::host));
}

void OutputFile::finish() {
  if (draft_.empty()) {
    return;
  }
  // Some file systems tell of a full disk only when a descriptor is closed.
  if (close(dup(file_.get())) != 0 ||
      !(may_overwrite_ ? std::rename(draft_.c_str(), path_.c_str()) == 0
                       : rename_unless_taken(draft_.c_str(), path_.c_str()))) {
    throw errno == EEXIST ? exists_already(title_) : rpc_error(cannot_write(Blame::host));
  }
  draft_.clear();
}

Error OutputFile::cannot_write(Blame blame) const {
  const auto cause = errno_text();
  return {fmt::format("cannot write {}: {}", title_, cause), blame};
}

}  // namespace orrery
