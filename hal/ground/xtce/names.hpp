#pragma once

#include <unordered_map>

#include "orrery/xtce/element.hpp"

namespace orrery::xtce {

/// Of the space system that an element stands in: "/Sat/Payload".
std::string system_of(Element element);

/// Of a definition: "/Sat/Payload/Mode".
std::string path_of(Element definition);

/// The definitions of one kind, by their paths.
class Names {
 public:
  /// `kind` is for messages.
  explicit Names(std::string_view kind) : kind_(kind) {}

  struct Named {
    Element definition;
    std::size_t index = 0;  ///< For the caller.
    Element rival{};        ///< A different definition with the same path.
  };

  /// False if it repeats a definition word for word. Fails if it contradicts one.
  bool add(const std::string& path, Element definition, std::size_t index = 0);

  // These fail on a name that has two definitions.

  [[nodiscard]] const Named* at(const std::string& path) const;
  /// A relative reference is tried in its own space system, and then in those around it. An
  /// aggregate's member follows a slash or a dot.
  [[nodiscard]] const Named* find(Element from, const char* attribute) const;
  [[nodiscard]] const Named& get(Element from, const char* attribute) const;

 private:
  void check(std::string_view path, const Named& named) const;

  std::string_view kind_;
  std::unordered_map<std::string, Named> named_;
  /// For the first few references that are wrong, since each costs a pass over all names.
  mutable std::unordered_map<std::string_view, std::string> hints_;
};

}  // namespace orrery::xtce
