#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "orrery/core/result.hpp"
#include "orrery/system/background_thread.hpp"

namespace orrery {

/// Keeps a thread from devices and the network, and with it every thread and process that it
/// starts. It guards against accidents, not against attacks.
///
/// The kernel holds each call that could reach outside until a thread of this object has looked at
/// it: see seccomp_unotify(2). Once the object has gone, all those calls fail.
class Confinement {
 public:
  Confinement();
  Confinement(const Confinement&) = delete;
  Confinement& operator=(const Confinement&) = delete;
  ~Confinement();

  /// Confines the calling thread, for good. An object serves for one call of this or of run().
  Result<> enter();

  /// Does `work` on a confined thread of its own, and waits for it. The caller stays free. If the
  /// host cannot confine, the work is not done.
  Result<> run(const std::function<void()>& work);

  /// The first few things that were refused, each once: "/dev/ttyUSB0", "127.0.0.1:5000".
  [[nodiscard]] std::vector<std::string> refused() const;

 private:
  class Guard;

  std::shared_ptr<Guard> guard_;
  BackgroundThread thread_;
};

}  // namespace orrery
