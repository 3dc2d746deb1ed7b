#include "orrery/debug/stack_view.hpp"

#include <algorithm>
#include <bit>

#include <endian.h>

namespace orrery {
namespace {

constexpr std::uint32_t window_count = 8;

/// The %psr after that many `restore` instructions.
std::uint32_t with_outer_window(std::uint32_t psr, std::uint32_t steps) {
  return psr - psr % window_count + (psr + steps) % window_count;
}

}  // namespace

StackView::StackView(StoppedProcessor& processor) : processor_(processor) {
  if (processor.architecture() == Architecture::sparc) {
    read_windows();
  }
}

/// From the present window out to the invalid one, beyond which all are on the stack.
void StackView::read_windows() {
  const auto psr = processor_.read_register(sparc::psr);
  const auto invalid = processor_.read_register(sparc::wim).value_or(0);
  for (std::uint32_t steps = 0; psr && steps < window_count - 1; ++steps) {
    const auto outer = with_outer_window(*psr, steps);
    if (steps > 0 && (invalid >> outer % window_count & 1U) != 0) {
      break;
    }
    processor_.write_register(sparc::psr, outer);
    Window window{processor_.read_register(sparc::sp).value_or(0), {}};
    for (int number = sparc::l0; number <= sparc::i7; ++number) {
      std::ranges::copy(
          bytes_of_word(processor_.read_register(number).value_or(0), Architecture::sparc),
          window.bytes.begin() + std::ptrdiff_t{4} * (number - sparc::l0));
    }
    // A window that no function has used yet has no stack.
    if (window.address == 0 || (steps > 0 && window.address <= windows_.back().address)) {
      break;
    }
    windows_.push_back(window);
  }
  if (psr) {
    processor_.write_register(sparc::psr, *psr);
  }
}

bool StackView::read(std::uint32_t address, std::span<std::byte> bytes) const {
  if (!processor_.read_memory(address, bytes)) {
    return false;
  }
  for (const auto& window : windows_) {
    for (std::uint32_t index = 0; index < window.bytes.size(); ++index) {
      if (const std::uint32_t place = window.address + index - address; place < bytes.size()) {
        bytes[place] = window.bytes.at(index);
      }
    }
  }
  return true;
}

std::optional<std::uint32_t> StackView::word_at(std::uint32_t address) const {
  std::array<std::byte, 4> bytes{};
  return read(address, bytes) ? std::optional(word_of_bytes(bytes, processor_.architecture()))
                              : std::nullopt;
}

bool StackView::hides(std::uint32_t address, std::size_t size) const {
  return std::ranges::any_of(windows_, [&](const Window& window) {
    return address < window.address + window.bytes.size() && window.address < address + size;
  });
}

std::array<std::byte, 4> bytes_of_word(std::uint32_t word, Architecture architecture) {
  return std::bit_cast<std::array<std::byte, 4>>(
      architecture == Architecture::sparc ? htobe32(word) : htole32(word));
}

std::uint32_t word_of_bytes(std::array<std::byte, 4> bytes, Architecture architecture) {
  const auto word = std::bit_cast<std::uint32_t>(bytes);
  return architecture == Architecture::sparc ? be32toh(word) : le32toh(word);
}

void undo_sparc_trap(StoppedProcessor& processor) {
  const auto value_of = [&](int number) { return processor.read_register(number).value_or(0); };
  processor.write_register(sparc::pc, value_of(sparc::l1));
  processor.write_register(sparc::npc, value_of(sparc::l2));
  processor.write_register(sparc::psr, with_outer_window(value_of(sparc::psr), 1));
}

}  // namespace orrery
