#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include "orrery/core/result.hpp"
#include "orrery/sim/stream_codec.hpp"

namespace orrery::console {

/// What the page looks at: a daemon or a run file.
class Source {
 public:
  virtual ~Source() = default;

  /// Serves one call of the page, from any thread. Throws RpcError.
  virtual nlohmann::json call(const std::string& method, const nlohmann::json& params) = 0;
};

enum class Rights { watch, operate };

/// The daemon may come and go. Calls that wait for it give up once `is_ending`.
std::unique_ptr<Source> live_source(std::filesystem::path socket, Rights rights,
                                    const std::atomic<bool>& is_ending);

Result<std::unique_ptr<Source>> recorded_source(const std::filesystem::path& file,
                                                StreamCodecs codecs,
                                                const std::atomic<bool>& is_ending);

}  // namespace orrery::console
