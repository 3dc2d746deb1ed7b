/* Carries characters from an interrupt's handler to the program. */
#pragma once

#include <stdint.h>

enum { byte_queue_size = 256 };

struct ByteQueue {
  volatile uint8_t bytes[byte_queue_size];
  volatile uint32_t added;
  volatile uint32_t taken;
};

/* A full queue drops the byte. */
static inline void byte_queue_add(struct ByteQueue* queue, uint8_t byte) {
  if (queue->added - queue->taken < byte_queue_size) {
    queue->bytes[queue->added % byte_queue_size] = byte;
    ++queue->added;
  }
}

/* The oldest byte, or -1. */
static inline int byte_queue_take(struct ByteQueue* queue) {
  if (queue->taken == queue->added) {
    return -1;
  }
  const int byte = queue->bytes[queue->taken % byte_queue_size];
  ++queue->taken;
  return byte;
}
