#include "orrery/mib/telemetry_packets.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "orrery/mib/parameter_type.hpp"
#include "orrery/mib/telemetry_parameters.hpp"

namespace orrery::mib {
namespace {

using mission::ContainerId;
using mission::Entry;
using mission::ParameterId;

constexpr std::int64_t last_byte = mission::Database::max_packet_size - 1;
constexpr std::int64_t any_apid = 99'999;

class PacketReader {
 public:
  explicit PacketReader(Draft& draft) : draft_(draft), parameters_(draft) {}

  void read() {
    add_header();
    for (const auto& pic : draft_["pic"].rows()) {
      draft_.attempt([&] {
        keys_[{pic.whole("APID", 0, any_apid, any_apid), pic.whole("TYPE", 0, 255),
               pic.whole("STYPE", 0, 255)}]
            .push_back(&pic);
      });
    }
    std::vector<std::pair<const Row*, Service>> packets;
    for (const auto& pid : draft_["pid"].rows()) {
      draft_.attempt([&] {
        if (pid.letter("VALID", "YN") == 'Y') {
          const auto& service = packets.emplace_back(&pid, service_of(pid)).second;
          if (service.is_pus()) {
            pus_apids_.insert(service.apid);
          }
        }
      });
    }
    for (const auto& packet : packets) {
      draft_.attempt([&] { add_packet(*packet.first, packet.second); });
    }
  }

 private:
  struct Service {
    std::int64_t apid;
    std::int64_t type;
    std::int64_t subtype;

    [[nodiscard]] bool is_pus() const { return type != 0 || subtype != 0; }
    auto operator<=>(const Service&) const = default;
  };

  /// A hidden number that tells packets apart.
  struct Key {
    ParameterId parameter;
    std::int64_t start;
    std::int64_t bits;
  };

  struct Branch {
    ContainerId container;
    std::array<std::optional<Key>, 2> keys{};
    std::map<std::array<std::int64_t, 2>, ContainerId> packets{};
  };

  static Service service_of(const Row& pid) {
    const Service service{pid.whole("APID", 0, 2047), pid.whole("TYPE", 0, 255),
                          pid.whole("STYPE", 0, 255)};
    // The time report is listed under its service, but has no header that says so.
    const bool is_time_report =
        service.apid == 0 && service.type == 9 && pid.text("DFHSIZE") == "6";
    return is_time_report ? Service{} : service;
  }

  Key add_key(std::string name, std::int64_t start, std::int64_t bits, std::int64_t initial = 0) {
    return {draft_.add_hidden(std::move(name), bits, initial), start, bits};
  }

  static Entry entry_of(const Key& key) { return placed(key.start, key.parameter); }

  void add_header() {
    mission::Container root{.name = "space packet", .is_abstract = true};
    const auto add_field = [&](std::string name, std::int64_t start, std::int64_t bits,
                               std::int64_t initial = 0) {
      const auto key = add_key(std::move(name), start, bits, initial);
      root.entries.push_back(entry_of(key));
      return key.parameter;
    };
    add_field("version", 0, 3);
    add_field("packet type", 3, 1);
    has_service_ = add_field("secondary header flag", 4, 1);
    apid_ = add_field("APID", 5, 11);
    add_field("sequence flags", 16, 2, 3);
    add_field("sequence count", 18, 14);
    add_field("packet length", 32, 16);
    root_ = draft_.add(std::move(root));
    pus_version_ = add_key("PUS version", 48, 4, 2);
    type_ = add_key("service", 56, 8);
    subtype_ = add_key("subtype", 64, 8);
  }

  ContainerId container_of_apid(const Service& service) {
    const auto [found, is_new] = apids_.try_emplace({service.apid, service.is_pus()});
    if (is_new) {
      mission::Container container{.name = fmt::format("APID {}", service.apid),
                                   .is_abstract = true,
                                   .base = root_,
                                   .criteria = {{equals(apid_, service.apid)}}};
      if (pus_apids_.contains(service.apid)) {
        container.criteria.comparisons.push_back(equals(has_service_, service.is_pus() ? 1 : 0));
      }
      if (service.is_pus()) {
        container.entries = {entry_of(pus_version_), entry_of(type_), entry_of(subtype_)};
      }
      found->second = draft_.add(std::move(container));
    }
    return found->second;
  }

