#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "orrery/config/mistakes.hpp"
#include "orrery/core/time.hpp"

namespace orrery {

namespace config {
struct Element;
}

/// A value in a YAML file, or the absence of one. The reader says which type it expects, and that
/// decides how a scalar is read. A reading that fails records a mistake and gives nothing; reading
/// an absent node gives nothing and is no mistake.
///
/// A node is a cheap view. Its Documents and its Mistakes outlive it.
class Node {
 public:
  /// Whether anything was written here.
  explicit operator bool() const;

  [[nodiscard]] bool is_scalar() const;
  [[nodiscard]] bool is_list() const;
  [[nodiscard]] bool is_mapping() const;

  /// Whether the key is there with nothing, or `null`, after it.
  [[nodiscard]] bool is_null() const;

  /// For an absent node, the place of the mapping that lacks it.
  [[nodiscard]] Place place() const;

  /// "peers[0].timeout"
  [[nodiscard]] const std::string& path() const;

  /// Records `PATH: message` at this node's place.
  void reject(std::string_view message) const;

  /// As reject(), unless there is a mistake already. For a conflict between parts, which means
  /// something only if each was read as it was meant.
  void reject_unless_mistaken(std::string_view message) const;

  /// The value of `result`; or nothing, after rejecting this node with its error.
  template <class T>
  std::optional<T> accept(Result<T> result) const {
    if (!result) {
      reject(result.error().message);
      return std::nullopt;
    }
    return std::move(*result);
  }

  /// Whether all is well; if not, this node is rejected with the error.
  bool accept(const Result<>& result) const {
    if (!result) {
      reject(result.error().message);
    }
    return result.has_value();
  }

  [[nodiscard]] std::optional<std::string> text() const;
  [[nodiscard]] std::optional<bool> boolean() const;
  [[nodiscard]] std::optional<double> real() const;
  [[nodiscard]] std::optional<std::int64_t> integer(
      std::int64_t least = std::numeric_limits<std::int64_t>::min(),
      std::int64_t most = std::numeric_limits<std::int64_t>::max()) const;
  [[nodiscard]] std::optional<Duration> time() const;
  [[nodiscard]] std::optional<Duration> positive_time() const;
  [[nodiscard]] std::optional<ZuluTime> date() const;

  /// A path, taken relative to the file that holds it. It need not exist.
  [[nodiscard]] std::optional<std::filesystem::path> file() const;

  /// As file(), for a file that the run is made from, such as a model. A run file has its hash.
  [[nodiscard]] std::optional<std::filesystem::path> ingredient() const;

  /// The index in `names` of the one written here.
  [[nodiscard]] std::optional<std::size_t> choice(std::span<const std::string_view> names) const;

  /// The items of a list. A key with nothing after it is an empty list.
  [[nodiscard]] std::vector<Node> items() const;

  /// As items(), but a lone scalar counts as a list of one.
  [[nodiscard]] std::vector<Node> one_or_more() const;

 private:
  friend class Documents;
  friend class Mapping;

  enum class Presence : std::uint8_t {
    written,
    absent,
    excused,  ///< Absent through a mistake that is recorded already, so it lacks no keys of its
              ///< own.
  };

  Node(const config::Element& element, Mistakes& mistakes, std::string path,
       Presence presence = Presence::written);

  /// The text of a scalar. Anything else that is written here is rejected as not `expected`.
  [[nodiscard]] std::optional<std::string_view> scalar(std::string_view expected) const;
  void reject_as_not(std::string_view expected) const;

  const config::Element* element_;  ///< For an absent node, the mapping that lacks it.
  Mistakes* mistakes_;
  std::string path_;
  Presence presence_;
};

/// Reads a node as a mapping. The keys that the reader asks for are the keys that exist: when the
/// Mapping ends, each other key is recorded as unknown, with a suggestion.
/// An absent node, or a key with nothing after it, is an empty mapping.
class Mapping {
 public:
  explicit Mapping(Node node);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  [[nodiscard]] const Node& node() const;

  Node optional(std::string_view key);

  /// A missing key is a mistake, unless it is there misspelt: that is reported once, as unknown.
  Node required(std::string_view key);

  /// Every key with its value, in file order, for mappings whose keys the user chooses.
  std::vector<std::pair<std::string, Node>> entries();

  /// Leaves the other keys unreported, when a mistake has made it impossible to know them.
  void ignore_rest();

 private:
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] const config::Element& key_at(std::size_t entry) const;
  [[nodiscard]] bool is_extension(std::string_view key) const;
  [[nodiscard]] std::optional<std::size_t> find(std::string_view key) const;
  [[nodiscard]] std::string path_to(std::string_view key) const;
  [[nodiscard]] std::string in_path() const;
  Node take(std::size_t entry);
  void report_unknown(std::size_t entry);

  Node node_;
  std::vector<bool> taken_;  ///< For each entry.
  std::vector<std::string> asked_;
  std::vector<std::string> missing_;
  std::unordered_map<std::string_view, std::size_t> index_;  ///< Only of a large mapping.
  bool ignores_rest_ = false;
};

}  // namespace orrery
