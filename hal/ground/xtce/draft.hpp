#pragma once

#include <array>
#include <deque>
#include <set>
#include <tuple>

#include "orrery/mission/database.hpp"
#include "orrery/xtce/data_type.hpp"
#include "orrery/xtce/names.hpp"

namespace orrery::xtce {

struct Variable;

/// A MetaCommand.
struct Command {
  Element definition;
  std::string path;
  mission::ContainerId id{};
  Element container{};
  const Command* base = nullptr;  ///< These form no loop.
  std::optional<Mistake> flaw{};
  std::set<const Variable*> placed{};  ///< By the entries of its own container.
};

/// A Parameter or an Argument; or a member or the item of one.
struct Variable {
  Element definition;
  std::string name;  ///< "WHOLE.member"
  std::string path;
  const Command* command = nullptr;
  const Variable* whole = nullptr;
  const DataType* type = nullptr;
  std::optional<mission::ParameterId> id{};  ///< Unless it is an aggregate or an array.
  std::vector<Variable*> parts{};
  std::size_t entries = 1;           ///< That it takes in a container, with its parts.
  std::optional<Mistake> flaw{};     ///< Why it is not known how many bits it takes.
  std::array<bool, 2> is_carried{};  ///< By some container, for each direction.
  bool is_referred_to = false;       ///< By a condition, a size or a count.
};

/// What a reference can mean, beside the parameters of the space systems.
struct Scope {
  const Command* command = nullptr;    ///< Its arguments, and those of its bases.
  const Variable* variable = nullptr;  ///< The other members of its aggregate.
  std::optional<mission::Direction> direction{};
};

/// A database while it is read.
class Draft {
 public:
  static constexpr std::size_t max_mebibytes = 512;

  /// Lists a flaw, once.
  void note(const Mistake& flaw);

  /// Lists and returns the flaw that `read` fails on.
  template <class Read>
  std::optional<Mistake> attempt(const Read& read) {
    try {
      read();
      return std::nullopt;
    } catch (const Mistake& flaw) {
      note(flaw);
      return flaw;
    }
  }

  /// Counts what a definition takes each time that it is used. Throws a Refusal past the limit.
  void spend(Element where, std::size_t bytes);

  mission::Parameter& operator[](mission::ParameterId id) {
    return database.parameters[index_of(id)];
  }
  mission::Container& operator[](mission::ContainerId id) {
    return database.containers[index_of(id)];
  }

  bool names_yamcs = false;  ///< Anywhere in the file.
  mission::Database database;
  Names parameter_types{"parameter type"};
  Names argument_types{"argument type"};
  Names parameters{"parameter"};  ///< With indices of `variables`.
  Names arguments{"argument"};    ///< The same.
  std::unordered_map<const void*, DataType> types;
  std::deque<Variable> variables;

 private:
  std::set<std::tuple<int, int, std::string>> noted_;
  std::size_t spent_ = 0;
};

}  // namespace orrery::xtce
