/* The gyroscope and the star tracker, each on a serial line: gyro.icd.yaml, star_tracker.icd.yaml.
 * A frame is EB 90, a length, a code, the data, and a CRC of all after EB 90. */

#include "bytes.h"
#include "flight.h"
#include "platform.h"

enum { frame_start = 0xEB90, code_request = 0x01, code_reply = 0x81 };
enum { length_at = 2, code_at = 3, data_at = 4, crc_size = 2 };

struct Sensor {
  enum Line line;
  size_t data_size;   /* Of its reply. */
  uint8_t latest[32]; /* The last bytes that came, as many as a reply has. */
};

static struct Sensor gyro = {.line = line_gyro, .data_size = 12};
static struct Sensor star_tracker = {.line = line_star_tracker, .data_size = 17};

static uint16_t crc_ccitt(const uint8_t* begin, const uint8_t* end) {
  uint16_t crc = 0xFFFF;
  while (begin != end) {
    crc ^= (uint16_t)(*begin++ << 8);
    for (int bit = 0; bit < 8; ++bit) {
      crc = (uint16_t)((crc & 0x8000) != 0 ? crc << 1 ^ 0x1021 : crc << 1);
    }
  }
  return crc;
}

/* The data of the next good reply that has come, or null. Noise slides out at the front. */
static const uint8_t* next_reply(struct Sensor* sensor) {
  uint8_t* frame = sensor->latest;
  const size_t crc_at = data_at + sensor->data_size;
  const size_t last = crc_at + crc_size - 1;
  for (uint8_t byte = 0; platform_read(sensor->line, &byte);) {
    for (size_t index = 0; index < last; ++index) {
      frame[index] = frame[index + 1];
    }
    frame[last] = byte;
    if (get_u16(frame) == frame_start && frame[code_at] == code_reply &&
        get_u16(frame + crc_at) == crc_ccitt(frame + length_at, frame + crc_at)) {
      return frame + data_at;
    }
  }
  return NULL;
}

void request_sensors(void) {
  uint8_t frame[data_at + crc_size] = {[length_at] = 1, [code_at] = code_request};
  put_u16(frame, frame_start);
  put_u16(frame + data_at, crc_ccitt(frame + length_at, frame + data_at));
  platform_write(gyro.line, frame, sizeof frame);
  platform_write(star_tracker.line, frame, sizeof frame);
}

void read_sensors(struct Flight* flight) {
  flight->has_rate = false;
  flight->has_stars = false;
  const uint8_t* data = NULL;
  while ((data = next_reply(&gyro)) != NULL) {
    flight->has_rate = true;
    get_floats(data, flight->rate, axes);
  }
  while ((data = next_reply(&star_tracker)) != NULL) {
    flight->has_stars = data[0] == 1;
    get_floats(data + 1, &flight->attitude.w, 1);
    get_floats(data + 5, flight->attitude.xyz, axes);
  }
}
