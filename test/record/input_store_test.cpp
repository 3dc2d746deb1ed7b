#include "orrery/inputs/input_store.hpp"

#include <vector>

#include <gtest/gtest.h>

namespace orrery {
namespace {

/// Two of these are more than is kept in memory.
Block large_input_block(int number) {
  Block block{.first_tick = number, .count = 10 + number};
  block.data.assign(600'000 + number, static_cast<char>('a' + number));
  return block;
}

std::vector<std::int64_t> numbers_of_intact_blocks(const InputStore& store) {
  std::vector<std::int64_t> numbers;
  EXPECT_TRUE(store.each([&](const Block& block) {
    const auto added = large_input_block(static_cast<int>(block.first_tick));
    if (block.data == added.data && block.count == added.count) {
      numbers.push_back(block.first_tick);
    }
    return Result<>();
  }));
  return numbers;
}

TEST(InputStore, ACopyKeepsItsBlocksWhileMoreGoToTheFile) {
  InputStore store;
  InputStore copy;
  for (int number = 0; number < 5; ++number) {
    ASSERT_TRUE(store.add(large_input_block(number)));
    if (number == 2) {
      copy = store;
    }
  }
  EXPECT_EQ(numbers_of_intact_blocks(store), (std::vector<std::int64_t>{0, 1, 2, 3, 4}));
  EXPECT_EQ(numbers_of_intact_blocks(copy), (std::vector<std::int64_t>{0, 1, 2}));
}

}  // namespace
}  // namespace orrery
