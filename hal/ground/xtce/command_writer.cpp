#include <algorithm>

#include <fmt/format.h>

#include "orrery/mission/contents.hpp"
#include "orrery/mission/survey.hpp"
#include "orrery/xtce/type_writer.hpp"

namespace orrery::xtce::writing {
namespace {

using mission::ContainerId;
using mission::Entry;
using mission::ParameterId;

constexpr auto upwards = mission::Direction::telecommand;

/// Writes one MetaCommand, with all that it inherits. What its criteria fix becomes a constant.
class CommandWriter {
 public:
  CommandWriter(const mission::Database& database, ContainerId id, TypeWriter& types)
      : database_(database),
        id_(id),
        types_(types),
        spots_(mission::spots_of(database, id)),
        fixed_(mission::fixed_values_of(database, id, spots_)) {
    for (const auto& field : mission::fields_of(database, id)) {
      names_.reserve(database[field.parameter].name);
    }
  }

  void write(Xml command, const std::string& container_name) {
    arguments_ = add(command, "ArgumentList");
    const auto container = add(command, "CommandContainer", "name", container_name);
    write_kind_of_header(container, database_, id_);
    const auto crc = mission::crc_of(database_, id_);
    if (crc != mission::PacketCrc::none) {
      write_crc(container);
    }
    entries_ = add(container, "EntryList");
    if (crc == mission::PacketCrc::last_field) {
      leave_crc_to_link();
    }
    for (const auto id : mission::lineage_of(database_, id_)) {
      const auto& each = database_[id];
      if (const auto& flaw = each.flaw ? each.flaw : each.send_flaw) {
        throw Unwritable{flaw->message};
      }
      write_entries(each.entries, false);
    }
    if (!arguments_.first_child()) {
      command.remove_child(arguments_);
    }
  }

 private:
  void leave_crc_to_link() {
    const auto* spot = mission::crc_among(spots_);
    if (spot == nullptr) {
      throw Unwritable{"its last field is no CRC of 16 bits"};
    }
    crc_ = spot->entry;
  }

  void write_entries(const std::vector<Entry>& entries, bool is_included) {
    for (const auto& entry : entries) {
      if (&entry == crc_) {
        continue;
      }
      if (!entry.condition.empty()) {
        throw Unwritable{"Yamcs sends an entry whatever its condition is"};
      }
      if (is_included && entry.origin == Entry::Origin::container_start) {
        throw Unwritable{"Yamcs does not include a container in a telecommand"};
      }
      move_by(entry);
      const auto* group = std::get_if<Entry::Group>(&entry.what);
      const auto* part = std::get_if<ContainerId>(&entry.what);
      if (entry.count) {
        write_list(entry);
      } else if (group != nullptr || part != nullptr) {
        write_entries(group != nullptr ? *group : database_[*part].entries,
                      is_included || part != nullptr);
      } else {
        write_single(entry);
      }
    }
  }

  /// A group's place becomes that of its first entry.
  void move_by(const Entry& entry) {
    if (entry.origin != Entry::Origin::previous_entry) {
      origin_ = entry.origin;
      offset_ = {};
    }
    offset_.constant += entry.offset.constant;
    offset_.value = entry.offset.value ? entry.offset.value : offset_.value;
  }

  void place(Xml entry) {
    write_location(entry, std::exchange(origin_, Entry::Origin::previous_entry),
                   std::exchange(offset_, {}));
  }

  void write_single(const Entry& entry) {
    if (const auto* flaw = std::get_if<Mistake>(&entry.what)) {
      throw Unwritable{flaw->message};
    }
    if (const auto* constant = std::get_if<Entry::Constant>(&entry.what)) {
      write_constant(*constant);
      return;
    }
    const auto id = std::get<ParameterId>(entry.what);
    if (const auto fixed = fixed_.find(id); fixed != fixed_.end()) {
      set(write_constant(constant_for(database_[id], fixed->second)), "name", database_[id].name);
      return;
    }
    auto parameter = database_[id];
    if ((parameter.is_hidden || is_filled_by_link(entry)) && !parameter.initial) {
      parameter.initial = Number(std::int64_t{0});
    }
    const Writable writable(parameter, upwards);
    const auto name = names_.claim(writable.parameter.name);
    const auto argument = add(arguments_, "Argument");
    describe(argument, name, parameter.name, parameter.description);
    types_.write(argument, "argumentTypeRef", writable, name_of_);
    place(add(entries_, "ArgumentRefEntry", "argumentRef", name));
    scalars_.insert_or_assign(id, std::pair(name, writable));
  }

  [[nodiscard]] bool is_filled_by_link(const Entry& entry) const {
    const auto spot = std::ranges::find(spots_, &entry, &mission::Spot::entry);
    return spot != spots_.end() && mission::is_filled_by_link(*spot) &&
           mission::is_space_packet(database_, id_);
  }

  Xml write_constant(const Entry::Constant& constant) {
    const auto size = (constant.bits + 7) / 8;
    std::vector<std::uint8_t> bytes(constant.bytes.rbegin(), constant.bytes.rend());
    bytes.resize(size);
    const auto entry = add(entries_, "FixedValueEntry", "binaryValue",
                           fmt::format("{:02X}", fmt::join(bytes.rbegin(), bytes.rend(), "")),
                           "sizeInBits", constant.bits);
    place(entry);
    return entry;
  }

