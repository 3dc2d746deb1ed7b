#include "orrery/checks/pattern.hpp"

#include <fmt/core.h>

namespace orrery::checks {
namespace {

std::string sort_of(const Json& value) {
  if (number_in(value)) {
    return "a number";
  }
  return value.is_array()    ? "a list"
         : value.is_object() ? "an object"
                             : std::string("a ") + value.type_name();
}

/// Null if the record has nothing there.
const Json* value_at(const Json& record, std::span<const std::string> keys) {
  const auto* value = &record;
  for (const auto& key : keys) {
    if (value->is_array() ? std::stoul(key) >= value->size() : !value->contains(key)) {
      return nullptr;
    }
    value = value->is_array() ? &(*value)[std::stoul(key)] : &(*value)[key];
  }
  return value;
}

/// The list of values that a kind of record can have there; null if it can have any, and false if
/// it has no such key.
Json possible_at(const Json& kind, std::span<const std::string> keys) {
  const auto* possible = &kind;
  for (const auto& key : keys) {
    if (!possible->contains(key)) {
      return possible->is_object() && possible != &kind ? Json(false) : Json();
    }
    possible = &(*possible)[key];
  }
  return possible->is_array() ? *possible : Json();
}

/// What stands in for a record in telling whether the pattern has the right sort of value.
Json example_of(const StreamField& field) {
  using enum StreamField::Type;
  if (field.type == integer || field.type == real) {
    return 0;
  }
  return field.type == flag ? Json(true) : field.type == text ? Json("text") : Json();
}

Json candidate_json(const Json& test, const Json& value) {
  return {{"test", test["$test"]}, {"value", value}};
}

}  // namespace

bool is_parameter(const StreamField& field, std::string_view key) {
  return field.type == StreamField::Type::values &&
         (field.members.empty() || key.find('.') != std::string_view::npos);
}

/// A client's test passes here if it can be run on the value.
bool Pattern::Test::passes(const Json& value) const {
  if (kind == Kind::function || value.is_null()) {
    return kind == Kind::function;
  }
  if (criterion && criterion->is_of_label()) {
    return criterion->is_met_by(value);
  }
  const auto sort = sort_of(criterion ? criterion->example() : is_clients() ? Json("") : wanted);
  if (sort_of(value) != sort) {
    refuse(fmt::format("{} is {}, such as {}, but the pattern has {}", name, sort_of(value),
                       show(value), sort));
  }
  if (kind == Kind::part_of_text) {
    return value.get<std::string>().find(wanted.get<std::string>()) != std::string::npos;
  }
  return criterion ? criterion->is_met_by(value)
                   : kind != Kind::list || value.size() == wanted.size();
}

Pattern::Pattern(Json pattern, const StreamCodec& codec, Ask ask, FindPort find_port)
    : pattern_(std::move(pattern)),
      record_{.members = codec.fields},
      ask_(std::move(ask)),
      find_port_(std::move(find_port)) {
  record_.members.insert(record_.members.begin(), {"time", StreamField::Type::text});
  const auto& last = record_.members.back();
  if (codec.fields.size() == 1 && (pattern_.is_string() || pattern_.contains("$regexp"))) {
    const std::string name(last.name);
    const auto kind = pattern_.is_string() ? Test::Kind::part_of_text : Test::Kind::regexp;
    tests_.push_back({kind, {name}, &last, name, pattern_});
  } else if (pattern_.is_object() && !pattern_.contains("$regexp") && !number_in(pattern_)) {
    add(pattern_, {}, &record_, "the record");
  } else {
    refuse(fmt::format("a pattern is a function, or an object with fields of a {}", codec.noun));
  }
}

void Pattern::add(const Json& pattern, std::vector<std::string> keys, const StreamField* field,
                  const std::string& name) {
  using enum Test::Kind;
  Test test{criterion, keys, field, name, pattern};
  const bool has_members =
      field != nullptr && (!field->members.empty() || field->type >= StreamField::Type::values);
  const bool is_value = field == nullptr && keys.front() == values_key();
  const auto* port = is_value && find_port_ ? find_port_(name) : nullptr;
  if (pattern.contains("$test")) {
    test.kind = pattern.contains("$regexp") ? regexp : function;
  } else if (pattern.is_array()) {
    test.kind = list;
  } else if (!pattern.is_object() || number_in(pattern)) {
    test.criterion.emplace(Json{{"equals", pattern}}, port);
  } else if (has_members) {
    test.kind = object;
  } else {
    test.criterion.emplace(pattern, port);
  }
  const auto kind = tests_.emplace_back(std::move(test)).kind;
  if (kind == list || kind == object) {
    keys.emplace_back();
    for (const auto& item : pattern.items()) {
      keys.back() = item.key();
      add(item.value(), keys, kind == list ? field : look_into(*field, item.key()),
          kind == list ? name : item.key());
    }
  }
}

/// Notes what is looked at, and refuses a key that no record has.
const StreamField* Pattern::look_into(const StreamField& field, const std::string& key) {
  if (is_parameter(field, key)) {
    parameters_.insert(key);
    return nullptr;
  }
  if (field.type == StreamField::Type::object) {
    return nullptr;
  }
  const auto member = std::ranges::find(field.members, key, &StreamField::name);
  if (member == field.members.end()) {
    std::vector<std::string_view> names(field.members.size());
    std::ranges::transform(field.members, names.begin(), &StreamField::name);
    refuse_unknown("field", key, names);
  }
  looks_at_raw_values_ = looks_at_raw_values_ || member->is_raw;
  return &*member;
}

Task<bool> Pattern::check_can_match(const Json& kinds) {
  // Only the client can say which of the known words a regular expression matches.
  std::vector<std::pair<Test*, Json>> words;
  auto candidates = Json::array();
  for (auto& test : tests_) {
    if (test.kind == Test::Kind::regexp) {
      auto known =
          test.field != nullptr ? Json(test.field->labels).get<std::set<Json>>() : std::set<Json>();
      for (const auto& kind : kinds) {
        const auto possible = possible_at(kind, test.keys);
        known.insert(possible.begin(), possible.is_array() ? possible.end() : possible.begin());
      }
      for (const auto& word : known) {
        if (test.passes(word)) {
          words.emplace_back(&test, word);
          candidates.push_back(Json::array({candidate_json(test.wanted, word)}));
        }
      }
    }
  }
  const auto answers = co_await ask(std::move(candidates), /*needs_each=*/true);
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (answers[index]) {
      words[index].first->matching_words.push_back(words[index].second);
    }
  }

