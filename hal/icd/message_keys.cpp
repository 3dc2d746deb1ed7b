// The `fields` of a message.

#include <fmt/format.h>

#include "orrery/core/text.hpp"
#include "orrery/icd/description.hpp"
#include "orrery/icd/field_keys.hpp"

namespace orrery::icd {
namespace {

/// What binary fields and text fields have in common: their names, and what they stand for.
class ItemReader {
 public:
  ItemReader(const Usage& usage, Message& message, std::vector<Quantity>& quantities)
      : usage_(usage), message_(message), quantities_(quantities) {}

  /// The text of a constant. The word `address` stands for the unit's.
  std::optional<std::string> read_constant(const Node& node) {
    auto text = node.text();
    if (text != "address") {
      return text;
    }
    if (!usage_.address) {
      fail(node, "the unit has no address; give it one where the scenario lists it");
    }
    return std::to_string(usage_.address.value_or(0));
  }

  static std::optional<Number> read_initial(const Node& node, const Quantity& quantity) {
    const auto text = node.is_scalar() ? node.text().value_or("") : "";
    if (text.empty() || parse_integer(text) || parse_real(text) || !quantity.is_integer ||
        quantity.labels.empty()) {
      return read_number(node);
    }
    return node.accept(Labels(quantity.labels).parse(text));
  }

  /// Adds the items of a field: one, or `count` for an array. `like` has what its type tells.
  void read(Mapping& keys, Quantity like, std::optional<std::size_t> count) {
    const auto echo = keys.optional("echo");
    const auto name = read_name(keys.optional("name"));
    like.unit = keys.optional("unit").text().value_or(like.unit);
    like.port = keys.optional("port").text().value_or("");
    if (const auto initial = read_initial(keys.optional("initial"), like)) {
      like.initial = initial;
    }
    if (!keys.optional("counter").boolean().value_or(false)) {
      like.modulus = 0;
    } else if (!name || !like.is_integer || count) {
      fail(keys.node(), "a counter has a name, and is one whole number with no scale");
    }
    for (std::size_t index = 0; index < count.value_or(1); ++index) {
      const auto suffix = count ? fmt::format("[{}]", index) : "";
      auto quantity = like;
      quantity.name = name.value_or("") + suffix;
      quantity.port += like.port.empty() ? "" : suffix;
      message_.items.push_back(echo   ? Item{find_echoed(echo, suffix), true}
                               : name ? Item{add(std::move(quantity))}
                                      : Item());
    }
  }

  void fail(const Node& node, std::string_view why) {
    node.reject(why);
    is_sound = false;
  }

  bool is_sound = true;

 private:
  std::optional<std::size_t> find_echoed(const Node& node, const std::string& suffix) {
    const auto name = node.text().value_or("") + suffix;
    const auto found = std::ranges::find(quantities_, name, &Quantity::name);
    if (found == quantities_.end() || found->from == message_.from) {
      fail(node, "no earlier message from the other side has a field " + quoted(name));
      return std::nullopt;
    }
    return found - quantities_.begin();
  }

  std::size_t add(Quantity quantity) {
    const auto same = std::ranges::find(quantities_, quantity.name, &Quantity::name);
    const auto index = static_cast<std::size_t>(same - quantities_.begin());
    if (same == quantities_.end()) {
      quantities_.push_back(std::move(quantity));
    } else if (same->from != quantity.from) {
      fail(quantity.node, quoted(quantity.name) +
                              " is also a field that the other side sends; rename one, or repeat "
                              "its value with echo");
    } else if (std::ranges::count(message_.items, std::optional(index), &Item::quantity) > 0) {
      fail(quantity.node, "the message has a field " + quoted(quantity.name) + " already");
    } else if (same->unit != quantity.unit || same->port != quantity.port ||
               same->modulus != quantity.modulus) {
      fail(quantity.node, quoted(quantity.name) +
                              " has another unit, port or counter in an earlier message; fields of "
                              "one name are one value");
    } else {
      same->is_integer = same->is_integer && quantity.is_integer;
    }
    return index;
  }

