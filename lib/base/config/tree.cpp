#include "orrery/config/tree.hpp"

#include <memory>

namespace orrery::config {

template <class T>
Element Tree::with_content(Element element, std::span<const T> content) {
  auto* copy = std::pmr::polymorphic_allocator<T>(&memory_).allocate(content.size());
  std::uninitialized_copy(content.begin(), content.end(), copy);
  element.size = static_cast<std::uint32_t>(content.size());
  element.content = copy;
  return element;
}

Element Tree::scalar(const Source& source, Position position, std::string_view text) {
  return with_content<char>({&source, position, Kind::scalar}, text);
}

Element Tree::filled(Element collection, std::span<const Element> children) {
  return with_content(collection, children);
}

}  // namespace orrery::config
