#include <algorithm>

#include <fmt/core.h>

#include "orrery/mission/contents.hpp"
#include "orrery/xtce/type_writer.hpp"

namespace orrery::xtce::writing {
namespace {

using mission::ContainerId;
using mission::Entry;
using mission::ParameterId;

constexpr auto downwards = mission::Direction::telemetry;

class TelemetryWriter {
 public:
  TelemetryWriter(const mission::Database& database, Xml section, Written& written)
      : database_(database),
        written_(written),
        types_(database, downwards, add(section, "ParameterTypeSet"), written),
        parameters_(add(section, "ParameterSet")),
        containers_(add(section, "ContainerSet")) {}

  void write() {
    for (const auto& parameter : database_.parameters) {
      parameter_names_.reserve(parameter.name);
    }
    for (const auto& container : database_.containers) {
      container_names_.reserve(container.name);
    }
    // In the database's order: the first that applies counts, and Yamcs begins with the first root.
    for (std::size_t index = 0; index < database_.containers.size(); ++index) {
      if (const auto& container = database_.containers[index]; container.direction == downwards) {
        note_carried(container.entries);
        parts_[static_cast<ContainerId>(index)] = {container_names_.claim(container.name),
                                                   add(containers_, "SequenceContainer")};
      }
    }
    for (const auto& [id, part] : parts_) {
      write_container(id);
      if (part.state != State::absent) {
        write_kind_of_header(part.element, database_, id);
      }
    }
    written_.packets = static_cast<std::size_t>(std::ranges::count_if(
        mission::packets_of(database_, downwards),
        [this](ContainerId id) { return parts_[id].state != State::absent; }));
  }

 private:
  enum class State : std::uint8_t {
    unwritten,
    whole,
    without_tail,  ///< It lacks values at the packet's end, which move no others.
    cut,           ///< It lacks its last entries.
    absent,
  };

  struct Part {
    std::string name;
    Xml element;
    State state = State::unwritten;
    bool counts_from_packet = false;
  };

  struct Declared {
    Writable writable;
    std::string name;
    std::optional<Unwritable> failure{};
  };

  void note(const mission::Container& container, std::string_view what, const std::string& cause) {
    written_.omissions.push_back(
        {container.place,
         fmt::format("the container {} {}: {}", quoted(container.name), what, cause)});
  }

  void note_carried(const std::vector<Entry>& entries) {
    for (const auto& entry : entries) {
      if (const auto* id = std::get_if<ParameterId>(&entry.what)) {
        carried_.insert(*id);
      } else if (const auto* group = std::get_if<Entry::Group>(&entry.what)) {
        note_carried(*group);
      }
    }
  }

  const Declared& declare(ParameterId id) {
    const auto& parameter = database_[id];
    auto found = declared_.find(id);
    if (found == declared_.end()) {
      Writable writable(parameter, downwards);
      auto name = parameter_names_.claim(writable.parameter.name);
      found = declared_.emplace(id, Declared{std::move(writable), std::move(name)}).first;
      auto& declared = found->second;
      const auto element = add(parameters_, "Parameter");
      const bool is_namesake = !own_names_.insert(parameter.name).second && !parameter.path.empty();
      describe(element, declared.name, is_namesake ? parameter.path : parameter.name,
               parameter.description);
      if (!carried_.contains(id)) {
        add(element, "ParameterProperties", "dataSource", "constant");
      }
      try {
        types_.write(element, "parameterTypeRef", declared.writable, name_of_);
        ++written_.parameters;
      } catch (const Unwritable& unwritable) {
        parameters_.remove_child(element);
        declared.failure = unwritable;
      }
    }
    if (found->second.failure) {
      throw Unwritable(*found->second.failure);
    }
    return found->second;
  }

  const Part& write_container(ContainerId id) {
    auto& part = parts_.at(id);
    if (part.state != State::unwritten) {
      return part;
    }
    const auto& container = database_[id];
    describe(part.element, part.name, container.name, container.description);
    if (container.is_abstract) {
      set(part.element, "abstract", true);
    }
    if (container.crc == mission::PacketCrc::appended) {
      write_crc(part.element);
    }
    const auto list = add(part.element, "EntryList");
    try {
      write_base(container, part.element);
    } catch (const Unwritable& unwritable) {
      note(container, "is left out", unwritable.cause);
      containers_.remove_child(part.element);
      part.state = State::absent;
      return part;
    }
    part.state = State::whole;
    for (bool is_in_tail = false; const auto& entry : container.entries) {
      is_in_tail = entry.origin == Entry::Origin::packet_end ||
                   (is_in_tail && entry.origin == Entry::Origin::previous_entry);
      try {
        if (is_in_tail) {
          throw Unwritable{"Yamcs does not place a value from the end of a packet"};
        }
        write_entry(list, entry, part);
      } catch (const Unwritable& unwritable) {
        note(container, fmt::format("{} {}", is_in_tail ? "lacks" : "ends before", title_of(entry)),
             unwritable.cause);
        part.state = is_in_tail ? State::without_tail : State::cut;
        if (!is_in_tail) {
          break;
        }
      }
    }
    return part;
  }

