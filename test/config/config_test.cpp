#include <array>
#include <functional>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include "orrery/config/documents.hpp"
#include "orrery/config/read_file.hpp"
#include "support/temporary_folder.hpp"

namespace orrery {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using Cases = std::vector<std::pair<std::string, std::string>>;

/// The whole tree on one line, as `{a=1 b=[x y]}`.
std::string outline(const Node& node) {
  std::string parts;
  if (node.is_mapping()) {
    for (const auto& [key, value] : Mapping(node).entries()) {
      parts += (parts.empty() ? "" : " ") + key + "=" + outline(value);
    }
    return "{" + parts + "}";
  }
  if (node.is_list()) {
    for (const auto& item : node.items()) {
      parts += (parts.empty() ? "" : " ") + outline(item);
    }
    return "[" + parts + "]";
  }
  return node.text().value_or("?");
}

std::string repeated(std::string_view text, std::size_t times) {
  std::string result;
  for (std::size_t i = 0; i < times; ++i) {
    result += text;
  }
  return result;
}

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const auto unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8U : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8U);
  }
  return bytes;
}

class Config : public testing::Test {
 protected:
  /// Starts afresh with `content` as the file a.yaml.
  std::optional<Node> open(std::string_view content, const std::vector<std::string>& sets = {}) {
    documents = {};
    mistakes = {};
    return documents.open(folder.write("a.yaml", content), mistakes, sets);
  }

  /// The mistakes, one to a line, without the name of the temporary folder.
  [[nodiscard]] std::string report() const {
    std::string lines;
    for (const auto& mistake : mistakes.sorted()) {
      const auto line = mistake.describe();
      const auto prefix = folder.path().string() + "/";
      lines +=
          (lines.empty() ? "" : "\n") + line.substr(line.starts_with(prefix) ? prefix.size() : 0);
    }
    return lines;
  }

  /// The outline of the file, or else its mistakes.
  std::string read(std::string_view content, const std::vector<std::string>& sets = {}) {
    const auto root = open(content, sets);
    const auto tree = root ? outline(*root) : "";
    return mistakes.empty() ? tree : report();
  }

  /// The mistakes that `reader` finds in the top-level mapping.
  std::string check(std::string_view content, const std::function<void(Mapping&)>& reader,
                    const std::vector<std::string>& sets = {}) {
    if (const auto root = open(content, sets)) {
      Mapping mapping(*root);
      reader(mapping);
    }
    return report();
  }

  TemporaryFolder folder;
  Documents documents;
  Mistakes mistakes;
};

void read_step(Mapping& root) {
  Mapping simulation(root.required("simulation"));
  std::ignore = simulation.required("dt").positive_time();
  std::ignore = simulation.optional("stop_time").time();
}

using Scalars = Config;

