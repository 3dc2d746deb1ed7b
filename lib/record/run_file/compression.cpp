#include "orrery/run_file/compression.hpp"

#include <memory>
#include <stdexcept>

#include <zstd.h>

namespace orrery {

std::string compress_block(std::string_view plain) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  thread_local std::string room;
  // Level 1 takes about 40% longer, for samples that are at most a tenth smaller.
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, -1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  room.resize(std::max(room.size(), ZSTD_compressBound(plain.size())));
  const auto size =
      ZSTD_compress2(context.get(), room.data(), room.size(), plain.data(), plain.size());
  if (ZSTD_isError(size) != 0) {
    throw std::runtime_error(ZSTD_getErrorName(size));
  }
  return room.substr(0, size);
}

Result<std::string> expand_block(std::string_view frame) {
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  // Four bytes of a frame give at most 128 KiB.
  if (size > max_block_size || size > frame.size() * 32 * 1024) {
    return failure("it is not a zstd frame that gives its size, of at most 900 MB");
  }
  std::string plain(size, '\0');
  const auto outcome = ZSTD_decompress(plain.data(), plain.size(), frame.data(), frame.size());
  if (ZSTD_isError(outcome) != 0) {
    return failure(ZSTD_getErrorName(outcome));
  }
  return plain;
}

}  // namespace orrery
