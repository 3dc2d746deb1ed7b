#include <csignal>
#include <iostream>

#include "daemon/cli/verb.hpp"
#include "daemon/registry.hpp"
#include "orrery/console/server.hpp"
#include "orrery/console/site.hpp"
#include "orrery/core/text.hpp"

namespace orrery {
namespace {

std::atomic<bool> console_is_ending{false};
std::atomic<const console::Server*> console_server{nullptr};

void end_console(int /*signal*/) {
  console_is_ending = true;
  if (const auto* server = console_server.load()) {
    server->interrupt();
  }
}

Result<int> console_port(const Arguments& given) {
  const auto port = given.has("--port") ? parse_integer(given.one("--port")).value_or(-1) : 0;
  if (port < 0 || port > UINT16_MAX) {
    return failure("--port takes a number from 0 to 65535, not " + quoted(given.one("--port")));
  }
  return static_cast<int>(port);
}

Result<std::unique_ptr<console::Source>> console_source(const Arguments& given) {
  if (given.has("FILE")) {
    return console::recorded_source(given.one("FILE"), built_in_registry().codecs,
                                    console_is_ending);
  }
  const auto socket = socket_of(given);
  if (const auto client = Client::connect(socket); !client) {
    std::cerr << "warning: " << client.error().message << "\nThe page will wait for it.\n";
  }
  const auto rights = given.has("--read-only") ? console::Rights::watch : console::Rights::operate;
  return console::live_source(socket, rights, console_is_ending);
}

int serve_console(const Arguments& given, Output& output) {
  const auto server = value_or_refuse(console_port(given).and_then(console::Server::listen));
  auto assets = value_or_refuse(console::read_assets());
  const auto source = value_or_refuse(console_source(given));
  const console::Site site(server.port(), std::move(assets), *source);

  console_server = &server;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    std::signal(number, end_console);
  }
  const auto link = output.as_json() ? dump({{"url", site.link()}}) : site.link();
  if (output.print(link + '\n')) {
    std::cerr << "Open that link in a browser on this machine. Ctrl-C ends the console.\n";
    server.serve([&site](const auto& request) { return site.respond(request); }, console_is_ending);
  }
  console_server = nullptr;
  if (!console_is_ending) {
    std::cerr << "error: the console cannot go on: " << errno_text() << '\n';
    return static_cast<int>(Blame::host);
  }
  return 0;
}

}  // namespace

std::vector<Subcommand> console_commands() {
  return {{"console",
           "Serve the operator's console to a browser",
           {{"FILE", Argument::Count::optional, "A run file to show, instead of the daemon"},
            {"--port", Argument::Count::optional, "On 127.0.0.1; any free one by default", "N"},
            {"--read-only", Argument::Count::flag, "Refuse whatever would change the run"}},
           serve_console,
           true}};
}

}  // namespace orrery
