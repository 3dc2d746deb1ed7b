#include "orrery/xtce/reader.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "orrery/core/text.hpp"
#include "orrery/mission/contents.hpp"
#include "orrery/xtce/commands.hpp"
#include "orrery/xtce/variables.hpp"

namespace orrery::xtce {
namespace {

/// Definitions refer to each other in any order, so all are collected before any is read.
class SpaceSystems {
 public:
  mission::Database read(Element root, bool names_yamcs) && {
    draft_.names_yamcs = names_yamcs;
    draft_.database.name = root.name();
    collect_system(root);
    commands_.find_bases();
    declare_variables(draft_, parameters_, commands_.all());
    commands_.declare_containers();
    containers_.declare_the_rest();
    link_variables(draft_);
    containers_.read_all();
    commands_.read_all();
    containers_.note_included_crcs();
    return std::move(draft_.database);
  }

 private:
  /// What is not known in a list is a flaw of its own, and the rest of the list is read.
  void for_each_in(Element list, std::string_view tags, std::string_view unread, auto visit) {
    draft_.attempt([&] { list.allow(tags, unread); });
    for (const auto element : list.children(tags)) {
      draft_.attempt([&] { visit(element); });
    }
  }

  void collect_system(Element system) {
    std::ignore = path_of(system);
    for_each_in(system, "SpaceSystem TelemetryMetaData CommandMetaData",
                "Header ServiceSet operationalStatus", [&](Element part) {
                  if (part.tag() == "SpaceSystem") {
                    collect_system(part);
                  } else {
                    collect_sets(part);
                  }
                });
  }

  void collect_sets(Element holder) {
    constexpr std::string_view sets =
        "ParameterTypeSet ArgumentTypeSet ParameterSet ContainerSet CommandContainerSet "
        "MetaCommandSet AlgorithmSet";
    for_each_in(holder, sets, "StreamSet MessageSet", [&](Element set) {
      const auto tag = set.tag();
      if (tag == "ParameterSet") {
        for_each_in(set, "Parameter", "ParameterRef",
                    [&](Element each) { parameters_.push_back(each); });
      } else if (tag == "MetaCommandSet") {
        for_each_in(set, "MetaCommand BlockMetaCommand", "MetaCommandRef",
                    [&](Element each) { commands_.define(each); });
      } else if (tag.ends_with("ContainerSet")) {
        for_each_in(set, tag == "ContainerSet" ? "SequenceContainer" : "CommandContainer", "",
                    [&](Element each) { containers_.define(each); });
      } else if (tag == "AlgorithmSet") {
        for (const auto algorithm : set.children()) {
          draft_.note(algorithm.mistake("algorithms are not run, so their outputs have no value"));
        }
      } else {
        collect_types(set,
                      tag == "ArgumentTypeSet" ? draft_.argument_types : draft_.parameter_types);
      }
    });
  }

  void collect_types(Element set, Names& names) {
    draft_.attempt([&] { set.refuse_text(); });
    for (const auto type : set.children()) {
      draft_.attempt([&] {
        const auto path = path_of(type);
        draft_.spend(type, path.size());
        names.add(path, type);
      });
    }
  }

  Draft draft_;
  std::vector<Element> parameters_;
  Containers containers_{draft_};
  Commands commands_{draft_, containers_};
};

bool names_yamcs(std::string_view bytes) {
  return std::ranges::any_of(std::array{"Yamcs", "yamcs", "YAMCS"}, [&](std::string_view name) {
    return bytes.find(name) != std::string_view::npos;
  });
}

}  // namespace

tl::expected<mission::Database, Mistake> read(std::string_view bytes, const std::string& file) {
  try {
    const Document document(bytes, file);
    const auto root = document.root();
    if (root.tag() != "SpaceSystem") {
      root.fail(fmt::format("this is not XTCE: it begins with {}, and not with SpaceSystem",
                            quoted(root.tag())));
    }
    auto database = SpaceSystems().read(root, names_yamcs(bytes));
    mission::settle(database);
    std::ranges::stable_sort(database.flaws, {}, [](const Mistake& flaw) {
      return std::pair(flaw.place.line, flaw.place.column);
    });
    return database;
  } catch (const Refusal& refused) {
    return tl::unexpected(refused.mistake);
  } catch (const Mistake& mistake) {
    return tl::unexpected(mistake);
  }
}

}  // namespace orrery::xtce
