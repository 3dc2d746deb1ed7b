#include "orrery/run_file/sample_encoder.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>
#include <utility>

#include "orrery/core/bytes.hpp"
#include "orrery/run_file/sample_layout.hpp"

namespace orrery {
namespace {

// The compiler makes these of SSE2 or NEON, which every processor of its kind has.
using WordPair [[gnu::vector_size(16)]] = Word;
using ByteRow [[gnu::vector_size(16)]] = std::uint8_t;

/// Of a ByteRow, and so the number of words whose bytes are sorted at once.
constexpr std::size_t lanes = sizeof(ByteRow);

WordPair pair_at(const Word* words) {
  WordPair pair;
  std::memcpy(&pair, words, sizeof pair);
  return pair;
}

/// A block is about a mebibyte. A wide one is larger, since each column costs some tens of bytes.
std::size_t rows_in_a_block(std::size_t width) {
  const auto rows_in = [width](std::size_t mebibytes) {
    return (mebibytes << 20U) / sizeof(Word) / width;
  };
  return std::max({rows_in(1), std::min<std::size_t>(rows_in(16), 128), std::size_t{16}});
}

/// A column is judged by a few rows, from the last back. They are unevenly spaced, so that a period
/// cannot hide between them.
using Probes = std::array<std::size_t, 8>;

/// They lie after `first` and before `end`, and there has to be such a row.
Probes probes_between(std::size_t first, std::size_t end) {
  Probes rows{0, 29, 67, 97, 131, 163, 199, 241};
  for (auto& row : rows) {
    row = end - 1 - row * (end - first - 1) / 256;
  }
  return rows;
}

/// In bits, summed over the probes.
template <class ValueAt>
int spread_of(const Probes& rows, ValueAt value_at) {
  int bits = 0;
  for (const auto first = value_at(rows[0]); const auto row : std::span(rows).subspan(1)) {
    const auto distance = value_at(row) - first;
    bits += static_cast<int>(std::bit_width(std::min(distance, -distance)));
  }
  return bits;
}

bool often_stands_still(std::span<const Word> words) {
  return std::ranges::count_if(probes_between(0, words.size()),
                               [&](auto row) { return words[row] == words[row - 1]; }) >= 3;
}

/// Marks the first row and each that differs from the one above, and keeps only those words.
std::span<const Word> keep_changes(std::span<const Word> words, char* marks, Word* kept) {
  std::size_t count = 0;
  auto above = ~words[0];
  const auto take = [&](std::size_t first, std::size_t rows) {
    unsigned changed = 0;
#pragma GCC unroll 8
    for (std::size_t row = 0; row < rows; ++row) {
      const auto word = kept[count] = words[first + row];
      const unsigned is_change = word != above ? 1 : 0;
      above = word;
      count += is_change;
      changed |= is_change << row;
    }
    marks[first / 8] = static_cast<char>(changed);
  };
  std::size_t first = 0;
  for (; first + 8 <= words.size(); first += 8) {
    take(first, 8);
  }
  if (first < words.size()) {
    take(first, words.size() - first);
  }
  return {kept, count};
}

bool differences_are_smaller(std::span<const Word> words) {
  const auto rows = probes_between(0, words.size());
  return spread_of(rows, [&](auto row) { return words[row] - words[row - 1]; }) + 4 <
         spread_of(rows, [&](auto row) { return words[row]; });
}

/// There is one fewer. `to` may be where the words are, and both have a word to spare.
std::span<const Word> take_differences(std::span<const Word> words, Word* to) {
#pragma GCC unroll 4
  for (std::size_t row = 0; row < words.size() - 1; row += 2) {
    store(to + row, pair_at(words.data() + row + 1) - pair_at(words.data() + row));
  }
  return {to, words.size() - 1};
}

/// Sixteen words become eight rows, of their lowest bytes first.
[[gnu::always_inline]] inline void sort_bytes_by_weight(std::array<ByteRow, sizeof(Word)>& rows) {
#pragma GCC unroll 4
  for (int round = 0; round < 4; ++round) {
    const auto before = rows;
#pragma GCC unroll 4
    for (std::size_t row = 0; row < 4; ++row) {
      rows[2 * row] = __builtin_shufflevector(before[row], before[row + 4], 0, 16, 1, 17, 2, 18, 3,
                                              19, 4, 20, 5, 21, 6, 22, 7, 23);
      rows[2 * row + 1] = __builtin_shufflevector(before[row], before[row + 4], 8, 24, 9, 25, 10,
                                                  26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    }
  }
}

void put_number(char*& out, auto number) {
  store(out, number);
  out += sizeof number;
}

/// The base, the mask of the planes, and those planes. It reads and writes up to `lanes` too many.
void put_planes(std::span<const Word> words, char*& out) {
  // A typical word gets 0x80 in each byte. One that is a little more or less then differs from it
  // in the low bytes alone, with no carry into the others.
  constexpr Word middle = 0x8080'8080'8080'8080;
  const auto count = words.size();
  const auto [low, high] = std::minmax(words[count / 4], words[count / 2]);
  const auto shift = middle - std::clamp(words[count - 1 - count / 4], low, high);

  WordPair of_pairs{(words.back() + shift) ^ middle, 0};
#pragma GCC unroll 4
  for (std::size_t row = 0; row < count - 1; row += 2) {
    of_pairs |= (pair_at(&words[row]) + shift) ^ middle;
  }
  const auto varies = of_pairs[0] | of_pairs[1];

  char* header = std::exchange(out, out + sizeof(Word) + 1);
  auto base = -shift;
  std::uint8_t mask = 0;
  std::array<char*, sizeof(Word)> planes{};
  for (unsigned plane = 0; plane < planes.size(); ++plane) {
    if ((varies >> 8 * plane & 0xFFU) != 0) {
      mask |= 1U << plane;
      planes[plane] = std::exchange(out, out + count);
    } else {
      base += Word{0x80} << 8 * plane;
    }
  }
  put_number(header, base);
  put_number(header, mask);

  // From the end, so that what the last rows write beyond their plane is written over.
  for (auto group = mask != 0 ? (count + lanes - 1) / lanes : 0; group-- > 0;) {
    std::array<ByteRow, sizeof(Word)> rows;
#pragma GCC unroll 8
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row] = std::bit_cast<ByteRow>(pair_at(words.data() + group * lanes + 2 * row) + shift);
    }
    sort_bytes_by_weight(rows);
#pragma GCC unroll 8
    for (std::size_t plane = 0; plane < rows.size(); ++plane) {
      if (planes[plane] != nullptr) {
        store(planes[plane] + group * lanes, rows[plane]);
      }
    }
  }
}

/// Of a column with two different words at least.
void put_column(std::span<const Word> words, Word* scratch, char*& out) {
  char* first_byte = out++;
  unsigned form = 0;
  if (often_stands_still(words)) {
    form = sample_layout::has_marks;
    auto* marks = std::exchange(out, out + sample_layout::size_of_marks(words.size()));
    words = keep_changes(words, marks, scratch);
  }
  for (; (form & sample_layout::max_order) < sample_layout::max_order && words.size() > 4 &&
         differences_are_smaller(words);
       ++form) {
    put_number(out, words[0]);
    words = take_differences(words, scratch);
  }
  *first_byte = static_cast<char>(form);
  put_planes(words, out);
}

bool are_equal(const Word* a, const Word* b, std::size_t count) {
  return std::memcmp(a, b, count * sizeof(Word)) == 0;
}

}  // namespace