  static Entry::Constant constant_for(const mission::Parameter& parameter,
                                      const mission::FixedValue& fixed) {
    const auto* number = std::get_if<Number>(fixed.value);
    const auto& encoding = parameter.encoding;
    if (number == nullptr) {
      const auto& [bits, prefix_bits, terminator] = parameter.extent;
      const auto& bytes = std::get<std::string>(*fixed.value);
      if (parameter.charset > mission::Charset::ascii || !bits || bits->value || prefix_bits > 0 ||
          bits->constant != 8 * std::ssize(bytes)) {
        throw Unwritable{
            fmt::format("the fixed {} does not fill a fixed size", quoted(parameter.name))};
      }
      return {bytes, 8 * bytes.size()};
    }
    const auto [raw, fits] = fixed.is_raw ? encoding.encode_raw(*number) : encoding.encode(*number);
    if (!fits || (!fixed.is_raw && (parameter.calibration_flaw || !parameter.contexts.empty()))) {
      throw Unwritable{fmt::format("the fixed {} has no one raw value", quoted(parameter.name))};
    }
    std::string bytes((encoding.width + 7) / 8, '\0');
    for (std::size_t rank = 0; rank < bytes.size(); ++rank) {
      bytes[parameter.order == std::endian::little ? rank : bytes.size() - 1 - rank] =
          static_cast<char>(raw >> 8 * rank);
    }
    return {std::move(bytes), encoding.width};
  }

  /// Yamcs repeats only the items of an array. Several values in one item are an aggregate.
  void write_list(const Entry& entry) {
    const auto* group = std::get_if<Entry::Group>(&entry.what);
    const auto parts = group != nullptr ? *group : Entry::Group{{entry.what}};
    const auto is_simple = [](const Entry& part) {
      return std::holds_alternative<ParameterId>(part.what) && !part.count &&
             part.condition.empty() && part.origin == Entry::Origin::previous_entry &&
             !part.offset.value && part.offset.constant == 0;
    };
    if (parts.empty() || !std::ranges::all_of(parts, is_simple) || entry.gap.value ||
        entry.gap.constant != 0) {
      throw Unwritable{"Yamcs repeats only arguments that follow each other without a gap"};
    }
    pugi::xml_document members;
    NameSet member_names;
    std::string own_name = "items";
    for (const auto& part : parts) {
      const auto& parameter = database_[std::get<ParameterId>(part.what)];
      const Writable writable(parameter, upwards);
      const auto member =
          add(members, "Member", "name", member_names.claim(writable.parameter.name));
      types_.write(member, "typeRef", writable, name_of_);
      own_name = parts.size() == 1 ? writable.parameter.name : own_name;
    }
    const auto name = names_.claim(own_name);
    const std::string item_type = parts.size() == 1
                                      ? members.first_child().attribute("typeRef").value()
                                      : types_.define("AggregateArgumentType", name, [&](Xml type) {
                                          auto list = add(type, "MemberList");
                                          for (const auto member : members.children()) {
                                            list.append_copy(member);
                                          }
                                        });
    const auto array_type = types_.define("ArrayArgumentType", name + "_list", [&](Xml type) {
      set(type, "arrayTypeRef", item_type);
      const auto dimension = add(add(type, "DimensionList"), "Dimension");
      auto last = *entry.count;
      --last.constant;
      write_amount(add(dimension, "StartingIndex"), {}, upwards, name_of_);
      write_amount(add(dimension, "EndingIndex"), last, upwards, name_of_);
    });
    const auto argument = add(arguments_, "Argument", "argumentTypeRef", array_type);
    describe(argument, name, parts.size() == 1 ? own_name : name, {});
    place(add(entries_, "ArgumentRefEntry", "argumentRef", name));
  }

  const mission::Database& database_;
  ContainerId id_;
  TypeWriter& types_;
  std::vector<mission::Spot> spots_;
  std::map<ParameterId, mission::FixedValue> fixed_;
  const Entry* crc_ = nullptr;

  Xml arguments_;
  Xml entries_;
  NameSet names_;
  std::map<ParameterId, std::pair<std::string, Writable>> scalars_;
  Entry::Origin origin_ = Entry::Origin::previous_entry;  ///< Of the next entry.
  mission::Amount offset_;

  NameOf name_of_ = [this](const mission::Reference& reference) {
    const auto found = scalars_.find(reference.parameter);
    if (found == scalars_.end()) {
      throw Unwritable{fmt::format("a size or a count depends on {}, which is no free argument",
                                   quoted(database_[reference.parameter].name))};
    }
    const auto& [name, writable] = found->second;
    writable.check(reference);
    if (!writable.parameter.encoding.is_integer() || !writable.parameter.labels.empty()) {
      throw Unwritable{fmt::format(
          "Yamcs takes a size or a count only from a bare whole number, and not from {}",
          quoted(name))};
    }
    return name;
  };
};

}  // namespace

void write_commands(const mission::Database& database, Xml section, Written& written) {
  TypeWriter types(database, upwards, add(section, "ArgumentTypeSet"), written);
  auto commands = add(section, "MetaCommandSet");
  const auto ids = mission::packets_of(database, upwards);
  NameSet names;
  NameSet container_names;
  for (const auto id : ids) {
    names.reserve(database[id].name);
  }
  for (const auto container :
       section.parent().child("TelemetryMetaData").child("ContainerSet").children()) {
    container_names.claim(container.attribute("name").value());
  }
  for (const auto id : ids) {
    const auto& container = database[id];
    const auto name = names.claim(container.name);
    const auto command = add(commands, "MetaCommand");
    describe(command, name, container.name, container.description);
    types.begin_command(container.name);
    try {
      CommandWriter(database, id, types).write(command, container_names.claim(name));
      ++written.telecommands;
    } catch (const Unwritable& unwritable) {
      commands.remove_child(command);
      written.omissions.push_back(
          {container.place, fmt::format("the telecommand {} is left out: {}",
                                        quoted(container.name), unwritable.cause)});
    }
  }
}

}  // namespace orrery::xtce::writing
