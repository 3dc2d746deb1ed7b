#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/data/value.hpp"

// A block of samples is a table of words, with a row for each tick. It is stored column by column,
// each word less the one above it, and with the bytes of equal weight together. What changes slowly
// so becomes runs of like bytes, which zstd is quick and good at.
namespace orrery {

/// `rows` are of `width` words each.
void encode_samples(std::span<const Word> rows, std::size_t width, std::string& bytes);

/// Gives `count` rows of only those columns, all of which `bytes` has.
void decode_samples(std::string_view bytes, std::size_t count, std::span<const std::size_t> columns,
                    std::vector<Word>& rows);

}  // namespace orrery
