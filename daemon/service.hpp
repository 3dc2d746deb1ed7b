#pragma once

#include <string>

#include "orrery/rpc/socket_file.hpp"
#include "orrery/run/run.hpp"

namespace orrery {

struct ServiceOptions {
  RunRequest first_run;  ///< None if its source has no file.
  std::string socket = default_socket_path;
  SocketAccess access;
  std::string state_directory;
  std::uint64_t record_budget = RunFolder().budget;  ///< Zero records only where a run asks.
  bool start = false;
  bool arm = false;
  bool allows_io = false;
};

/// `orreryd`. Returns the exit status.
int run_service(const ServiceOptions& options);

}  // namespace orrery
