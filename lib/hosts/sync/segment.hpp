#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "orrery/sync/segment_layout.hpp"
#include "orrery/system/descriptor.hpp"

namespace orrery::shm {

/// One process's hold on the POSIX shared memory of a session: its name, its locks, its mapping.
class Segment {
 public:
  /// Makes the segment afresh, as its master, in place of any that no live master holds.
  static Result<std::unique_ptr<Segment>> create(const std::string& session,
                                                 std::size_t seat_count);

  /// Null until a live master has opened the session.
  static Result<std::unique_ptr<Segment>> attach(const std::string& session);

  /// Removes what this user's dead masters have left, of any session.
  static void sweep();

  Segment(std::string name, Descriptor file);
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;
  ~Segment();

  [[nodiscard]] Header& header() const { return *reinterpret_cast<Header*>(memory_.data()); }
  [[nodiscard]] std::span<Seat> seats() const;

  /// Holds the lock until this ends. False if another has it.
  [[nodiscard]] bool try_lock(Lock lock) const noexcept;
  [[nodiscard]] bool is_held_by_another(Lock lock) const noexcept;

  /// Gives up the name, if this holds it and no other segment has taken it. Mappings stay good.
  void unlink() noexcept;

 private:
  /// Null if there is none of that name.
  static Result<std::unique_ptr<Segment>> open(const std::string& name);

  /// Locks the name, which is then unlinked when this ends.
  bool claim_name();
  [[nodiscard]] bool has_its_name() const noexcept;
  [[nodiscard]] std::optional<std::uint32_t> version() const;
  [[nodiscard]] std::size_t size() const;
  Result<> allocate(std::size_t size);
  Result<> map();

  std::string name_;
  Descriptor file_;
  std::span<std::byte> memory_;
  bool owns_name_ = false;
};

}  // namespace orrery::shm
