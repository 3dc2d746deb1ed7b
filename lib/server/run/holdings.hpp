#pragma once

#include <algorithm>
#include <string>

#include "orrery/scenario/outline.hpp"

namespace orrery {

/// What a run has that no other can have meanwhile.
struct Holdings {
  std::string session{};  ///< Empty if its name is made up.
  bool has_attached_workers = false;
  bool has_links = false;
  bool has_devices = false;

  /// The session, which is known before anything is built.
  static Holdings of(const Outline& outline) {
    return {outline.has_named_session ? outline.session.name : "",
            std::ranges::any_of(outline.workers, &WorkerItem::attaches)};
  }

  [[nodiscard]] bool has_ports_or_devices() const { return has_links || has_devices; }

  [[nodiscard]] bool shares_session_with(const Holdings& other) const {
    return !session.empty() && session == other.session;
  }
};

}  // namespace orrery