TEST_F(Scalars, AreReadAsTheTypeThatIsExpected) {
  const auto reader = [](Mapping& root) {
    EXPECT_EQ(root.required("dt").time(), 1ms);
    EXPECT_EQ(root.required("name").text(), "no");
    EXPECT_EQ(root.required("name").boolean(), false);
    EXPECT_EQ(root.required("mode").text(), "OFF");
    EXPECT_EQ(root.required("rt").integer(), 10);
    EXPECT_EQ(root.required("apid").integer(), 257);
    EXPECT_EQ(root.required("period").time(), 100ms);
    EXPECT_EQ(root.required("period").real(), 0.1);
    EXPECT_EQ(root.required("word").text(), "null");
    EXPECT_EQ(root.required("epoch").date(), ZuluTime(86'400s));
    EXPECT_EQ(root.optional("absent").integer(), std::nullopt);
  };
  EXPECT_EQ(check("{dt: 1e-3, name: no, mode: OFF, rt: 010, apid: 0x101, period: \"0.1\",\n"
                  " word: 'null', epoch: 1970-01-02T00:00:00Z}",
                  reader),
            "");
}

TEST_F(Scalars, ThatDoNotFitAreAllReportedInLineOrder) {
  const auto reader = [](Mapping& root) {
    constexpr std::array<std::string_view, 2> ticks{"software", "realtime"};
    EXPECT_FALSE(root.optional("tick").choice(ticks));
    EXPECT_FALSE(root.optional("dt").positive_time());
    EXPECT_FALSE(root.optional("rt").integer(0, 30));
    EXPECT_FALSE(root.optional("name").text());
    EXPECT_THAT(root.optional("peers").items(), IsEmpty());
  };
  EXPECT_EQ(check("rt: 31\ndt: 0\ntick: realtim\nname: [a]\npeers: x\n", reader),
            R"(a.yaml:1:5: rt: must be from 0 to 30, not 31
a.yaml:2:5: dt: must be a positive time, not "0"
a.yaml:3:7: tick: "realtim" is not one of software, realtime; did you mean "realtime"?
a.yaml:4:7: name: expected text, not a list
a.yaml:5:8: peers: expected a list, not "x")");
}

TEST_F(Scalars, ThatAreLeftOutOrNullHaveNoValue) {
  EXPECT_EQ(read("a:\n\n\nnullable: 1"), "a.yaml:1:1: a: has no value; expected text");
  for (const std::string word : {"null", "Null", "~"}) {
    EXPECT_THAT(read("a: " + word), AllOf(HasSubstr("has no value"), HasSubstr("in quotes")));
  }
}

TEST_F(Scalars, WithADecimalCommaGetOneMessageInEitherStyle) {
  for (const auto* content : {"simulation:\n  dt: 0,1\n", "simulation: {dt: 0,1, stop_time: 2}"}) {
    EXPECT_THAT(check(content, read_step), EndsWith("write a decimal point, not a comma"));
    EXPECT_EQ(mistakes.sorted().size(), 1);
  }
  EXPECT_EQ(read("{a: 0,1: b}"), "{a=0 1=b}");
}

TEST_F(Scalars, ArePathsFromTheFolderOfTheirOwnFile) {
  folder.write("rack 2 {é} 5%/b.yaml", "image: obsw.elf");
  const auto reference = Mapping(*open("more: rack 2 {é} 5%/b.yaml")).required("more");
  const auto inner = documents.open(*reference.file(), reference);
  ASSERT_TRUE(inner);
  EXPECT_EQ(Mapping(*inner).required("image").file(), folder.path() / "rack 2 {é} 5%/obsw.elf");
}

TEST_F(Scalars, ArePathsThatStayRelativeWhenTheFileWasNamedSo) {
  const auto file = std::filesystem::relative(folder.write("a.yaml", "image: obsw.elf"));
  EXPECT_EQ(Mapping(*documents.open(file, mistakes)).required("image").file(),
            file.parent_path() / "obsw.elf");
}

using Keys = Config;

TEST_F(Keys, ThatAreMisspeltGetASuggestion) {
  const auto reader = [](Mapping& root) {
    for (const auto& item : root.optional("peers").items()) {
      Mapping peer(item);
      peer.optional("id");
      peer.optional("timeout");
    }
  };
  EXPECT_EQ(check("peers:\n  - id: a\n    timout: 5\n    colour: red\n", reader),
            R"(a.yaml:3:5: unknown key "timout" in peers[0]; did you mean "timeout"?
a.yaml:4:5: unknown key "colour" in peers[0]; the valid keys are id, timeout)");
}

TEST_F(Keys, ThatAreRequiredAreReportedOnceWhateverWentWrong) {
  const Cases cases{
      {"simulation: {}", R"(a.yaml:1:13: missing key "dt" in simulation)"},
      {"simulation:", R"(a.yaml:1:1: missing key "dt" in simulation)"},
      {"{}", R"(a.yaml:1:1: missing key "simulation")"},
      {"simulaton: {dt: 1}", R"(a.yaml:1:1: unknown key "simulaton"; did you mean "simulation"?)"},
      {"simulation: 1",
       R"(a.yaml:1:13: simulation: expected a mapping of keys to values, not "1")"}};
  for (const auto& [content, expected] : cases) {
    EXPECT_EQ(check(content, read_step), expected);
  }
}

TEST_F(Keys, ThatCannotBeKnownAreIgnoredUnlessTheyExplainAMissingOne) {
  const auto reader = [](Mapping& root) {
    root.required("model");
    root.ignore_rest();
  };
  EXPECT_EQ(check("modle: a\ngain: 1", reader),
            R"(a.yaml:1:1: unknown key "modle"; did you mean "model"?)");
}

TEST_F(Keys, ThatAreRepeatedNameBothLinesAndReadingGoesOn) {
  EXPECT_EQ(check("simulation:\n  dt: 1\n  dt: 2\nfoo: 1\n", read_step),
            R"(a.yaml:3:3: repeated key "dt"; the first is on line 2
a.yaml:4:1: unknown key "foo"; the valid keys are simulation)");
}

TEST_F(Keys, WithoutASpaceAfterTheColonGetAHint) {
  for (const auto* content :
       {"simulation:\n  dt:0.1\n", "simulation: {dt:0.1}",
        "simulation:\n  dt:0.1\n  stop_time: 1\n", "simulation:\n  stop_time: 1\n  dt:0.1\n"}) {
    EXPECT_THAT(check(content, read_step), HasSubstr("put a space after the colon")) << content;
    EXPECT_EQ(mistakes.sorted().size(), 1) << content;
  }
}

TEST_F(Keys, IndentedWithNoBreakSpacesSaySo) {
  EXPECT_THAT(check("simulation:\n\u00a0\u00a0dt: 1\n", read_step), HasSubstr("no-break spaces"));
}

TEST_F(Keys, StartingWithXAreFreeOnlyAtTheTop) {
  EXPECT_THAT(check("x-a: 1\nsimulation: {dt: 1, x-b: 2}", read_step),
              StartsWith(R"(a.yaml:2:21: unknown key "x-b")"));
}

TEST_F(Keys, AreFoundInALargeMappingAndItsMistakesAreCapped) {
  std::string content;
  for (int i = 0; i < 1000; ++i) {
    content += "k" + std::to_string(i) + ": " + std::to_string(i) + "\n";
  }
  const auto reader = [](Mapping& root) { EXPECT_EQ(root.required("k999").integer(), 999); };
  EXPECT_THAT(check(content, reader), EndsWith("there are more mistakes than these 200"));
  EXPECT_EQ(mistakes.sorted().size(), Mistakes::limit + 1);
}

using Files = Config;

TEST_F(Files, GiveTheSameResultHoweverTheyWereSaved) {
  const std::string clean = "a: é😀\nb:\n  c: [1, 2]\n";
  for (const auto& content : {
           clean,
           "\xEF\xBB\xBF" + clean,
           "---\n" + clean + "...\n",
           clean + "---\n",
           clean + "# 250 \xB5s\n",
           "a: é😀\r\nb:\r\n  c: [1, 2]\r\n"s,
           "a: é😀\rb:\r  c: [1, 2]\r"s,
           utf16(u"\uFEFFa: é😀\r\nb:\r\n  c: [1, 2] # č —\r\n", false),
           utf16(u"\uFEFFa: é😀\nb:\n  c: [1, 2]\n", true),
           "a: é😀\n\t\nb: # Gr\xF6\xDF\n\t# c\n  c: [\n\t\t1,\n\t\t2\n\t]\n#\xE2"s,
           R"({"a":"\u00e9\ud83d\ude00","b":{"c":[1,2]}})"s,
           "\n{\n\t\"a\": \"é😀\",\n\t\"b\": {\n\t\t\"c\": [\n\t\t\t1,\n\t\t\t2\n\t\t]\n\t}\n}\n"s,
           "x-list: &list [1, 2]\na: é😀\nb: {c: *list}\n"s,
           "x-base: &base {c: [1, 2]}\na: é😀\nb:\n  <<: *base\n"s,
       }) {
    EXPECT_EQ(read(content), "{a=é😀 b={c=[1 2]}}") << content;
  }
}

TEST_F(Files, KeepAnEscapedBackslashBeforeWhatLooksLikeASurrogate) {
  EXPECT_EQ(read(R"({"a": "\\ud83d\\ude00"})"), R"({a=\ud83d\ude00})");
}

TEST_F(Files, MergeWithOwnKeysFirstAndThenInTheOrderListed) {
  EXPECT_EQ(read("x-a: &a {p: 1, q: 2}\nx-b: &b {q: 3, r: 4}\nz: {<<: [*a, *b], p: 9}"),
            "{z={p=9 q=2 r=4}}");
}

TEST_F(Files, ThatAreMalformedAreRefusedWithLineAndCause) {
  const Cases cases{
      {"", "1:1: the file is empty"},
      {"# nothing\n", "1:1: the file is empty"},
      {"a:\n\tb: 1\n",
       "2:1: found character that cannot start any token; indent with spaces, not tabs"},
      {"a:\n  b: 1\n\tc: 1\n", "3:1: found a tab character that violates indentation"},
      {utf16(u"\uFEFFa:\n\tb: 1\n", false),
       "2:1: found character that cannot start any token; indent with spaces, not tabs"},
      {"a: \"x\nb: 2\n", "1:4: found unexpected end of stream; the quote that opens here"},
      {"a: \"x\nb: \"y\"\nc: 1\n",
       "2:5: did not find expected key, after a text that runs on from line 1"},
      {"a: 1\nb: 'x\nc: 2", "2:4: found unexpected end of stream; the quote that opens here"},
      {"a: [1, 2\nb: 3\n", "2:2: did not find expected ',' or ']' for the bracket on line 1"},
      {"a:\n  - {id: x\n  - {id: y}\n",
       "3:5: did not find expected ',' or '}' for the bracket on line 2"},
      {R"({"a": [1, 2})",
       "1:12: did not find expected ',' or ']'; add the comma, or close the bracket"},
      {"a: [1]]\n", "1:7: did not find expected key"},
      {",", "1:1: did not find expected node content"},
      {R"({"a": 1},)", "1:9: did not find expected <document start>"},
      {"a: {b: 1,, c: 2}", "1:10: did not find expected node content"},
      {"? \n: 1", "1:2: a key is missing here"},
      {"  a: 1\nb: 2\n", "2:1: did not find expected <document start>; check the indentation"},
      {"a: 1\n---\nb: 2\n", "3:1: a second YAML document"},
      {"a: \"C:\\dir\"", "1:7: found unknown escape character; for a plain backslash"},
      {"a:\u00a01\nb: 2\n", "1:1: a no-break space follows the colon"},
      {"```yaml\na: 1\n```\n", "1:1: this Markdown fence"},
      {"a: *b", "1:4: this alias names no anchor"},
      {"a: {<<: 1}", "1:9: the merge key << takes a mapping"},
      {"a: !include b.yaml", "1:4: the tag \"!include\" is not supported"},
      {"a: 1\nb: 250 \xB5s\n", "2:4: \"250 \uFFFDs\" is not valid UTF-8"},
      {"\177ELF\2\1\1\0\0"s, "1: control characters are not allowed (0x7f): this is binary data"},
      {"a: 1\n\0b: 2\n"s, "2: control characters are not allowed (0x00)"},
      {utf16(u"a: 1\n", false),
       "1: control characters are not allowed (0x00): this is binary data, or text in another "
       "encoding"},
      {utf16(u"\uFEFFa: 1\nb: 2", false) + "x", "2: incomplete UTF-16 character:"}};
  for (const auto& [content, expected] : cases) {
    EXPECT_THAT(read(content), StartsWith("a.yaml:" + expected)) << content;
    EXPECT_EQ(mistakes.sorted().size(), 1) << content;
  }
}

TEST_F(Files, GiveAnAliasTheLatestAnchorOfItsName) {
  EXPECT_EQ(read("a: &x 1\nb: &x [&x 2, 3]\nc: *x"), "{a=1 b=[2 3] c=2}");
}

TEST_F(Files, MayHoldALoneQuoteInABlockOfText) {
  EXPECT_EQ(read("a: |\n  the '90s\n"), "{a=the '90s\n}");
}

TEST_F(Files, BeyondALimitAreRefusedByItsName) {
  std::string explosion = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 30; ++level) {
    const auto name = "a" + std::to_string(level);
    explosion +=
        name + ": &" + name + " [" + repeated("*a" + std::to_string(level - 1) + ",", 9) + "]\n";
  }
  const auto nested = [](std::size_t depth, const std::string& core) {
    return std::string(depth, '[') + core + std::string(depth, ']');
  };
  const Cases cases{{std::string((16 << 20) + 1, '#'), "limit of 16 MiB"},
                    {nested(65, "x"), "limit of 64 levels"},
                    {std::string(10'000'000, '['), "limit of 64 levels"},
                    {repeated("- ", 100'000), "limit of 64 levels"},
                    {"a: &a " + nested(40, "x") + "\nb: " + nested(40, "*a"), "limit of 64 levels"},
                    {explosion, "limit of 2000000 nodes"},
                    {"a: &a [*a]", "refers to itself"},
                    {"a: &a {<<: *a}", "refers to itself"}};
  for (const auto& [content, expected] : cases) {
    EXPECT_FALSE(open(content));
    EXPECT_THAT(report(), HasSubstr(expected));
  }
  EXPECT_EQ(read(nested(64, "x")), nested(64, "x"));
}

TEST_F(Files, WithTenThousandEntriesOnOneLineAreWithinTheLimits) {
  const auto root = open("{\"all\":[" + repeated(R"({"id":"[a","to":[1]},)", 10'000) + "{}]}");
  ASSERT_TRUE(root) << report();
  EXPECT_EQ(Mapping(*root).required("all").items().size(), 10'001);
}

TEST_F(Files, ThatCannotBeReadAreRefusedWithTheCause) {
  const auto fifo = folder.path() / "fifo";
  ASSERT_EQ(::mkfifo(fifo.c_str(), 0600), 0);
  const Cases cases{{folder.path() / "absent.yaml", "No such file"},
                    {folder.path(), "it is a directory"},
                    {fifo, "a pipe that nothing writes to"},
                    {"/dev/zero", "limit of 16 MiB"}};
  for (const auto& [file, cause] : cases) {
    mistakes = {};
    EXPECT_FALSE(documents.open(file, mistakes));
    EXPECT_THAT(mistakes.sorted().at(0).describe(), AllOf(StartsWith(file), HasSubstr(cause)));
  }
}

TEST_F(Files, ThatAreMissingAreReportedWhereTheyAreNamed) {
  const auto reference = Mapping(*open("\nwiring: absent.yaml")).required("wiring");
  EXPECT_FALSE(documents.open(*reference.file(), reference));
  EXPECT_THAT(report(), AllOf(StartsWith("a.yaml:2:9: wiring: "), HasSubstr("absent.yaml")));
}

TEST_F(Files, MayBePipesThatEnd) {
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe(ends.data()), 0);
  const auto name = "/dev/fd/" + std::to_string(ends[0]);
  EXPECT_THAT(config::read_file(name, 0s).error().message, HasSubstr("did not end"));

  ASSERT_EQ(::write(ends[1], "a: b.elf", 8), 8);
  ::close(ends[1]);
  EXPECT_EQ(Mapping(documents.open(name, mistakes).value()).required("a").file(), "b.elf");
  ::close(ends[0]);
}

TEST_F(Files, AreReadOnceAndGiveTheSameRootAndMistakesAgain) {
  const std::vector<std::string> sets{"b=3"};
  open("a: 1\na: 2\n", sets);
  const auto first_report = report();
  std::filesystem::remove(folder.path() / "a.yaml");
  mistakes = {};
  EXPECT_EQ(outline(documents.open(folder.path() / "a.yaml", mistakes, sets).value()), "{a=1 b=3}");
  EXPECT_EQ(report(), first_report);
}

RC_GTEST_FIXTURE_PROP(Files, OfAnyPunctuationGiveARootOrAMistake, ()) {
  const auto piece = rc::gen::elementOf(std::vector<std::string>{
      "a", "0",  ": ", ":",  "- ",  "? ", "\n", "\r", "  ", "\t", ",", "[",   "]",  "{",
      "}", "\"", "'",  "\\", "&a ", "*a", "<<", "#",  "|",  "!",  "~", "---", "..."});
  std::string content;
  for (const auto& part : *rc::gen::container<std::vector<std::string>>(piece)) {
    content += part;
  }
  RC_ASSERT(!read(content).empty() || open(content));
}

using Overrides = Config;

constexpr auto wheels = "list: [{id: rw_x, p: 1}, {id: rw.y, p: 2}]";

TEST_F(Overrides, ReplaceValuesAndCreateWhatLeadsToThem) {
  EXPECT_EQ(read("a: {b: 1}\nn:\n", {"a.b=2", "a.b=3", "c.d.e=x=y", "n.m=[1, {k: v}]", "l[0]=z"}),
            "{a={b=3} n={m=[1 {k=v}]} c={d={e=x=y}} l=[z]}");
}

TEST_F(Overrides, FindListItemsByIndexOrId) {
  for (const auto* set : {"list.1.p=9", "list[1].p=9", "list.rw.y.p=9", "list[rw.y].p=9"}) {
    EXPECT_EQ(read(wheels, {set}), "{list=[{id=rw_x p=1} {id=rw.y p=9}]}") << set;
  }
  EXPECT_EQ(read("l: [a]", {"l[1]=b"}), "{l=[a b]}");
}

TEST_F(Overrides, ReachKeysThatContainDots) {
  EXPECT_EQ(read("receive: {orbit.sun: a}", {"receive.orbit.sun=b", "receive[orbit.moon]=c"}),
            "{receive={orbit.sun=b orbit.moon=c}}");
}

TEST_F(Overrides, LeaveOtherUsesOfAnAliasAlone) {
  EXPECT_EQ(read("a: &a {p: {q: 1}}\nb: *a\nc: {<<: *a}", {"a.p.q=2", "c.p.q=3"}),
            "{a={p={q=2}} b={p={q=1}} c={p={q=3}}}");
}

TEST_F(Overrides, ThatCannotBeAppliedSayWhy) {
  const Cases cases{{"list", "expected KEY=VALUE"},
                    {"a..b=1", "a part of the key is empty"},
                    {"list[0=1", "the brackets in the key are malformed"},
                    {"list.3.p=1", "list has no item 3: its length is 2"},
                    {"list.rwx.p=1", R"(no item of list has the id "rwx"; did you mean "rw_x"?)"},
                    {"list.0.p.q=1", "list.0.p is a single value"},
                    {"a=[1", "did not find expected ',' or ']'"},
                    {repeated("a.", 100) + "a=1", "the key is deeper than the limit"}};
  for (const auto& [set, cause] : cases) {
    EXPECT_THAT(read(wheels, {set}), StartsWith("--set " + set + ": " + cause));
  }
}

TEST_F(Overrides, CarryTheMistakesInWhatTheySet) {
  check("simulation: {dt: 1}", read_step, {"simulation.dt=0,1", "simulation.stop_tim=1"});
  EXPECT_THAT(mistakes.sorted(),
              ElementsAre(testing::Field(&Mistake::place, Place{"--set simulation.dt=0,1"}),
                          testing::Field(&Mistake::place, Place{"--set simulation.stop_tim=1"})));
}

TEST_F(Overrides, GivePathsFromTheCurrentFolder) {
  EXPECT_EQ(Mapping(*open("image: a.elf", {"image=b.elf"})).required("image").file(), "b.elf");
}

}  // namespace
}  // namespace orrery
