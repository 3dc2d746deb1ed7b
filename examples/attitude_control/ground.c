/* Telecommands and housekeeping, as CCSDS space packets, one in each datagram: see mission.xml. */

#include "bytes.h"
#include "flight.h"
#include "platform.h"

/* The primary header has an id, a sequence count and a length. A telecommand then has a code. */
enum { id_telemetry = 100, id_telecommand = 0x1000 | id_telemetry, unsegmented = 0xC000 };
enum { length_at = 4, header_size = 6, arguments_at = 7 };
enum { code_set_mode = 1, code_set_target = 2 };

static bool set_mode(struct Flight* flight, const uint8_t* arguments, size_t size) {
  static const char* const news[mode_count] = {"mode idle", "mode detumble", "mode point"};
  if (size != 1 || arguments[0] >= mode_count) {
    return false;
  }
  flight->mode = (enum Mode)arguments[0];
  platform_log(news[flight->mode]);
  return true;
}

static bool set_target(struct Flight* flight, const uint8_t* arguments, size_t size) {
  float q[4];
  if (size != sizeof q) {
    return false;
  }
  get_floats(arguments, q, 4);
  const float square = q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3];
  const bool is_attitude = square > 0.99F && square < 1.01F;
  if (is_attitude) {
    flight->target = (struct Quaternion){q[0], {q[1], q[2], q[3]}};
    platform_log("new target");
  }
  return is_attitude;
}

static bool obey(struct Flight* flight, const uint8_t* packet, size_t size) {
  if (size < arguments_at || get_u16(packet) != id_telecommand ||
      get_u16(packet + length_at) != size - header_size - 1) {
    return false;
  }
  switch (packet[header_size]) {
    case code_set_mode:
      return set_mode(flight, packet + arguments_at, size - arguments_at);
    case code_set_target:
      return set_target(flight, packet + arguments_at, size - arguments_at);
    default:
      return false;
  }
}

void obey_telecommands(struct Flight* flight) {
  for (struct Frame frame; platform_receive(bus_ground, &frame);) {
    if (frame.address != telecommand_port) {
      continue; /* It is the other computer's telemetry. */
    }
    if (obey(flight, frame.bytes, frame.size)) {
      ++flight->accepted;
    } else {
      ++flight->rejected;
      platform_log("telecommand rejected");
    }
  }
}

void send_housekeeping(const struct Flight* flight) {
  static uint16_t count;
  struct Frame frame = {.address = telemetry_port};

  uint8_t* end = frame.bytes + header_size;
  *end++ = (uint8_t)flight->mode;
  *end++ = flight->has_stars;
  *end++ = flight->accepted;
  *end++ = flight->rejected;
  end = put_floats(end, flight->rate, axes);
  end = put_floats(end, flight->error, axes);
  end = put_floats(end, flight->wheel_speed, axes);
  frame.size = (size_t)(end - frame.bytes);

  uint8_t* header = put_u16(frame.bytes, id_telemetry);
  header = put_u16(header, unsegmented | count++);
  put_u16(header, (uint16_t)(frame.size - header_size - 1));
  platform_send(bus_ground, &frame);
}