  std::array<std::optional<Key>, 2> add_keys(const Service& service) {
    auto found = keys_.find(service);
    found = found != keys_.end() ? found : keys_.find({any_apid, service.type, service.subtype});
    if (found == keys_.end()) {
      return {};
    }
    const auto place_in = [](const Row* pic) {
      return std::array{pic->whole("PI1_OFF", -1, last_byte), pic->whole("PI1_WID", 0, 63, 0),
                        pic->whole("PI2_OFF", -1, last_byte, -1), pic->whole("PI2_WID", 0, 63, 0)};
    };
    const auto place = place_in(found->second.front());
    draft_.spend(found->second.size());
    for (const auto* pic : found->second) {
      if (place_in(pic) != place) {
        throw pic->mistake("TYPE", "has other keys on an earlier line, with this subtype and APID");
      }
    }
    std::array<std::optional<Key>, 2> keys;
    for (std::size_t index = 0; index < keys.size(); ++index) {
      if (const auto byte = place[2 * index], bits = place[2 * index + 1]; byte >= 0 && bits > 0) {
        keys[index] = add_key(fmt::format("PI{}", index + 1), 8 * byte, bits);
      }
    }
    return keys;
  }

  Branch& branch_of(const Service& service) {
    if (const auto found = branches_.find(service); found != branches_.end()) {
      return found->second;
    }
    const auto keys = add_keys(service);
    mission::Container container{
        .name = fmt::format("TM({},{}) of APID {}", service.type, service.subtype, service.apid),
        .is_abstract = true,
        .base = container_of_apid(service)};
    if (service.is_pus()) {
      container.criteria = {
          {equals(type_.parameter, service.type), equals(subtype_.parameter, service.subtype)}};
    }
    for (const auto& key : keys) {
      if (key) {
        container.entries.push_back(entry_of(*key));
      }
    }
    return branches_.emplace(service, Branch{draft_.add(std::move(container)), keys}).first->second;
  }

  std::string name_of(const Row& pid, std::int64_t spid) {
    const auto rows = draft_["tpcf"].rows_of(pid.text("SPID"));
    const bool has_name = !rows.empty() && rows.front()->has("NAME");
    auto name = has_name ? std::string(rows.front()->text("NAME")) : fmt::format("SPID_{}", spid);
    for (auto number = spid; !names_.insert(name).second; number = pid.place().line) {
      name += fmt::format("_{}", number);
    }
    return name;
  }

  void add_packet(const Row& pid, const Service& service) {
    const auto spid = pid.whole("SPID", 0, std::numeric_limits<std::uint32_t>::max());
    auto& branch = branch_of(service);
    const bool has_crc = pid.whole("CHECK", 0, 1, 0) == 1;
    mission::Container packet{
        .description = std::string(pid.text("DESCR")),
        .base = branch.container,
        .crc = has_crc ? mission::PacketCrc::appended : mission::PacketCrc::none,
        .place = pid.place()};
    std::array<std::int64_t, 2> values{};
    for (std::size_t index = 0; index < values.size(); ++index) {
      const auto* column = index == 0 ? "PI1_VAL" : "PI2_VAL";
      if (const auto& key = branch.keys[index]) {
        values[index] = pid.whole(column, 0, most_in_bits(key->bits), 0);
        packet.criteria.comparisons.push_back(equals(key->parameter, values[index]));
      } else if (pid.has(column) && pid.real(column) != 0) {
        throw pid.mistake(column, "cannot be recognised: pic.dat does not say where this key is");
      }
    }
    packet.name = name_of(pid, spid);
    packet.path = fmt::format("/{}", spid);
    if (const auto twin = branch.packets.find(values); twin != branch.packets.end()) {
      auto& other = draft_.database().containers[index_of(twin->second)];
      other.flaw = pid.mistake("SPID", fmt::format("has the same keys as line {}, so neither is "
                                                   "used; set PID_VALID of one to N",
                                                   other.place.line));
      throw Mistake(*other.flaw);
    }
    add_entries(packet, pid);
    branch.packets[values] = draft_.add(std::move(packet));
  }

