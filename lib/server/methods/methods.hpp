#pragma once

#include <string_view>
#include <vector>

#include "orrery/methods/call.hpp"

namespace orrery {

struct MethodParameter {
  enum class Type { text, texts, integer, number, boolean, time, value, object, objects, any };

  std::string_view name;
  Type type;
  std::string_view description;
  bool required = true;
};

/// One row drives a method's dispatch, the check of its parameters and its entry in rpc.discover.
struct Method {
  /// Who may call it while a procedure holds the bench. Anyone may call one that only reads.
  enum class Access {
    holder,
    watchers,  ///< It changes nothing in the run.
    safety,    ///< Anyone, but it counts as someone else's command.
  };

  std::string_view name;
  Job::Kind kind;
  std::string_view summary;
  std::vector<MethodParameter> parameters;
  std::string_view result;
  void (*handle)(Call& call);
  Access access = Access::holder;
};

std::vector<Method> run_methods();
std::vector<Method> data_methods();
std::vector<Method> event_methods();
std::vector<Method> fault_methods();
std::vector<Method> stream_methods();
std::vector<Method> check_methods();
std::vector<Method> checkpoint_methods();
std::vector<Method> trace_methods();

/// The server's own methods, and those of the registry's modules.
std::vector<Method> all_methods(const Registry& registry);

/// The method of that name, after checking the names of its parameters. Throws RpcError.
const Method& find_method(const std::vector<Method>& methods, std::string_view name,
                          const Json& params);

}  // namespace orrery
