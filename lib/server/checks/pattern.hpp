#pragma once

#include <functional>
#include <set>
#include <vector>

#include "orrery/checks/criterion.hpp"
#include "orrery/checks/task.hpp"
#include "orrery/sim/stream_codec.hpp"

namespace orrery::checks {

/// What a record of a stream has to be like. A function or a regular expression of the client's
/// stands in it as `{"$test": ID}`, and is run by the client. Mistakes are thrown as RpcError.
class Pattern {
 public:
  /// Puts `{candidates, each}` to the client, and gives its `{answers, looked_at}`.
  using Ask = std::function<Task<Json>(Json question)>;

  /// Gives the port of that name, for its labels; or null.
  using FindPort = std::function<const Slot*(const std::string& name)>;

  Pattern(Json pattern, const StreamCodec& codec, Ask ask, FindPort find_port = {});

  /// Refuses a pattern that could match none of the `kinds` of record that a stream can bring. A
  /// check that nothing matches it could not fail.
  Task<bool> check_can_match(const Json& kinds);

  /// A parameter that it has named, so far, and that none of the kinds has; or nothing.
  [[nodiscard]] std::string find_foreign_parameter(const Json& kinds) const;

  /// The index of the first record that matches, or their number.
  Task<std::size_t> find(const std::vector<Json>& records);
  Task<bool> matches(Json record);

  /// Whether it, or a function in it so far, has asked for that value of a record.
  [[nodiscard]] const std::set<std::string>& parameters() const { return parameters_; }
  /// The same for a field that holds all the values as they were sent.
  [[nodiscard]] bool looks_at_raw_values() const { return looks_at_raw_values_; }

 private:
  /// A record matches if it passes all tests. That of an object or a list precedes its parts'.
  struct Test {
    enum class Kind { object, list, criterion, part_of_text, regexp, function };

    [[nodiscard]] bool is_clients() const { return kind >= Kind::regexp; }
    [[nodiscard]] bool passes(const Json& value) const;

    Kind kind;
    std::vector<std::string> keys;  ///< From the record down to the value.
    const StreamField* field;       ///< Null for a parameter.
    std::string name;
    Json wanted;
    std::optional<Criterion> criterion{};
    Json matching_words = Json::array();  ///< Those of the known ones that a regexp has accepted.
  };

  void add(const Json& pattern, std::vector<std::string> keys, const StreamField* field,
           const std::string& name);
  [[nodiscard]] std::string_view values_key() const;
  const StreamField* look_into(const StreamField& field, const std::string& key);
  Task<std::vector<bool>> ask(Json candidates, bool needs_each);

  Json pattern_;
  StreamField record_;
  Ask ask_;
  FindPort find_port_;
  std::vector<Test> tests_;
  std::set<std::string> parameters_;
  bool looks_at_raw_values_ = false;
};

/// Whether `key`, in that field, is the name of a parameter.
bool is_parameter(const StreamField& field, std::string_view key);

}  // namespace orrery::checks
