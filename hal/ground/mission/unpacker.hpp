#pragma once

#include "orrery/mission/container_tree.hpp"
#include "orrery/mission/survey.hpp"
#include "orrery/mission/walk.hpp"

namespace orrery::mission {

/// Reads the entries of one container after another, and can go back to try a different one.
class Unpacker : protected Walk<Unpacker> {
 public:
  struct Mark {
    Cursor cursor;
    std::size_t readings;
    std::size_t changes;
    std::size_t evidence;
  };

  Unpacker(const Database& described, const Decoder::Options& options);

  void begin(std::string_view bytes) noexcept {
    Walk::begin();
    packet = bytes;
    reading_count_ = 0;
    evidence = 0;
  }

  [[nodiscard]] Mark mark() const noexcept {
    return {cursor, reading_count_, plan.values().mark(), evidence};
  }

  void go_back(const Mark& to) noexcept {
    cursor = to.cursor;
    reading_count_ = to.readings;
    evidence = to.evidence;
    plan.values().undo(to.changes);
  }

  /// Its own entries, but for the closing ones.
  bool read(const Node& node) noexcept {
    enter(node);
    return walk(node.block->steps);
  }

  /// The closing entries, its own and then those of its bases.
  bool close(const Node& node) noexcept {
    enter(node);
    for (const auto* at = &node; at != nullptr && at->has_closing; at = at->base) {
      if (!walk(at->block->closing)) {
        return false;
      }
    }
    return true;
  }

  /// In bytes, by what has been read.
  [[nodiscard]] std::size_t size_by(const Node& node) const noexcept {
    const auto size = static_cast<std::size_t>((cursor.end + 7) / 8 + (cursor.tail + 7) / 8) +
                      (node.crc == PacketCrc::appended ? 2 : 0);
    return node.is_space_packet ? std::max(size, space_packet::header_size + 1) : size;
  }

  [[nodiscard]] std::span<const Reading> readings_so_far() const noexcept {
    return {readings_.data(), reading_count_};
  }

  /// Nothing if its length says more than there is.
  std::optional<std::string_view> content_of(const Reading& reading) noexcept;

  using Walk::cursor;
  using Walk::database;
  using Walk::plan;
  ContainerTree tree;

 protected:
  std::string_view packet;

  std::size_t evidence = 0;  ///< The comparisons and constants that the packet has met.

 private:
  friend Walk;

  void enter(const Node& node) noexcept {
    node_ = &node;
    limit = 8 * std::ssize(packet) - (node.crc == PacketCrc::appended ? 16 : 0);
  }

  bool take(ParameterId id) noexcept;
  bool take(const Entry::Constant& constant) noexcept;
  bool take(const Run& run, std::int64_t container_start) noexcept;
  std::optional<std::int64_t> bits_of(const Parameter& parameter) noexcept;
  [[nodiscard]] std::uint64_t bits_of_link(const BitField& place) const noexcept;

  std::vector<Reading> readings_;
  std::size_t reading_count_ = 0;
  const Node* node_ = nullptr;
  std::vector<char> shifted_;    ///< For bytes that do not lie on those of the packet.
  std::vector<char> converted_;  ///< For a text in another character set.
  Mistake too_many_;
};

[[gnu::always_inline]] inline bool Unpacker::take(const Run& run,
                                                  std::int64_t container_start) noexcept {
  const auto base = run.origin == Entry::Origin::previous_entry    ? cursor.next
                    : run.origin == Entry::Origin::container_start ? container_start
                                                                   : 0;
  const auto count = run.readings.size();
  if (base < 0 || base % 8 != 0 || cursor.before_tail >= 0 ||
      base + run.end + cursor.tail > limit || reading_count_ + count > readings_.size() ||
      !spend(count)) {
    return false;
  }
  auto* const first = &readings_[reading_count_];
  const auto skipped = static_cast<std::size_t>(base / 8);
  run.lanes.unpack({packet.data() + skipped, packet.size() - skipped},
                   [base, to = first, from = run.readings.data()](std::uint64_t raw) mutable {
                     *to = *from;
                     to->start = from++->start + static_cast<std::uint32_t>(base);
                     to++->raw = raw;
                   });
  for (const auto& [index, slot] : run.watched) {
    plan.values().set(slot, first[index].raw);
  }
  reading_count_ += count;
  cursor.next = base + run.last_end;
  cursor.end = std::max(cursor.end, base + run.end);
  return true;
}

}  // namespace orrery::mission
