#pragma once

#include <string>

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

inline RpcError rpc_error(const Error& error) {
  if (error.blame == Blame::input) {
    return {RpcCode::invalid_params, error.message};
  }
  return {error.blame == Blame::host ? RpcCode::host_unfit : RpcCode::refused, error.message};
}

inline Blame blame_of(RpcCode code) {
  if (code == RpcCode::refused || code == RpcCode::internal_error) {
    return Blame::run;
  }
  return code == RpcCode::host_unfit ? Blame::host : Blame::input;
}

using Answer = tl::expected<Json, RpcError>;

}  // namespace orrery
