// Other people's DBC files, with the answers of cantools beside them.

#include <cstdlib>
#include <fstream>

#include <gtest/gtest.h>

#include "orrery/can_protocol/can_frame.hpp"
#include "orrery/core/text.hpp"
#include "orrery/dbc/database.hpp"
#include "orrery/rpc/json.hpp"
#include "orrery/sim/stream_codec.hpp"

namespace orrery::dbc {
namespace {

Json raw_json(const Encoding& encoding, std::uint64_t raw) {
  return encoding.kind == Encoding::Kind::unsigned_integer
             ? Json(raw)
             : std::visit([](auto number) { return Json(number); }, encoding.raw_number(raw));
}

void expect_counts(const Database& database, const Json& answers) {
  std::size_t signals = 0;
  auto cycles = Json::object();
  for (const auto& message : database.messages()) {
    signals += message.signals.size();
    if (message.cycle && !message.signals.empty()) {  // The answers list no others.
      cycles[message.name] = *message.cycle / std::chrono::milliseconds(1);
    }
  }
  EXPECT_EQ(answers["messages"], database.messages().size());
  EXPECT_EQ(answers["signals"], signals);
  EXPECT_EQ(answers["nodes"], database.nodes().size());
  EXPECT_EQ(answers["fd_messages"], std::ranges::count(database.messages(), true, &Message::is_fd));
  EXPECT_EQ(answers["cycle_ms"], cycles);
  EXPECT_EQ(std::ranges::count(database.messages(), true, &Message::has_overlap), 0);
}

void expect_vector(const Database& database, const Json& vector) {
  const auto* message = database.find(vector["id"].get<std::uint32_t>() |
                                      (vector["extended"] == true ? can::extended : 0));
  ASSERT_NE(message, nullptr);
  EXPECT_EQ(vector["message"], message->name);
  const auto data = *parse_hex(vector["data"].get<std::string>(), can::max_fd_size);
  std::string bytes(data.begin(), data.end());
  std::vector<Layout::Cell> cells(message->layout.cell_count());
  message->layout.unpack(bytes, cells);

  auto raws = Json::object();
  auto labels = Json::object();
  for (std::size_t index = 0; index < cells.size(); ++index) {
    const auto& field = message->layout.fields()[index];
    auto& [raw, is_present] = cells[index];
    if (!is_present) {
      continue;
    }
    raws[field.name] = raw_json(field.encoding, raw);
    if (const auto* label = field.label_of(raw)) {
      labels[field.name] = *label;
    }
    const auto value = field.encoding.decode(raw);
    EXPECT_EQ(
        real_of(value),
        vector.value("physical", Json::object()).value(field.name, raws[field.name].get<double>()));
    if (field.encoding.width < 64) {  // The widest do not fit a Number.
      raw = field.encoding.encode(value).value;
    }
  }
  EXPECT_EQ(raws, vector["raw"]);
  EXPECT_EQ(labels, vector.value("labels", Json::object()));
  message->layout.pack(cells, bytes);
  EXPECT_EQ(Json(in_hexadecimal(bytes)), vector["encoded"]);
}

TEST(Dbc, DecodesAndEncodesAsCantoolsDoes) {
  const char* data = std::getenv("ORRERY_TEST_DATA");
  if (data == nullptr) {
    GTEST_SKIP() << "ORRERY_TEST_DATA is not set";
  }
  std::size_t vectors = 0;
  for (const auto* folder : {"dbc-cantools", "dbc-opendbc"}) {
    for (std::filesystem::path file :
         std::filesystem::directory_iterator(std::filesystem::path(data) / folder)) {
      if (file.extension() != ".dbc") {
        continue;
      }
      SCOPED_TRACE(file);
      const auto database = Database::read(file);
      ASSERT_TRUE(database) << database.error().describe();
      const auto answers = Json::parse(std::ifstream(file.replace_extension(".json")));
      expect_counts(*database, answers);
      for (const auto& vector : answers["vectors"]) {
        SCOPED_TRACE(vector.dump());
        expect_vector(*database, vector);
        ++vectors;
      }
    }
  }
  EXPECT_GT(vectors, 100);
}

}  // namespace
}  // namespace orrery::dbc
