#include "orrery/console/site.hpp"

#include <system_error>

#include <fmt/format.h>
#include <sys/random.h>

#include "orrery/rpc/rpc_error.hpp"

namespace orrery::console {
namespace {

std::string make_token() {
  std::array<std::uint8_t, 16> bytes{};
  if (getrandom(bytes.data(), bytes.size(), 0) != std::ssize(bytes)) {
    throw std::system_error(errno, std::generic_category(), "cannot make a token");
  }
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

/// Takes the same time wherever the first difference is.
bool starts_with_secret(std::string_view text, std::string_view secret) {
  if (text.size() < secret.size()) {
    return false;
  }
  int difference = 0;
  for (std::size_t index = 0; index < secret.size(); ++index) {
    difference |= text[index] ^ secret[index];
  }
  return difference == 0;
}

HttpResponse plain_text(int status, const std::string& sentence) {
  return {status, "text/plain; charset=utf-8", sentence + '\n'};
}

Json call_source(Source& source, const std::string& body) {
  const auto request = parse_request(body).map(plain).value_or(Json());
  if (!request.is_object() || !request.value("method", Json()).is_string() ||
      !request.value("params", Json::object()).is_object()) {
    throw RpcError{RpcCode::invalid_request, R"(expected {"method": "NAME", "params": {...}})"};
  }
  try {
    return source.call(request["method"], request.value("params", Json::object()));
  } catch (const Json::exception& exception) {
    throw RpcError{RpcCode::invalid_params, exception.what()};
  }
}

}  // namespace

Site::Site(int port, Assets assets, Source& source)
    : port_(port), root_('/' + make_token() + '/'), assets_(std::move(assets)), source_(source) {}

std::string Site::link() const {
  return fmt::format("http://127.0.0.1:{}{}", port_, root_);
}

HttpResponse Site::respond(const HttpRequest& request) const {
  // Another name for this address is how a foreign page would pass for this one.
  if (!is_own(request.host)) {
    return plain_text(403, fmt::format("The console answers only as 127.0.0.1:{0} or "
                                       "localhost:{0}. A tunnel needs that port at both ends.",
                                       port_));
  }
  if (request.origin && request.origin != "http://" + request.host) {
    return plain_text(403, "The console answers only its own page.");
  }
  if (!starts_with_secret(request.path, root_)) {
    return plain_text(403, "Open the whole link that `orrery console` printed when it started.");
  }
  const auto name = std::string_view(request.path).substr(root_.size());
  if (request.method == "POST" && name == "call") {
    return answer(request.body);
  }
  const auto asset = assets_.find(name);
  return asset != assets_.end() && request.method != "POST"
             ? asset->second
             : plain_text(404, "The console has no such page.");
}

bool Site::is_own(const std::string& host) const {
  const auto port = port_ == 80 ? "" : fmt::format(":{}", port_);
  return host == "127.0.0.1" + port || host == "localhost" + port;
}

HttpResponse Site::answer(const std::string& body) const {
  Json reply;
  try {
    reply["result"] = call_source(source_, body);
  } catch (const RpcError& error) {
    reply = {{"error",
              {{"code", static_cast<int>(error.code)},
               {"message", error.message},
               {"data", error.data}}}};
  }
  return {200, "application/json", dump(reply)};
}

}  // namespace orrery::console