  void write_base(const mission::Container& container, Xml element) {
    if (container.flaw) {
      throw Unwritable{container.flaw->message};
    }
    if (!container.base) {
      return;
    }
    const auto& base = write_container(*container.base);
    if (base.state >= State::cut) {
      throw Unwritable{
          fmt::format("its base {} is not whole", quoted(database_[*container.base].name))};
    }
    write_criteria(
        add(add(element, "BaseContainer", "containerRef", base.name), "RestrictionCriteria"),
        container.criteria, database_, name_of_);
  }

  [[nodiscard]] std::string title_of(const Entry& entry) const {
    if (const auto* id = std::get_if<ParameterId>(&entry.what)) {
      return quoted(database_[*id].name);
    }
    if (const auto* id = std::get_if<ContainerId>(&entry.what)) {
      return quoted(database_[*id].name);
    }
    const auto* group = std::get_if<Entry::Group>(&entry.what);
    return group != nullptr && !group->empty() ? title_of(group->front()) : "its next entry";
  }

  /// It adds all of the entry to the list, or nothing.
  void write_entry(Xml list, const Entry& entry, Part& part) {
    pugi::xml_document draft;
    const auto element = write_subject(draft, entry);
    write_location(element, entry.origin, entry.offset);
    const auto repeats = repeats_of(entry);
    if (entry.count && repeats == 1) {
      write_amount(add(add(element, "RepeatEntry"), "Count"), *entry.count, downwards, name_of_);
    }
    write_criteria(add(element, "IncludeCondition"), entry.condition, database_, name_of_);
    part.counts_from_packet |= entry.origin == Entry::Origin::packet_start;
    list.append_copy(element);
    for (std::int64_t repeat = 1; repeat < repeats; ++repeat) {
      auto again = list.append_copy(element);
      again.remove_children();
      write_location(again, Entry::Origin::previous_entry, entry.gap);
      again.append_copy(element.child("IncludeCondition"));
    }
  }

  /// How often it is written. Yamcs leaves no gap between repeats, so those are written one by one.
  static std::int64_t repeats_of(const Entry& entry) {
    constexpr std::int64_t most_written_out = 10'000;
    if (!entry.count || (!entry.gap.value && entry.gap.constant == 0)) {
      return 1;
    }
    if (entry.gap.value || entry.count->value || entry.count->constant > most_written_out) {
      throw Unwritable{"Yamcs leaves no gap between repeats"};
    }
    return std::max<std::int64_t>(entry.count->constant, 1);
  }

  Xml write_subject(Xml parent, const Entry& entry) {
    if (const auto* id = std::get_if<ParameterId>(&entry.what)) {
      return add(parent, "ParameterRefEntry", "parameterRef", declare(*id).name);
    }
    if (const auto* group = std::get_if<Entry::Group>(&entry.what)) {
      return add(parent, "ContainerRefEntry", "containerRef", write_group(*group));
    }
    if (const auto* id = std::get_if<ContainerId>(&entry.what)) {
      const auto& included = write_container(*id);
      if (included.state != State::whole || included.counts_from_packet) {
        throw Unwritable{"that container cannot be written as a part of another"};
      }
      return add(parent, "ContainerRefEntry", "containerRef", included.name);
    }
    const auto* flaw = std::get_if<Mistake>(&entry.what);
    throw Unwritable{flaw != nullptr ? flaw->message : "XTCE has constants only in telecommands"};
  }

  /// As a container of its own, or of all groups that are alike.
  std::string write_group(const Entry::Group& group) {
    pugi::xml_document draft;
    Part part{{}, add(draft, "SequenceContainer", "abstract", true)};
    const auto list = add(part.element, "EntryList");
    for (const auto& entry : group) {
      if (entry.origin != Entry::Origin::previous_entry) {
        throw Unwritable{"XTCE cannot place a part of a group from outside of the group"};
      }
      write_entry(list, entry, part);
    }
    const auto [known, is_new] = groups_.try_emplace(text_of(list));
    if (is_new) {
      known->second = container_names_.claim("group");
      containers_.append_copy(part.element).prepend_attribute("name") = known->second.c_str();
    }
    return known->second;
  }

  const mission::Database& database_;
  Written& written_;
  TypeWriter types_;
  Xml parameters_;
  Xml containers_;
  NameSet parameter_names_;
  NameSet container_names_;
  std::set<std::string_view> own_names_;
  std::set<ParameterId> carried_;  ///< By any container.
  std::map<ParameterId, Declared> declared_;
  std::map<ContainerId, Part> parts_;
  std::map<std::string, std::string> groups_;  ///< The names, by the text of the entries.
  NameOf name_of_ = [this](const mission::Reference& reference) {
    const auto& declared = declare(reference.parameter);
    declared.writable.check(reference);
    return declared.name;
  };
};

}  // namespace

void write_telemetry(const mission::Database& database, Xml section, Written& written) {
  TelemetryWriter(database, section, written).write();
}

}  // namespace orrery::xtce::writing
