#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include "orrery/config/mistakes.hpp"
#include "orrery/rpc/json.hpp"

namespace orrery {

/// JSON-RPC's own codes, and then ours.
enum class RpcCode {
  parse_error = -32700,
  invalid_request = -32600,
  unknown_method = -32601,
  invalid_params = -32602,
  internal_error = -32603,
  refused = -32000,       ///< Not in the run's present state.
  bad_scenario = -32001,  ///< `data.errors` lists the mistakes.
  host_unfit = -32002,
};

/// The error of a reply. A method throws it to refuse a call.
struct RpcError {
  RpcCode code;
  std::string message;
  Json data{};
};

RpcError rpc_error(const Error& error);

/// For a file with at least one mistake. They are sorted.
RpcError rpc_error(const std::vector<Mistake>& mistakes);

/// `[{file, line, column, message}]`
Json mistakes_json(const std::vector<Mistake>& mistakes);

Blame blame_of(RpcCode code);

/// The value of a result. Its error is thrown as an RpcError.
template <class T>
T value_or_refuse(Result<T> result) {
  if (!result) {
    throw rpc_error(result.error());
  }
  if constexpr (!std::is_void_v<T>) {
    return std::move(*result);
  }
}

using Answer = tl::expected<Json, RpcError>;

}  // namespace orrery
