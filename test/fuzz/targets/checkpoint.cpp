// A checkpoint's manifest and inputs, from its file to the end of the restored run. The bytes of
// the state are not fuzzed: they are an image of memory, which a checksum guards against damage.

#include "daemon/registry.hpp"
#include "fuzz/targets/target.hpp"
#include "orrery/checkpoint/checkpoint_origin.hpp"
#include "orrery/core/bytes.hpp"
#include "orrery/inputs/input_record.hpp"
#include "orrery/run_file/database.hpp"
#include "support/temporary_folder.hpp"

namespace orrery::fuzz {
namespace {

Block kept_block(const std::string& stream) {
  const auto file = or_throw(
      RunReader::open(in_tree("test/system/fixtures/format-1.ckpt"), FileKind::checkpoint));
  return or_throw(file.blocks(stream).next()).value();
}

Result<StoredCheckpoint> stored_with(std::string_view manifest, std::string_view inputs) {
  static const std::array blocks{kept_block("checkpoint"), kept_block("checkpoint/state"),
                                 kept_block(std::string(input_stream))};
  static const TemporaryFolder folder;
  Batch batch;
  batch.add_block(blocks[0], manifest);
  batch.add_block(blocks[1], blocks[1].data);
  batch.add_block(blocks[2], inputs);
  const auto path = folder.path() / "fuzzed.ckpt";
  or_throw(write_checkpoint(path, true, batch, [](RunWriter& /*file*/) { return Result<>(); }));
  Database(path, Database::Access::write, {}).script("PRAGMA user_version = 1");  // As the seed is.
  return StoredCheckpoint::open(path);
}

Result<> restore_and_run(const StoredCheckpoint& stored) {
  static const ScenarioSource source{in_tree("test/system/fixtures/format-1-checkpoint.yaml"),
                                     {"simulation.convert=false", "simulation.maths=host"}};
  const auto scenario = build_scenario(source, built_in_registry());
  require(scenario.is_sound(), "the scenario loads");
  auto& master = *scenario.master;
  Origin origin(scenario);
  const auto permit = [](const StoredCheckpoint& /*stored*/) { return Result<>(); };
  return origin.check_fit(stored)
      .and_then([&] { return master.initialise([&] { return origin.restore(stored, permit); }); })
      .and_then([&] { return master.run(); });
}

bool read_checkpoint(std::string_view input) {
  ByteReader<> fields(input);
  const auto inputs = fields.take_text();
  if (fields.failed()) {
    return false;
  }
  InputRecord record;
  for (auto rest = inputs; !rest.empty() && decode_input(rest, record);) {
    require(record.describe().find('\n') == std::string::npos, "an input is told in one line");
  }
  const auto manifest = input.substr(sizeof(std::uint32_t) + inputs.size());
  const auto outcome = stored_with(manifest, inputs).and_then(restore_and_run);
  require(outcome || !outcome.error().message.empty(), "a refusal has a cause");
  return outcome.has_value();
}

Inputs checkpoint_seeds() {
  std::string by_state;
  append_text(by_state, kept_block(std::string(input_stream)).data);
  by_state += kept_block("checkpoint").data;
  auto by_replay = by_state;
  by_replay.replace(by_replay.find("(events)"), 8, "(others)");
  return {by_state, by_replay};
}

}  // namespace

Target checkpoint_target() {
  return {"checkpoint", read_checkpoint, checkpoint_seeds};
}

}  // namespace orrery::fuzz
