#include "orrery/emulator/image.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "emulator/elf_file.hpp"

namespace orrery {
namespace {

using testing::HasSubstr;

TEST(Image, HoldsItsSegmentsAndZerosAroundThem) {
  std::string memory(6, '?');
  Image::parse(ElfFile().bytes, Board::standard(BoardType::leon3))
      ->copy_out(0x4000'0001, std::as_writable_bytes(std::span(memory)));
  EXPECT_EQ(memory, std::string("ode\0\0\0", 6));
}

TEST(Image, MayHaveItsHeadersJustBeforeTheRam) {
  using enum ElfFile::Field;
  ElfFile file;
  file.set(segment_address, 0x4000'0000 - 84).set(size_in_memory, 88);
  EXPECT_THAT(file.refusal(), HasSubstr("loads at 0x3fffffac"));
  EXPECT_EQ(file.set(segment_offset, 0).set(size_in_file, 88).refusal(), "");
}

TEST(Image, IsRefusedByCause) {
  using enum ElfFile::Field;
  EXPECT_THAT(ElfFile().set(machine, 40, 2).refusal(), HasSubstr("built for ARM"));
  EXPECT_THAT(ElfFile().set(machine, 43, 2).refusal(), HasSubstr("built for 64-bit SPARC"));
  EXPECT_THAT(ElfFile().set(type, 1, 2).refusal(), HasSubstr("not a program"));
  EXPECT_THAT(ElfFile().set(entries, 0, 2).refusal(), HasSubstr("nothing to load"));
  EXPECT_THAT(ElfFile().set(segment_type, 3).refusal(), HasSubstr("operating system"));
  EXPECT_THAT(ElfFile().set(size_in_memory, 2).refusal(), HasSubstr("damaged"));
  EXPECT_THAT(ElfFile().set(size_in_memory, 0xFFFF'FFFF).refusal(), HasSubstr("has RAM at"));
  EXPECT_THAT(ElfFile().set(entry, 0x4000'0002).refusal(), HasSubstr("entry at 0x40000002"));
  EXPECT_THAT(ElfFile().refusal(BoardType::erc32), HasSubstr("it would fit the leon3"));
}

TEST(Image, ForACortexM3NeedsAVectorTableAndNoFpu) {
  using enum ElfFile::Field;
  const auto program = [](std::uint32_t reset_vector) {
    ElfFile file(EM_ARM, 0);
    file.bytes.resize(92);
    return file.set(size_in_file, 8).set(first_word, 0x2040'0000).set(second_word, reset_vector);
  };
  const auto board = BoardType::cortex_m3;
  EXPECT_EQ(program(0x101).refusal(board), "");
  EXPECT_THAT(program(0x100).refusal(board), HasSubstr("no vector table at address 0"));
  EXPECT_THAT(program(0x0800'0101).refusal(board), HasSubstr("entry at 0x08000100"));
  EXPECT_THAT(program(0x101).set(segment_address, 0x0800'0000).refusal(board),
              HasSubstr("loads at 0x08000000-0x08000007, and the cortex-m3 has RAM at"));
  EXPECT_THAT(program(0x101).set(flags, 0x400).refusal(board), HasSubstr("-mfloat-abi=soft"));
  EXPECT_THAT(ElfFile().refusal(board),
              HasSubstr("built for SPARC, and the cortex-m3 is a 32-bit ARM"));
}

TEST(Image, ForARiscVHas32BitsAndKeepsOffTheDeviceTree) {
  const auto board = BoardType::riscv32;
  EXPECT_EQ(ElfFile(EM_RISCV, 0x8000'0002).refusal(board), "");
  EXPECT_THAT(ElfFile(EM_RISCV, 0x87E0'0000).refusal(board), HasSubstr("device tree"));
  ElfFile wide(EM_RISCV, 0x8000'0000);
  wide.bytes[EI_CLASS] = ELFCLASS64;
  EXPECT_THAT(wide.refusal(board), HasSubstr("built for 64-bit RISC-V"));
}

TEST(Image, IsRefusedWhereverItIsCut) {
  ElfFile file;
  while (file.bytes.size() > 4) {
    file.bytes.pop_back();
    EXPECT_THAT(file.refusal(), HasSubstr("cut short")) << file.bytes.size();
  }
}

RC_GTEST_PROP(Image, ThatIsDamagedIsRefusedOrCanBeRead, ()) {
  ElfFile file;
  for (auto left = *rc::gen::inRange(1, 4); left > 0; --left) {
    file.bytes[*rc::gen::resize(100, rc::gen::inRange(4, 84))] = *rc::gen::arbitrary<char>();
  }
  if (const auto image = Image::parse(file.bytes, Board::standard(BoardType::leon3))) {
    std::vector<std::byte> memory(4096, std::byte{1});
    image->copy_out(0x4000'0000, memory);
    RC_ASSERT(std::ranges::count(memory, std::byte()) >= 4096 - std::ssize(file.bytes));
  } else {
    RC_ASSERT(!image.error().message.empty());
  }
}

}  // namespace
}  // namespace orrery
