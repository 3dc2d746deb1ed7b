#pragma once

#include <array>
#include <vector>

#include "orrery/debug/stopped_processor.hpp"

namespace orrery {

/// A processor's memory as a debugger expects it. A SPARC keeps its innermost callers' registers in
/// windows, and they are shown in the places on the stack that they would be saved to.
/// It is good until the processor runs, or a register is written.
class StackView {
 public:
  explicit StackView(StoppedProcessor& processor);

  bool read(std::uint32_t address, std::span<std::byte> bytes) const;
  [[nodiscard]] std::optional<std::uint32_t> word_at(std::uint32_t address) const;

  /// Whether some of those bytes are not memory's own.
  [[nodiscard]] bool hides(std::uint32_t address, std::size_t size) const;

 private:
  struct Window {
    std::uint32_t address;
    std::array<std::byte, 64> bytes;
  };

  void read_windows();

  StoppedProcessor& processor_;
  std::vector<Window> windows_;
};

/// A word as it lies in that processor's memory, and back.
std::array<std::byte, 4> bytes_of_word(std::uint32_t word, Architecture architecture);
std::uint32_t word_of_bytes(std::array<std::byte, 4> bytes, Architecture architecture);

/// Puts a SPARC that has just entered a trap's handler back to where the trap came.
void undo_sparc_trap(StoppedProcessor& processor);

}  // namespace orrery