  /// One packet can have rows in both plf and vpd.
  void add_entries(mission::Container& packet, const Row& pid) {
    const auto start = 8 * pid.whole("DFHSIZE", 0, last_byte, 0);
    const bool is_variable = pid.has("TPSD") && pid.real("TPSD") != -1;
    const auto variable = is_variable ? draft_["vpd"].rows_of(pid.text("TPSD")) : Table::Rows();
    const auto fixed = draft_["plf"].rows_of(pid.text("SPID"));
    draft_.spend(variable.size() + fixed.size());
    std::set<std::string_view> variable_names;
    for (const auto* vpd : variable) {
      variable_names.insert(vpd->text("NAME"));
    }
    auto& entries = packet.entries;
    for (const auto* plf : fixed) {
      if (!variable_names.contains(plf->text("NAME"))) {
        draft_.attempt([&] { entries.push_back(fixed_entry(*plf)); });
      }
    }
    std::ranges::stable_sort(entries, {}, [](const Entry& entry) { return entry.offset.constant; });
    Entry::Group group;
    const auto flaw = draft_.attempt([&] {
      if (is_variable && variable.empty()) {
        throw pid.mistake("TPSD", "is not in vpd.dat");
      }
      if (is_variable && !pid.has("DFHSIZE")) {
        throw pid.mistake("DFHSIZE",
                          "is missing; it is the byte at which the rows of vpd.dat begin");
      }
      group = nest(sorted_by("POS", variable), [this](const Row& vpd) { return element_of(vpd); });
    });
    // Even an empty group makes the packet as long as its headers.
    entries.push_back(flaw ? Entry{*flaw} : placed(start, std::move(group)));
  }

  Entry fixed_entry(const Row& plf) {
    const auto parameter = parameters_.named_by(plf, "NAME");
    auto entry =
        placed(8 * plf.whole("OFFBY", 0, last_byte) + plf.whole("OFFBI", 0, 7, 0), parameter);
    if (const auto count = plf.whole("NBOCC", 0, 8 * last_byte, 1); count > 1) {
      const auto bits = bits_of(draft_.database()[parameter]);
      if (!bits) {
        throw plf.mistake("NBOCC", "repeats a parameter whose size varies");
      }
      entry.count = {count};
      entry.gap = {plf.whole("LGOCC", *bits, 8 * last_byte) - *bits};
    }
    return entry;
  }

  Element element_of(const Row& vpd) {
    Element element;
    const auto flaw = draft_.attempt([&] {
      const auto offset = vpd.whole("OFFSET", -32'768, 32'767, 0);
      const bool has_group = vpd.whole("GRPSIZE", 0, 9999, 0) > 0;
      const auto repeats = vpd.whole("FIXREP", -1, 8 * last_byte, 0);
      if (repeats < 0 || (repeats > 0 && !has_group)) {
        throw vpd.mistake("FIXREP", "is supported only above 0, and with a group");
      }
      if (repeats > 0) {  // Its parameter is not in the packet.
        element = {Entry{.what = Entry::Group(), .offset = {offset}}, {repeats}};
        return;
      }
      const auto id = parameters_.named_by(vpd, "NAME");
      const auto& parameter = draft_.database()[id];
      if (has_group && !is_whole(parameter)) {
        throw vpd.mistake("NAME", "counts a group, but is no whole number");
      }
      const auto slot = draft_["pcf"].named_by(vpd, "NAME").whole("WIDTH", 0, 8 * last_byte, 0);
      const auto padding = std::max<std::int64_t>(0, slot - bits_of(parameter).value_or(slot));
      element = {Entry{.what = id, .offset = {offset + padding}}, {0, {{id, true}}}};
      if (vpd.letter("CHOICE", "NY") == 'Y') {
        const auto choice = vpd.mistake("CHOICE", "is not supported, so the packet ends here");
        draft_.note(choice);
        element.entry = Entry{Entry::Group{*element.entry, {choice}}};
      }
    });
    return flaw ? Element{Entry{*flaw}} : element;
  }

  Draft& draft_;
  TelemetryParameters parameters_;

  ContainerId root_{};
  ParameterId has_service_{};
  ParameterId apid_{};
  Key pus_version_{};
  Key type_{};
  Key subtype_{};

  std::map<Service, std::vector<const Row*>> keys_;
  std::set<std::int64_t> pus_apids_;
  std::map<std::pair<std::int64_t, bool>, ContainerId> apids_;
  std::map<Service, Branch> branches_;
  std::unordered_set<std::string> names_;
};

}  // namespace

void read_telemetry(Draft& draft) {
  PacketReader(draft).read();
}

}  // namespace orrery::mib
