#include "orrery/core/text.hpp"
#include "orrery/rpc/json.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_depth = 16;

/// Builds the tree from the parser's events. JSON text has no binary values, so that type is free
/// to hold a number's spelling.
class RequestBuilder final : public Json::json_sax_t {
 public:
  explicit RequestBuilder(Json& root) : next_(&root) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(std::int64_t value) override { return add(value); }
  bool number_unsigned(std::uint64_t value) override { return add(value); }
  bool number_float(double /*value*/, const std::string& text) override {
    return add(Json::binary(std::vector<std::uint8_t>(text.begin(), text.end())));
  }
  bool string(std::string& value) override { return add(std::move(value)); }
  bool binary(Json::binary_t& /*value*/) override { return false; }

  bool start_object(std::size_t /*size*/) override { return open(Json::value_t::object); }
  bool start_array(std::size_t /*size*/) override { return open(Json::value_t::array); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    if (open_.back()->contains(name)) {
      error_ = "the key " + quoted(name) + " is repeated";
      return false;
    }
    next_ = &(*open_.back())[name];
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& exception) override {
    const std::string_view what = exception.what();
    error_ = printable(fitted(what.substr(what.find(']') + 2), 300));
    return false;
  }

  [[nodiscard]] const std::string& error() const { return error_; }

 private:
  bool add(Json value) {
    if (!open_.empty() && open_.back()->is_array()) {
      next_ = &open_.back()->emplace_back();
    }
    *next_ = std::move(value);
    return true;
  }

  bool open(Json container) {
    if (open_.size() == max_depth) {
      error_ = "it is nested deeper than the limit of 16";
      return false;
    }
    add(std::move(container));
    open_.push_back(next_);
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  Json* next_;
  std::vector<Json*> open_;
  std::string error_;
};

}  // namespace

Result<Json> parse_request(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {  // The parser would take it for the end.
    return failure("the line is not valid JSON: it has a zero byte");
  }
  Json root;
  RequestBuilder builder(root);
  if (!Json::sax_parse(text, &builder)) {
    return failure("the line is not valid JSON: " + builder.error());
  }
  return Result<Json>(tl::in_place, std::move(root));
}

}  // namespace orrery
