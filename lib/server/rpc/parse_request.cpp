// The library's own parser takes longer over a request than the daemon does to serve it. So this
// reads the structure and the plain tokens, and leaves it the other tokens and the words for
// errors.

#include <algorithm>
#include <charconv>

#include "orrery/core/text.hpp"
#include "orrery/rpc/json.hpp"

namespace orrery {
namespace {

constexpr int max_depth = 16;

/// Has no words if the text is not JSON at all.
struct BadRequest {
  std::string why;
};

class RequestReader {
 public:
  explicit RequestReader(std::string_view text) : rest_(text) {}

  Json read() {
    take("\xEF\xBB\xBF");  // A byte order mark.
    auto json = read_value(0);
    skip_blanks();
    require(rest_.empty());
    return json;
  }

 private:
  static void require(bool is_sound) {
    if (!is_sound) {
      throw BadRequest();
    }
  }

  static Json parse_token(std::string_view token) {
    auto json = Json::parse(token, nullptr, /*allow_exceptions=*/false);
    require(!json.is_discarded());
    return json;
  }

  bool take(std::string_view word) {
    const bool is_there = rest_.starts_with(word);
    rest_.remove_prefix(is_there ? word.size() : 0);
    return is_there;
  }

  template <class Predicate>
  std::string_view take_while(Predicate belongs) {
    const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, belongs));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void skip_blanks() {
    take_while([](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  }

  bool take_mark(char mark) {
    skip_blanks();
    const bool is_there = rest_.starts_with(mark);
    rest_.remove_prefix(is_there ? 1 : 0);
    return is_there;
  }

  std::string_view take_digits() {
    return take_while([](char c) { return c >= '0' && c <= '9'; });
  }

  Json read_value(int depth) {
    if (take_mark('"')) {
      return read_string();
    }
    if (take_mark('{')) {
      Json json(Json::value_t::object);
      read_items('}', depth, [&] { read_member(json.get_ref<Json::object_t&>(), depth + 1); });
      return json;
    }
    if (take_mark('[')) {
      Json json(Json::value_t::array);
      read_items(']', depth, [&] { json.push_back(read_value(depth + 1)); });
      return json;
    }
    if (const bool is_true = take("true"); is_true || take("false")) {
      return is_true;
    }
    return take("null") ? Json() : read_number();
  }

  template <class ReadItem>
  void read_items(char end, int depth, ReadItem read_item) {
    if (depth == max_depth) {
      throw BadRequest{"it is nested deeper than the limit of 16"};
    }
    if (!take_mark(end)) {
      do {
        read_item();
      } while (take_mark(','));
      require(take_mark(end));
    }
  }

  void read_member(Json::object_t& object, int depth) {
    require(take_mark('"'));
    const auto [member, is_new] = object.try_emplace(read_string());
    if (!is_new) {
      throw BadRequest{"the key " + quoted(member->first) + " is repeated"};
    }
    require(take_mark(':'));
    member->second = read_value(depth);
  }

  /// After its opening quote.
  std::string read_string() {
    const auto* start = rest_.data() - 1;
    const auto text =
        take_while([](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
    if (take("\"")) {
      return std::string(text);
    }
    while (!take("\"")) {
      take("\\");
      require(!rest_.empty());
      rest_.remove_prefix(1);
    }
    return parse_token({start, rest_.data()}).get<std::string>();
  }

  /// JSON text has no binary values, so that type is free to hold a number's spelling.
  Json read_number() {
    const auto* start = rest_.data();
    take("-");
    const auto whole = take_digits();
    const bool has_point = take(".");
    const bool is_plain = (whole.size() == 1 || (whole.size() > 1 && whole.front() != '0')) &&
                          whole.size() < 19 && (!has_point || !take_digits().empty());
    const auto more = take_while([](char c) {
      return (c >= '0' && c <= '9') || c == 'e' || c == 'E' || c == '+' || c == '-';
    });
    const std::string_view token(start, rest_.data());
    if (!is_plain || !more.empty()) {
      if (auto number = parse_token(token); number.is_number_integer()) {
        return number;
      }
    } else if (std::int64_t number = 0; !has_point) {
      std::from_chars(start, rest_.data(), number);
      return number;
    }
    return Json::binary(std::vector<std::uint8_t>(token.begin(), token.end()));
  }

  std::string_view rest_;
};

std::string explain_syntax(std::string_view text) try {
  // It takes this byte for the end of the text, and finds fault with all else that the reader does.
  std::ignore = Json::parse(text);
  return "it has a zero byte";
} catch (const Json::exception& exception) {
  const std::string_view what = exception.what();
  return printable(fitted(what.substr(what.find(']') + 2), 300));
}

}  // namespace

Result<Json> parse_request(std::string_view text) try {
  return Result<Json>(tl::in_place, RequestReader(text).read());
} catch (const BadRequest& bad) {
  return failure("the line is not valid JSON: " +
                 (bad.why.empty() ? explain_syntax(text) : bad.why));
}

}  // namespace orrery
