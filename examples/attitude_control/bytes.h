/* Numbers in messages, which are all big-endian. */
#pragma once

#include <stdint.h>

union FloatBits {
  float number;
  uint32_t bits;
};

static inline uint16_t get_u16(const uint8_t* bytes) {
  return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

static inline void get_floats(const uint8_t* bytes, float* numbers, int count) {
  for (int index = 0; index < count; ++index, bytes += 4) {
    const union FloatBits both = {.bits = (uint32_t)get_u16(bytes) << 16 | get_u16(bytes + 2)};
    numbers[index] = both.number;
  }
}

/* These return the place after what they have put. */

static inline uint8_t* put_u16(uint8_t* bytes, uint16_t number) {
  bytes[0] = (uint8_t)(number >> 8);
  bytes[1] = (uint8_t)number;
  return bytes + 2;
}

static inline uint8_t* put_floats(uint8_t* bytes, const float* numbers, int count) {
  for (int index = 0; index < count; ++index) {
    const union FloatBits both = {.number = numbers[index]};
    bytes = put_u16(bytes, (uint16_t)(both.bits >> 16));
    bytes = put_u16(bytes, (uint16_t)both.bits);
  }
  return bytes;
}
