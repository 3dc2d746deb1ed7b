#pragma once

#include <atomic>
#include <mutex>

#include "orrery/debug/stopped_processor.hpp"
#include "orrery/debug/symbol_file.hpp"

namespace orrery {

/// The names in a flight program: those of its image, and of each library that a Linux program has
/// loaded by now. Files are read when they are first needed, so a look-up may be slow. Any thread
/// may make one.
class ProgramSymbols {
 public:
  /// For loading only. A board's image has `bytes`, which outlive this; a Linux program has none.
  void set_image(std::filesystem::path file, std::string_view bytes = {}) {
    file_ = std::move(file);
    bytes_ = bytes;
  }

  [[nodiscard]] const std::filesystem::path& image() const noexcept { return file_; }

  /// A Linux program now runs as this process, or as none.
  void follow(int process_id) noexcept { process_id_ = bytes_.empty() ? process_id : 0; }
  [[nodiscard]] int process_id() const noexcept { return process_id_; }

  /// Finds "counter", "state.axes[2]" or "Fw::ticks". Where a name is in several places, it is
  /// "aocs.c:counter" or "sample_app.so:counter"; or "::counter" for the one that is not static.
  [[nodiscard]] Result<ProgramVariable> find(std::string_view expression) const;

  /// For the end of a reason: "; backtrace: inner at a.c:3, called from main at a.c:9". Each
  /// address is in the instruction that was under way, so a return address has had 1 taken off.
  [[nodiscard]] std::string describe_backtrace(std::span<const std::uint64_t> addresses) const;

  /// The same for a board's processor, from where it stands.
  [[nodiscard]] std::string describe_backtrace(StoppedProcessor& processor) const;

 private:
  struct Module {
    std::string name;
    SymbolFile* symbols;
    std::uint64_t bias = 0;
    std::uint64_t begin = 0;
    std::uint64_t end = UINT64_MAX;
    bool is_unplaced = false;
  };

  struct Match {
    const Module* module;
    SymbolFile::Symbol symbol;
  };

  /// The program comes first.
  [[nodiscard]] std::vector<Module> modules() const;
  [[nodiscard]] std::vector<Module> modules_of_process(int thread_id) const;
  [[nodiscard]] static Result<Match> choose(const std::vector<Module>& modules,
                                            std::string_view place, std::string_view name);

  std::filesystem::path file_;
  std::string_view bytes_;
  std::atomic<int> process_id_{0};
  mutable std::mutex mutex_;  ///< For the files.
  mutable std::map<std::string, SymbolFile> files_;
};

}  // namespace orrery
