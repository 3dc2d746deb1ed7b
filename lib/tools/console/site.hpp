#pragma once

#include <string>

#include "orrery/console/assets.hpp"
#include "orrery/console/source.hpp"

namespace orrery::console {

/// Decides what each request gets. Everything lies under a secret path, the token, so the page's
/// relative addresses carry it, and no cookie hands it to other servers on the same host.
class Site {
 public:
  Site(int port, Assets assets, Source& source);

  [[nodiscard]] std::string link() const;
  [[nodiscard]] HttpResponse respond(const HttpRequest& request) const;

 private:
  [[nodiscard]] bool is_own(const std::string& host) const;
  [[nodiscard]] HttpResponse answer(const std::string& body) const;

  int port_;
  std::string root_;  ///< "/TOKEN/"
  Assets assets_;
  Source& source_;
};

}  // namespace orrery::console
