// The page's way into a run file. Whatever is asked, the answer's size is bounded.

#include <map>
#include <mutex>

#include <sys/stat.h>

#include "orrery/console/query.hpp"
#include "orrery/console/source.hpp"
#include "orrery/core/text.hpp"

namespace orrery::console {
namespace {

Json recorded_status(const Query& query) {
  const auto& info = query.info();
  Json status{{"state", "recorded"},
              {"name", info.name},
              {"result", info.result},
              {"reason", info.reason},
              {"dt", format_seconds(info.dt)},
              {"start_time", format_seconds(info.start_time)},
              {"time", format_seconds(info.end.time)},
              {"ticks", info.end.ticks},
              {"warnings", Json::array()},
              {"gaps", Json::array()}};
  for (const auto& [kind, name, count, message] : info.warnings) {
    status["warnings"].push_back(
        {{"kind", kind}, {"name", name}, {"count", count}, {"message", message}});
  }
  for (const auto& gap : std::span(info.gaps).first(std::min(info.gaps.size(), max_listed))) {
    status["gaps"].push_back({{"stream", gap.stream},
                              {"from", format_seconds(gap.first_time)},
                              {"to", format_seconds(gap.last_time)},
                              {"count", gap.count},
                              {"cause", gap.cause}});
  }
  return status;
}

/// Zero if there is no such file. No other file gets the number of one that is still open.
ino_t inode_of(const std::filesystem::path& file) {
  struct stat status {};
  return stat(file.c_str(), &status) == 0 ? status.st_ino : 0;
}

class RecordedSource final : public Source {
 public:
  RecordedSource(RunReader reader, StreamCodecs codecs, const std::atomic<bool>& is_ending)
      : path_(reader.path()),
        inode_(inode_of(path_)),
        reader_(std::move(reader)),
        codecs_(codecs),
        is_ending_(is_ending) {}

  Json call(const std::string& method, const Json& params) override {
    using Handler = Json (*)(const Query&);
    static const std::map<std::string, Handler> quick{{"status", recorded_status},
                                                      {"parameters.list", recorded_parameters},
                                                      {"streams.list", recorded_streams},
                                                      {"get", recorded_values}};
    // These may walk the whole file, so each has a reader of its own, and holds up no other.
    static const std::map<std::string, Handler> slow{{"history", recorded_history},
                                                     {"inputs", recorded_inputs},
                                                     {"events", recorded_events},
                                                     {"streams.read", recorded_rows}};
    if (method == "about") {
      return {{"live", false}, {"read_only", true}, {"path", path_.string()}};
    }
    // Or the page would draw a new run's samples beside the old run's values.
    if (inode_of(path_) != inode_) {
      throw RpcError{RpcCode::host_unfit,
                     path_.string() + " has been removed or replaced; start the console again"};
    }
    if (quick.contains(method)) {
      const std::scoped_lock lock(mutex_);
      if (const auto unreplaced = reader_.check_unreplaced(); !unreplaced) {
        throw RpcError{RpcCode::host_unfit, unreplaced.error().message};
      }
      return quick.at(method)({reader_, codecs_, params, is_ending_});
    }
    if (slow.contains(method)) {
      return slow.at(method)({value_or_refuse(reader_.open_again()), codecs_, params, is_ending_});
    }
    throw RpcError{RpcCode::unknown_method, "a run file does not offer " + quoted(method)};
  }

 private:
  std::filesystem::path path_;
  ino_t inode_;
  std::mutex mutex_;
  RunReader reader_;
  StreamCodecs codecs_;
  const std::atomic<bool>& is_ending_;
};

}  // namespace

Result<std::unique_ptr<Source>> recorded_source(const std::filesystem::path& file,
                                                StreamCodecs codecs,
                                                const std::atomic<bool>& is_ending) {
  return RunReader::open(file).map([&](RunReader reader) -> std::unique_ptr<Source> {
    return std::make_unique<RecordedSource>(std::move(reader), codecs, is_ending);
  });
}

}  // namespace orrery::console