// An odd number of cache lines from column to column spreads a row over the cache's sets. Only the
// pages that are written take memory.
SampleEncoder::SampleEncoder(std::size_t width, std::size_t most_rows)
    : width_(width),
      capacity_(std::min(rows_in_a_block(width), most_rows)),
      pitch_(((capacity_ + 7) / 8 | 1U) * 8),
      table_(std::make_unique_for_overwrite<Word[]>(width * pitch_ + lanes)),
      by_hash_(std::bit_ceil(4 * width)) {}

void SampleEncoder::add(const Word* first_row, std::size_t rows, std::size_t stride) {
  // Few enough rows at a time for their cache lines to stay until all their columns are taken.
  constexpr std::size_t band = 32;
  const auto pitch = pitch_;
  for (std::size_t first = 0; first < rows; first += band) {
    const auto height = std::min(band, rows - first);
    for (std::size_t index = 0; index < width_; index += 2) {
      const auto* from = first_row + first * stride + index;
      auto* to = column(index) + count_ + first;
      const bool is_pair = index + 1 < width_;
      std::size_t row = 0;
#pragma GCC unroll 4
      for (const auto end = is_pair ? height - 1 : 0; row < end; row += 2) {
        const auto upper = pair_at(from + row * stride);
        const auto lower = pair_at(from + (row + 1) * stride);
        store(to + row, __builtin_shufflevector(upper, lower, 0, 2));
        store(to + pitch + row, __builtin_shufflevector(upper, lower, 1, 3));
      }
      for (; row < height; ++row) {
        to[row] = from[row * stride];
        if (is_pair) {
          to[pitch + row] = from[row * stride + 1];
        }
      }
    }
  }
  count_ += rows;
}

std::string_view SampleEncoder::finish() {
  std::ranges::fill(by_hash_, 0);
  scratch_.resize(count_ + lanes);
  const auto largest_column = 10 + sample_layout::size_of_marks(count_) + count_ * sizeof(Word);
  std::size_t size = 0;
  for (std::size_t index = 0; index < width_; ++index) {
    bytes_.resize(std::max(bytes_.size(), size + largest_column + lanes));
    char* out = &bytes_[size];
    const auto* words = column(index);
    if (are_equal(words, words + 1, count_ - 1)) {
      put_number(out, std::uint8_t{0});
      put_number(out, words[0]);
      put_number(out, std::uint8_t{0});
    } else if (const auto first = find_first_like(index); first != index) {
      put_number(out, sample_layout::is_copy);
      put_number(out, static_cast<std::uint32_t>(index - first));
    } else {
      put_column({words, count_}, scratch_.data(), out);
    }
    size = out - bytes_.data();
  }
  count_ = 0;
  return {bytes_.data(), size};
}

/// Both ends of a wire are sampled, so many a column is another's copy. It may miss one.
std::size_t SampleEncoder::find_first_like(std::size_t index) {
  constexpr Word golden = 0x9E37'79B9'7F4A'7C15;
  const auto* words = column(index);
  Word hash = 0;
  for (const auto row : {std::size_t{0}, count_ / 2, count_ - 1}) {
    hash = (std::rotl(hash, 32) ^ words[row]) * golden;
  }
  auto& earlier = by_hash_[hash >> (std::countl_zero(by_hash_.size()) + 1)];
  if (!are_equal(column(earlier), words, count_)) {
    earlier = static_cast<std::uint32_t>(index);
  }
  return earlier;
}

}  // namespace orrery