  const Usage& usage_;
  Message& message_;
  std::vector<Quantity>& quantities_;
};

class BinaryFieldReader {
 public:
  BinaryFieldReader(ItemReader& items, std::endian order, Message& message,
                    std::vector<Quantity>& quantities)
      : items_(items), order_(order), message_(message), quantities_(quantities) {}

  void read(const Node& node) {
    if (node.is_scalar()) {
      fields.emplace_back().constant = read_raw(node, Encoding());
      message_.items.emplace_back();
      return;
    }
    Mapping keys(node);
    const auto encoding = read_encoding(keys);
    items_.is_sound = items_.is_sound && encoding;
    LayoutField field{.name = keys.optional("name").text().value_or(""),
                      .encoding = encoding.value_or(Encoding()),
                      .order = read_byte_order(keys.optional("byte_order")).value_or(order_),
                      .start = keys.optional("bit").integer(0, 8 * Description::max_message_size),
                      .labels = read_labels(keys.optional("labels")),
                      .condition = read_condition(keys.optional("when"))};
    const std::optional<std::size_t> count =
        keys.optional("count").integer(1, Description::max_items);
    field.count = count.value_or(1);
    field.counted_by = read_counter(keys.optional("counted_by"), count);
    if (const auto value = keys.optional("value")) {
      field.constant = read_raw(value, field.encoding);
      message_.items.resize(message_.items.size() + field.count);
    } else {
      items_.read(keys,
                  {.from = message_.from,
                   .node = node,
                   .is_integer = field.encoding.is_integer(),
                   .labels = field.labels,
                   .modulus = std::int64_t{1} << std::min(field.encoding.width, 62U)},
                  count);
    }
    fields.push_back(std::move(field));
  }

  std::vector<LayoutField> fields;

 private:
  std::uint64_t read_raw(const Node& node, const Encoding& encoding) {
    const auto number = parse_integer(items_.read_constant(node).value_or(""));
    const auto raw = Encoding{encoding.kind, encoding.width}.encode(number.value_or(0));
    if (!number || !raw.fits) {
      items_.fail(node,
                  fmt::format("expected a whole number that fits in {} bits; a longer constant "
                              "is written as {{type: uint16, value: 0x1234}}",
                              encoding.width));
    }
    return raw.value;
  }

  std::optional<std::size_t> find(const Node& node, const std::string& name) {
    const auto found = std::ranges::find(fields, name, &LayoutField::name);
    if (found == fields.end() || name.empty()) {
      items_.fail(node, "no earlier field of this message is called " + quoted(name));
      return std::nullopt;
    }
    return found - fields.begin();
  }

  std::optional<LayoutField::Condition> read_condition(const Node& node) {
    const auto entries = Mapping(node).entries();
    if (node && entries.size() != 1) {
      items_.fail(node, "expected one field and its values, such as {page: [1, 2]}");
    }
    const auto multiplexer = entries.size() == 1 ? find(node, entries[0].first) : std::nullopt;
    if (!multiplexer) {
      return std::nullopt;
    }
    LayoutField::Condition condition{*multiplexer};
    for (const auto& value : entries[0].second.one_or_more()) {
      const auto raw = read_raw(value, fields[*multiplexer].encoding);
      condition.ranges.emplace_back(raw, raw);
    }
    return condition;
  }

  /// Until it is told otherwise, the sender sends all items.
  std::optional<std::size_t> read_counter(const Node& node, std::optional<std::size_t> count) {
    const auto name = node.text();
    if (name && !count) {
      items_.fail(node, "give `count` too: the most items that it can have");
    }
    const auto counter = std::ranges::find(quantities_, name, &Quantity::name);
    if (count && counter != quantities_.end() && !counter->initial) {
      counter->initial = static_cast<std::int64_t>(*count);
    }
    return name ? find(node, *name) : std::nullopt;
  }