  const auto takes = [](const Test& test, const Json& value) {
    return test.kind == Test::Kind::regexp ? std::ranges::count(test.matching_words, value) > 0
                                           : test.passes(value);
  };
  for (const auto& test : tests_) {
    if (test.field == nullptr || test.kind <= Test::Kind::list) {
      continue;
    }
    const auto& labels = test.field->labels;
    const auto is_meant = [&](std::string_view label) {
      return (!test.criterion || test.criterion->example().is_string()) && takes(test, label);
    };
    if (!labels.empty() && std::ranges::none_of(labels, is_meant)) {
      const auto word = test.criterion ? test.criterion->example() : Json();
      refuse_unknown(test.name.substr(0, test.name.size() - (test.name.ends_with('s') ? 1 : 0)),
                     word.is_string() ? word.get<std::string>() : show(test.wanted), labels);
    }
    (void)test.passes(example_of(*test.field));  // It refuses a value of another sort.
  }
  const auto allows = [&](const Json& kind) {
    return std::ranges::all_of(tests_, [&](const Test& test) {
      const auto possible = possible_at(kind, test.keys);
      return possible.is_null() ||
             (possible.is_array() &&
              std::any_of(possible.begin(), possible.end(),
                          [&](const Json& value) { return takes(test, value); }));
    });
  };
  if (std::none_of(kinds.begin(), kinds.end(), allows)) {
    refuse("nothing that this stream can bring is like " + show(pattern_));
  }
  co_return true;
}

/// Later fields that go by parameters' names hold something else, such as their units.
std::string_view Pattern::values_key() const {
  const auto values =
      std::ranges::find(record_.members, StreamField::Type::values, &StreamField::type);
  return values != record_.members.end() ? values->name : "";
}

std::string Pattern::find_foreign_parameter(const Json& kinds) const {
  for (const auto& name : parameters_) {
    const std::array keys{std::string(values_key()), name};
    if (std::all_of(kinds.begin(), kinds.end(),
                    [&](const Json& kind) { return possible_at(kind, keys).is_boolean(); })) {
      return name;
    }
  }
  return {};
}

Task<std::size_t> Pattern::find(const std::vector<Json>& records) {
  std::vector<std::size_t> indices;
  auto candidates = Json::array();
  for (std::size_t index = 0; index < records.size(); ++index) {
    auto candidate = Json::array();
    const auto passes = [&](const Test& test) {
      const auto* value = value_at(records[index], test.keys);
      if (value != nullptr && test.is_clients()) {
        candidate.push_back(candidate_json(test.wanted, *value));
      }
      return value != nullptr && test.passes(*value);
    };
    if (std::ranges::all_of(tests_, passes)) {
      if (candidate.empty()) {
        co_return index;
      }
      // As they were written, since one may guard the next.
      std::sort(candidate.begin(), candidate.end(),
                [](const Json& a, const Json& b) { return a["test"] < b["test"]; });
      indices.push_back(index);
      candidates.push_back(std::move(candidate));
    }
  }
  const auto answers = co_await ask(std::move(candidates), /*needs_each=*/false);
  const auto yes = std::find(answers.begin(), answers.end(), true);
  co_return yes == answers.end() ? records.size() : indices[yes - answers.begin()];
}

Task<bool> Pattern::matches(Json record) {
  std::vector<Json> records;
  records.push_back(std::move(record));
  const auto index = co_await find(records);
  co_return index == 0;
}

Task<std::vector<bool>> Pattern::ask(Json candidates, bool needs_each) {
  const auto count = candidates.size();
  if (count == 0) {
    co_return std::vector<bool>();
  }
  auto question = Json::object();
  question["candidates"] = std::move(candidates);
  question["each"] = needs_each;
  const auto reply = co_await ask_(std::move(question));
  const auto& given = reply.at("answers");
  if (!given.is_array() ||
      !std::all_of(given.begin(), given.end(), std::mem_fn(&Json::is_boolean))) {
    refuse("answers: expected a list of booleans");
  }
  auto answers = given.get<std::vector<bool>>();
  const bool may_be_short = !needs_each && !answers.empty() && answers.back();
  if (answers.size() > count || (answers.size() < count && !may_be_short)) {
    refuse(fmt::format("answers: there are {} for {} candidates", answers.size(), count));
  }
  for (const auto& look : reply.value("looked_at", Json())) {
    const auto test = std::ranges::find_if(tests_, [&](const Test& each) {
      return each.is_clients() && each.wanted["$test"] == look.at("test");
    });
    const auto* field = test != tests_.end() ? test->field : nullptr;
    for (const auto& key : look.at("keys")) {
      const bool is_of_subscription = key == "dropped" || key == "stream";
      field = field != nullptr && !is_of_subscription ? look_into(*field, key) : nullptr;
    }
  }
  co_return answers;
}

}  // namespace orrery::checks
