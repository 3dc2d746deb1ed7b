#include "orrery/rpc/client.hpp"

#include <array>
#include <cerrno>

#include <poll.h>
#include <sys/socket.h>

#include "orrery/rpc/socket_file.hpp"

namespace orrery {
namespace {

tl::unexpected<RpcError> lost(std::string message) {
  return tl::unexpected(RpcError{RpcCode::host_unfit, std::move(message)});
}

}  // namespace

Result<Client> Client::connect(const std::filesystem::path& socket) {
  return connect_to(socket).map([](Descriptor connected) { return Client(std::move(connected)); });
}

Answer Client::call(std::string_view method, const Json& params) {
  request(method, params);
  return reply();
}

void Client::request(std::string_view method, const Json& params) {
  const auto line =
      dump({{"jsonrpc", "2.0"}, {"id", 1}, {"method", method}, {"params", params}}) + '\n';
  // If this fails, the daemon's last words or the end of the connection say why.
  send(socket_.get(), line.data(), line.size(), MSG_NOSIGNAL);
}

Answer Client::reply() {
  for (;;) {
    auto document = receive();
    if (!document) {
      return document;
    }
    if (document->contains("result")) {
      return Answer(tl::in_place, std::move((*document)["result"]));
    }
    if (document->contains("error")) {
      auto& error = (*document)["error"];
      return tl::unexpected(RpcError{static_cast<RpcCode>(error.value("code", 0)),
                                     error.value("message", ""), std::move(error["data"])});
    }
  }
}

bool Client::await(std::chrono::milliseconds patience) {
  std::size_t searched = 0;
  while (!is_closed_ && input_.find('\n', searched) == std::string::npos) {
    pollfd readable{socket_.get(), POLLIN, 0};
    if (poll(&readable, 1, static_cast<int>(patience.count())) <= 0) {
      return false;
    }
    std::array<char, 65'536> chunk{};
    const auto size = recv(socket_.get(), chunk.data(), chunk.size(), 0);
    is_closed_ = size == 0 || (size < 0 && errno != EINTR);
    searched = input_.size();
    input_.append(chunk.data(), std::max<std::ptrdiff_t>(size, 0));
  }
  return true;
}

Answer Client::receive() {
  while (!await(std::chrono::hours(1))) {
  }
  const auto end = input_.find('\n');
  if (end == std::string::npos) {
    return lost("the daemon closed the connection");
  }
  auto document = Json::parse(std::string_view(input_).substr(0, end), nullptr, false);
  input_.erase(0, end + 1);
  if (!document.is_object()) {
    return lost("what answers on that socket is not an Orrery daemon");
  }
  return Answer(tl::in_place, std::move(document));
}

}  // namespace orrery
