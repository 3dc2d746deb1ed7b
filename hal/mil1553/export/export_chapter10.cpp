#include "orrery/mil1553_export/export_chapter10.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "orrery/bus/message_codec.hpp"
#include "orrery/chapter10/writer.hpp"
#include "orrery/core/text.hpp"

namespace orrery {
namespace {

Result<std::string> bus_to_export(const RunInfo& info, const std::string& wanted) {
  auto buses = info.buses();
  std::erase_if(buses, [&](const std::string& id) {
    const auto* stream = info.find_stream(std::string(bus_stream_prefix) + id);
    return stream == nullptr || !mil1553_codec.reads(stream->info);
  });
  if (buses.empty()) {
    return failure("the run file holds no bus traffic of MIL-STD-1553");
  }
  if (wanted.empty() ? buses.size() == 1 : std::ranges::find(buses, wanted) != buses.end()) {
    return wanted.empty() ? buses.front() : wanted;
  }
  return failure(fmt::format("{}; choose one with --bus: {}",
                             wanted.empty()
                                 ? "a Chapter 10 file holds one bus, and the run has more"
                                 : "the run file holds no bus " + quoted(wanted),
                             printable(fmt::to_string(fmt::join(buses, ", ")))));
}

/// When each of the stream's gaps within `range` begins, the earliest last.
std::vector<SimTime> losses_of(const RunInfo& info, std::string_view stream, TimeRange range) {
  std::vector<SimTime> times;
  for (const auto& gap : info.gaps) {
    if (gap.stream == stream && range.meets(gap.first_time, gap.last_time)) {
      times.push_back(gap.first_time);
    }
  }
  std::ranges::sort(times, std::greater());
  return times;
}

}  // namespace

Result<Exported> export_chapter10(const RunReader& reader, const ExportOptions& options,
                                  const ExportSink& sink) {
  const auto& info = reader.info();
  const auto bus = bus_to_export(info, options.bus);
  if (!bus) {
    return failure(bus.error());
  }
  const auto& stream = *info.find_stream(std::string(bus_stream_prefix) + *bus);
  ExportBuffer buffer(sink);
  bool is_taken = true;
  chapter10::Writer writer(*bus, info.epoch, [&](std::string_view packet, std::size_t /*count*/) {
    return is_taken = buffer.write(packet);
  });
  writer.advance(std::max(info.start_time, std::min(options.range.from, info.end.time)));
  auto losses = losses_of(info, stream.info.name, options.range);
  const auto note_losses_until = [&](SimTime time) {
    for (; !losses.empty() && losses.back() <= time; losses.pop_back()) {
      writer.note_loss();
    }
  };
  return export_records(reader, stream, options.range,
                        [&](const StreamRecord& record) {
                          note_losses_until(record.time);
                          writer.add(mil1553::message_of(record));
                          return is_taken;
                        })
      .and_then([&](const Exported& exported) {
        note_losses_until(never);
        writer.finish();
        return buffer.flush().map([&] { return exported; });
      });
}

}  // namespace orrery
