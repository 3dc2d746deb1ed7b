#include "orrery/rpc/json.hpp"

#include <cmath>

#include "orrery/core/text.hpp"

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

  bool start_object(std::size_t /*size*/) override { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) override { return open(Json::array()); }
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
  Json root;
  RequestBuilder builder(root);
  if (!Json::sax_parse(text, &builder)) {
    return failure("the line is not valid JSON: " + builder.error());
  }
  return Result<Json>(tl::in_place, std::move(root));
}

std::optional<std::string> scalar_text(const Json& json) {
  if (json.is_binary()) {
    return std::string(json.get_binary().begin(), json.get_binary().end());
  }
  if (json.is_string()) {
    return json.get<std::string>();
  }
  return json.is_number() || json.is_boolean() ? std::optional(json.dump()) : std::nullopt;
}

Json plain(const Json& json) {
  if (json.is_binary()) {
    return parse_real(scalar_text(json).value_or("")).value_or(0);
  }
  Json copy = json;
  if (copy.is_structured()) {
    for (auto& element : copy) {
      element = plain(element);
    }
  }
  return copy;
}

std::string dump(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json exact_json(std::int64_t number) {
  constexpr std::int64_t limit = std::int64_t{1} << 53U;
  return number >= -limit && number <= limit ? Json(number) : Json(std::to_string(number));
}

Json value_json(const Value& value) {
  if (const auto* real = std::get_if<double>(&value)) {
    return std::isfinite(*real) ? Json(*real) : Json(format_real(*real));
  }
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    return exact_json(*integer);
  }
  if (const auto* boolean = std::get_if<bool>(&value)) {
    return *boolean;
  }
  return std::get<FixedText>(value).view();
}

Json time_json(std::optional<SimTime> time) {
  return time && *time != never ? Json(format_seconds(*time)) : Json();
}

Json entry_json(const ParameterEntry& entry) {
  return {
      {"value", value_json(entry.value)}, {"t", time_json(entry.t)}, {"model_id", entry.model_id}};
}

}  // namespace orrery
