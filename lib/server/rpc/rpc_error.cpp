#include "orrery/rpc/rpc_error.hpp"

#include <fmt/core.h>

namespace orrery {

RpcError rpc_error(const Error& error) {
  if (error.blame == Blame::input) {
    return {RpcCode::invalid_params, error.message};
  }
  return {error.blame == Blame::host ? RpcCode::host_unfit : RpcCode::refused, error.message};
}

Blame blame_of(RpcCode code) {
  if (code == RpcCode::refused || code == RpcCode::internal_error) {
    return Blame::run;
  }
  return code == RpcCode::host_unfit ? Blame::host : Blame::input;
}

RpcError rpc_error(const std::vector<Mistake>& mistakes) {
  const auto more = mistakes.size() > 1 ? fmt::format(" (and {} more)", mistakes.size() - 1) : "";
  return {RpcCode::bad_scenario,
          mistakes.front().describe() + more,
          {{"errors", mistakes_json(mistakes)}}};
}

Json mistakes_json(const std::vector<Mistake>& mistakes) {
  auto list = Json::array();
  for (const auto& [place, message] : mistakes) {
    list.push_back({{"file", place.file},
                    {"line", place.line},
                    {"column", place.column},
                    {"message", message}});
  }
  return list;
}

}  // namespace orrery
