// The least that a server can do: `unix_echo PATH` listens there, and sends back what its one
// client sends. It prints a line once it listens.

#include <array>
#include <cstdio>
#include <string_view>

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int main(int count, char** arguments) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::string_view(count == 2 ? arguments[1] : "")
      .copy(address.sun_path, sizeof address.sun_path - 1);
  const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
  if (bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener, 1) != 0) {
    std::perror("cannot listen");
    return 1;
  }
  std::fputs("listening\n", stderr);
  const int client = accept(listener, nullptr, nullptr);
  unlink(address.sun_path);
  std::array<char, 4096> bytes{};
  for (ssize_t size = 0; (size = read(client, bytes.data(), bytes.size())) > 0;) {
    if (write(client, bytes.data(), size) != size) {
      return 1;
    }
  }
  return 0;
}
