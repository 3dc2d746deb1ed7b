#include "orrery/pps/module.hpp"

#include <algorithm>

#include "orrery/core/text.hpp"
#include "orrery/pps/bounded_keys.hpp"
#include "orrery/pps/gpio_input.hpp"
#include "orrery/pps/pps_device.hpp"
#include "orrery/pps/pps_link.hpp"
#include "orrery/pps/pps_tick_source.hpp"
#include "orrery/pps/simulated_source_keys.hpp"
#include "orrery/realtime/realtime_keys.hpp"
#include "orrery/scenario/registry.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;

constexpr std::array<std::string_view, 2> edge_names{"rising", "falling"};
constexpr std::array<std::string_view, 2> polarity_names{"active_high", "active_low"};
constexpr std::string_view usual_device = "/dev/pps0";
constexpr std::int64_t max_line = 65'535;

std::optional<GpioAddress> read_gpio_address(const Node& chip, const Node& line) {
  const auto chip_name = chip.text().value_or("");
  const auto line_name = line.text();
  if (!line_name) {
    return std::nullopt;
  }
  if (line_name->empty()) {
    line.reject("give the line's number or its name");
    return std::nullopt;
  }
  if (!parse_integer(*line_name)) {
    return GpioAddress{chip_name, *line_name};
  }
  const auto number = line.integer(0, max_line);
  if (chip_name.empty()) {
    line.reject("a line's number needs its chip, such as chip: gpiochip0");
  }
  return number ? std::optional(GpioAddress{chip_name, static_cast<unsigned>(*number)})
                : std::nullopt;
}

std::unique_ptr<EdgeSource> read_edge_source(Mapping& keys, std::uint64_t seed) {
  const auto chip = keys.optional("chip");
  const auto line = keys.optional("line");
  const auto device = keys.optional("device");
  const auto simulated = keys.optional("simulated");
  const auto edge = static_cast<Edge>(keys.optional("edge").choice(edge_names).value_or(0));
  if (std::ranges::count_if(std::array{line, device, simulated}, &Node::operator bool) != 1) {
    keys.node().reject("give exactly one of the keys line, device and simulated");
    return nullptr;
  }
  if (line) {
    auto address = read_gpio_address(chip, line);
    return address ? std::make_unique<GpioInput>(std::move(*address), edge) : nullptr;
  }
  if (chip) {
    chip.reject("only a line has a chip");
  }
  if (device) {
    const auto path = device.file();
    return path ? std::make_unique<PpsDevice>(*path, edge) : nullptr;
  }
  return std::make_unique<SimulatedSource>(read_simulated_source(simulated, seed));
}

/// Its source is null after a mistake.
PpsInput read_pps_input(const Node& node, std::uint64_t seed) {
  if (!node) {
    return {std::make_unique<PpsDevice>(usual_device, Edge::rising)};
  }
  if (node.is_scalar() || node.is_list()) {
    if (node.is_list() || node.text() != "simulated") {
      node.reject("write {chip: CHIP, line: LINE}, {device: PATH}, or the word simulated");
      return {};
    }
    return {std::make_unique<SimulatedSource>(SimulatedSourceSettings{})};
  }
  Mapping keys(node);
  PpsInput input{read_edge_source(keys, seed)};
  auto& [window, tolerance, slew_ppm] = input.discipline;
  window = time_within(keys.optional("window"), 1ns, 200ms).value_or(window);
  tolerance =
      time_within(keys.optional("tolerance"), 1ns, window).value_or(std::min(tolerance, window));
  slew_ppm = ppm_within(keys.optional("slew"), 1, 100'000).value_or(slew_ppm);
  input.timeout = keys.optional("timeout").positive_time().value_or(input.timeout);
  return input;
}

void read_pps_output(const Node& node, PpsLink& link) {
  Mapping keys(node);
  auto address = read_gpio_address(keys.optional("chip"), keys.required("line"));
  const auto width = keys.optional("width").positive_time().value_or(100ms);
  const auto polarity = keys.optional("polarity").choice(polarity_names).value_or(0);
  if (address) {
    node.accept(link.set_output(
        std::make_unique<GpioOutput>(std::move(*address), static_cast<Polarity>(polarity)), width));
  }
}

void read_pps_bench(const Node& node, SimulationMaster& master, bool paces, PpsLink& link) {
  Mapping keys(node);
  if (paces && master.live().tick_source().speed() != 1.0) {
    node.reject("a tick that follows a PPS has a speed of 1; leave bench.speed out");
  }
  if (const auto input_node = keys.optional("input"); input_node || paces) {
    if (auto input = read_pps_input(input_node, master.simulation().settings.seed); input.source) {
      link.set_input(std::move(input));
    }
  }
  if (const auto output = keys.optional("output")) {
    read_pps_output(output, link);
  }
}

void read_pulse_actions(const Node& node, const Assembly& assembly, PulseActions& actions) {
  Mapping keys(node);
  for (const auto& service : keys.optional("services").one_or_more()) {
    if (const auto name = assembly.port_name(service)) {
      service.accept(actions.add_service(*name));
    }
  }
  const auto interrupt = keys.optional("interrupt");
  for (const auto& [emulator, number] : interrupt.is_mapping()
                                            ? Mapping(interrupt).entries()
                                            : std::vector{std::pair(std::string(), interrupt)}) {
    if (const auto level = number.integer(0, 63)) {
      number.accept(actions.add_interrupt(static_cast<int>(*level), emulator));
    }
  }
}

std::unique_ptr<TickSource> read_pps_tick_source(Mapping& bench) {
  return std::make_unique<PpsTickSource>(read_realtime_options(bench));
}

void read_pps(const Node& node, const Node& bench, Assembly& assembly) {
  auto& master = assembly.master;
  const bool paces = dynamic_cast<PpsTickSource*>(&master.live().tick_source()) != nullptr;
  if (!node && !bench && !paces) {
    return;
  }
  auto owned = std::make_unique<PpsLink>(master);
  auto& link = *owned;
  master.live().add(std::move(owned));
  read_pps_bench(bench, master, paces, link);
  assembly.after_wiring.emplace_back([node, bench, &assembly, &link] {
    read_pulse_actions(node, assembly, link.actions());
    bench.accept(link.complete());
    if (node && link.acts_on_real_pulses() && !assembly.master.live().tick_source().speed() &&
        !assembly.master.simulation().environment().is_recorded()) {
      bench.reject_unless_mistaken(
          "a real PPS keeps real time, and a run that goes flat out would miss its seconds; set "
          "bench.tick to pps or realtime, or use input: simulated");
    }
  });
}

}  // namespace

void pps_module(Registry& registry) {
  // The tick source gets its input from read_pps(), which a worker never calls.
  registry.tick_sources.push_back({"pps", read_pps_tick_source});
  registry.parts.push_back({"pps", read_pps});
}

}  // namespace orrery
