#include "orrery/checkpoint/checkpoint.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "orrery/core/bytes.hpp"
#include "orrery/core/text.hpp"
#include "orrery/run_file/compression.hpp"
#include "orrery/run_file/run_writer.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery {
namespace {

constexpr const char* manifest_stream = "checkpoint";
constexpr const char* state_stream = "checkpoint/state";

/// Lists the manifest's fields once, for writing and for reading. More may follow these in a later
/// release.
template <class Codec, class Whole>
void code_manifest(Codec& codec, Whole& checkpoint) {
  auto& state = checkpoint.state;
  codec(state.progress.time, state.progress.ticks, state.progress.digest, checkpoint.inputs,
        state.numbering);
  codec.list(state.parts,
             [&](auto& part) { codec(part.name, part.version, part.obstacle, part.size); });
  codec.list(checkpoint.terms, [&](auto& term) { codec(term.section, term.subject, term.value); });
  codec.list(checkpoint.ingredients, [&](auto& file) { codec(file.key, file.hash); });
  codec.list(checkpoint.agendas, [&](auto& agenda) {
    codec(agenda.from, agenda.first_input);
    codec.list(agenda.commands, [&](auto& item) { codec(item.at, item.name, item.value); });
    codec.list(agenda.faults, [&](auto& item) {
      codec(item.from, item.until, item.target, item.kind, item.line, item.value);
    });
  });
  codec.list(checkpoint.warnings,
             [&](auto& item) { codec(item.kind, item.name, item.count, item.message); });
}

struct ManifestWriter {
  std::string bytes;

  void operator()(const auto&... fields) { (put(fields), ...); }

  void list(const auto& items, const auto& code_item) {
    put(items.size());
    std::for_each(items.begin(), items.end(), code_item);
  }

  void put(const std::string& text) { append_text(bytes, text); }
  void put(SimTime time) { put(time.time_since_epoch().count()); }
  void put(auto number) { append_number(bytes, static_cast<std::uint64_t>(number)); }
};

struct ManifestReader {
  ByteReader<> reader;

  void operator()(auto&... fields) { (get(fields), ...); }

  void list(auto& items, const auto& code_item) {
    for (auto left = reader.take<std::uint64_t>(); left > 0 && !reader.failed(); --left) {
      code_item(items.emplace_back());
    }
  }

  void get(std::string& text) { text = reader.take_text(); }
  void get(SimTime& time) { time = SimTime(Duration(reader.take<std::int64_t>())); }
  template <class Number>
  void get(Number& number) {
    number = static_cast<Number>(reader.take<std::uint64_t>());
  }
};

Result<std::string> read_only_block(const RunReader& file, const std::string& stream) {
  return file.blocks(stream).next().and_then([&](std::optional<Block> block) {
    return block ? Result<std::string>(std::move(block->data))
                 : failure(file.damage("it lacks the block " + stream));
  });
}

/// Sets errno if it fails.
bool give_name(const std::filesystem::path& file, const std::filesystem::path& name,
               bool overwrite) {
  if (renameat2(AT_FDCWD, file.c_str(), AT_FDCWD, name.c_str(), overwrite ? 0 : RENAME_NOREPLACE) ==
      0) {
    return true;
  }
  // NFS cannot rename without replacing, and can link.
  return errno == EINVAL && link(file.c_str(), name.c_str()) == 0 && unlink(file.c_str()) == 0;
}

/// So that a power cut does not lose the name. Not every file system can do it.
void sync_folder_of(const std::filesystem::path& file) {
  const auto folder = file.has_parent_path() ? file.parent_path() : ".";
  if (const Descriptor opened(::open(folder.c_str(), O_RDONLY | O_CLOEXEC)); opened) {
    fsync(opened.get());
  }
}

}  // namespace

Result<StoredCheckpoint> StoredCheckpoint::open(const std::filesystem::path& path) {
  return RunReader::open(path, FileKind::checkpoint).and_then(read);
}

Result<StoredCheckpoint> StoredCheckpoint::read(RunReader file) {
  const auto manifest = read_only_block(file, manifest_stream);
  const auto state = manifest ? read_only_block(file, state_stream) : manifest;
  if (!state) {
    return failure(state.error());
  }
  Checkpoint checkpoint;
  ManifestReader codec{ByteReader<>(*manifest)};
  code_manifest(codec, checkpoint);
  if (codec.reader.failed() || checkpoint.agendas.empty()) {
    return failure(file.damage("its manifest is not whole"));
  }
  for (const auto& [key, value] : settings_implied_by(file.info().format)) {
    checkpoint.terms.push_back({Term::Section::simulation, key, value});
  }
  checkpoint.state.archive.append(std::as_bytes(std::span(*state)));
  return StoredCheckpoint{std::move(file), std::move(checkpoint)};
}

bool StoredCheckpoint::is_in(const RunReader& file) {
  return file.info().has_blocks_of(manifest_stream);
}

Result<> add_checkpoint(Batch& batch, const Checkpoint& checkpoint) {
  ManifestWriter manifest;
  code_manifest(manifest, checkpoint);
  const auto& state = checkpoint.state.archive.bytes();
  if (std::max(state.size(), manifest.bytes.size()) > max_block_size) {
    return failure("the state of the run is over the limit of 900 MB", Blame::run);
  }
  const auto& at = checkpoint.state.progress;
  const auto add = [&](const char* stream, std::string_view plain) {
    batch.add_block({stream, at.ticks, at.ticks, at.time, at.time, 1, true}, plain);
  };
  add(manifest_stream, manifest.bytes);
  add(state_stream, {reinterpret_cast<const char*>(state.data()), state.size()});
  return {};
}

Result<> check_checkpoint_path(const std::filesystem::path& path, bool overwrite) {
  return check_can_create(path, overwrite ? IfExists::overwrite : IfExists::refuse);
}

Result<> write_checkpoint(const std::filesystem::path& path, bool overwrite, const Batch& batch,
                          const std::function<Result<>(RunWriter&)>& copy_inputs) {
  const auto cannot_write = [&](const std::string& cause) {
    return failure(fmt::format("cannot write {}: {}", printable(path.string()), cause),
                   Blame::host);
  };
  if (auto checked = check_checkpoint_path(path, overwrite); !checked) {
    return checked;
  }
  auto writer = RunWriter::create(path.parent_path() / ".unfinished.ckpt", FileKind::checkpoint,
                                  IfExists::renumber, {});
  if (!writer) {
    return cannot_write(writer.error().message);
  }
  const auto written = copy_inputs(*writer).and_then([&]() -> Result<> {
    writer->make_durable();
    if (const auto committed = writer->commit(batch); !committed) {
      return failure(committed.error().cause);
    }
    return give_name(writer->path(), path, overwrite) ? Result<>() : failure(errno_text());
  });
  if (!written) {
    unlink(writer->path().c_str());
    return cannot_write(written.error().message);
  }
  sync_folder_of(path);
  return {};
}

}  // namespace orrery