  ItemReader& items_;
  std::endian order_;
  Message& message_;
  std::vector<Quantity>& quantities_;
};

TextField read_text_field(const Node& node, ItemReader& items, Message& message) {
  using Type = TextField::Type;
  static constexpr std::array<std::string_view, 6> types{"float",    "int",       "hex",
                                                         "latitude", "longitude", "time"};
  static constexpr std::array<std::string_view, 6> units{"", "", "", "deg", "deg", "s"};
  Mapping keys(node);
  if (const auto value = keys.optional("value")) {
    message.items.emplace_back();
    return {Type::constant, items.read_constant(value).value_or("")};
  }
  const auto type = keys.optional("type").choice(types).value_or(0);
  const auto scale = keys.optional("scale");
  TextField field{.type = static_cast<Type>(type),
                  .prefix = keys.optional("prefix").text().value_or(""),
                  .suffix = keys.optional("suffix").text().value_or(""),
                  .decimals = keys.optional("decimals").integer(0, 12),
                  .digits = static_cast<int>(keys.optional("digits").integer(1, 18).value_or(1)),
                  .scale = scale.real().value_or(1),
                  .offset = keys.optional("offset").real().value_or(0),
                  .labels = read_labels(keys.optional("labels"))};
  items.is_sound &= node.accept(Encoding{.scale = field.scale, .offset = field.offset}.check());
  const bool is_whole = field.type == Type::integer || field.type == Type::hexadecimal;
  Quantity like{.from = message.from, .node = node, .unit = std::string(units.at(type))};
  if (!field.labels.empty()) {
    field.type = is_whole ? field.type : Type::label;
    like.labels = field.labels;
  }
  like.is_integer =
      (is_whole || field.type == Type::label) && field.scale == 1 && field.offset == 0;
  like.modulus = 1;
  for (int digit = 0; digit < (field.digits > 1 ? std::min(field.digits, 15) : 15); ++digit) {
    like.modulus *= field.type == Type::hexadecimal ? 16 : 10;
  }
  items.read(keys, std::move(like), std::nullopt);
  if (!message.items.back().quantity) {
    items.fail(node, "give the field a name; a cell that does not matter is written as its text");
  }
  return field;
}

}  // namespace

bool read_binary_fields(const Node& list, std::endian order, const Usage& usage, Message& message,
                        std::vector<Quantity>& quantities) {
  ItemReader items(usage, message, quantities);
  BinaryFieldReader reader(items, order, message, quantities);
  const auto nodes = list.items();
  for (std::size_t index = 0;
       index < nodes.size() && message.items.size() <= Description::max_items; ++index) {
    reader.read(nodes[index]);
  }
  if (!items.is_sound) {
    return false;
  }
  auto layout = Layout::compile(std::move(reader.fields));
  if (!layout) {
    nodes[layout.error().field].reject(layout.error().message);
    return false;
  }
  if (const auto overlap = layout->find_overlap()) {
    nodes[overlap->second].reject(fmt::format("it shares bits with fields[{}]", overlap->first));
    return false;
  }
  message.format = binary_format(std::move(*layout));
  return true;
}

bool read_text_fields(const Node& list, char separator, const Usage& usage, Message& message,
                      std::vector<Quantity>& quantities) {
  ItemReader items(usage, message, quantities);
  std::vector<TextField> fields;
  auto plain = TextField::Type::constant;  // Until the first number.
  for (const auto& node : list.items()) {
    if (message.items.size() > Description::max_items) {
      break;
    }
    if (node.is_mapping()) {
      fields.push_back(read_text_field(node, items, message));
      plain = message.items.back().quantity ? TextField::Type::filler : plain;
    } else {
      fields.push_back({plain, node.is_null() ? "" : items.read_constant(node).value_or("")});
      message.items.emplace_back();
    }
  }
  message.format = text_format(std::move(fields), separator);
  return items.is_sound;
}

}  // namespace orrery::icd
