// A decoder of JPSS's attitude and ephemeris packets, as one would write it by hand.
//
// Usage: jpss_decoder summary FILE     Decodes all, and prints the counts
//        jpss_decoder csv FILE         Prints what `orrery decode --csv` does, without the headings
//        jpss_decoder sums FILE TIMES  As row_packets.cpp

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { header_size = 6, packet_size = 71, own_apid = 11, value_count = 27, room = 1 << 20 };

typedef struct {
  uint16_t day;
  uint32_t milliseconds;
  uint16_t microseconds;
} Time;

typedef struct {
  uint8_t version, type, has_secondary_header, flags, spacecraft;
  uint16_t apid, sequence, length;
  Time sent, orbit_time, attitude_time;
  float orbit[6], attitude[4];
} Ephemeris;

static uint16_t u16(const uint8_t* at) {
  return (uint16_t)(at[0] << 8 | at[1]);
}

static uint32_t u32(const uint8_t* at) {
  return (uint32_t)u16(at) << 16 | u16(at + 2);
}

static Time time_at(const uint8_t* at) {
  return (Time){u16(at), u32(at + 2), u16(at + 6)};
}

static void read_floats(const uint8_t* at, float* floats, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    const uint32_t bits = u32(at + 4 * index);
    memcpy(&floats[index], &bits, sizeof bits);
  }
}

static size_t size_of(const uint8_t* packet) {
  return header_size + 1U + u16(packet + 4);
}

// It is a call, as a library's would be, and so is not dropped where nothing reads the values.
__attribute__((noinline)) int decode(const uint8_t* packet, size_t size, Ephemeris* values) {
  values->version = packet[0] >> 5;
  values->type = packet[0] >> 4 & 1;
  values->has_secondary_header = packet[0] >> 3 & 1;
  values->apid = u16(packet) & 0x7FF;
  values->flags = packet[2] >> 6;
  values->sequence = u16(packet + 2) & 0x3FFF;
  values->length = u16(packet + 4);
  if (values->version != 0 || values->type != 0 || values->apid != own_apid ||
      size != packet_size) {
    return 0;
  }
  values->sent = time_at(packet + 6);
  values->spacecraft = packet[14];
  values->orbit_time = time_at(packet + 15);
  read_floats(packet + 23, values->orbit, 6);
  values->attitude_time = time_at(packet + 47);
  read_floats(packet + 55, values->attitude, 4);
  return 1;
}

static void print_row(size_t offset, const Ephemeris* e) {
  printf(
      "%zu,JPSS_ATT_EPHEM,whole,%u,%u,%u,%u,%u,%u,%u,%u,%u,%u,%u,%u,%u,%u,"
      "%.17g,%.17g,%.17g,%.17g,%.17g,%.17g,%u,%u,%u,%.17g,%.17g,%.17g,%.17g\n",
      offset, e->version, e->type, e->has_secondary_header, e->apid, e->flags, e->sequence,
      e->length, e->sent.day, e->sent.milliseconds, e->sent.microseconds, e->spacecraft,
      e->orbit_time.day, e->orbit_time.milliseconds, e->orbit_time.microseconds, e->orbit[0],
      e->orbit[1], e->orbit[2], e->orbit[3], e->orbit[4], e->orbit[5], e->attitude_time.day,
      e->attitude_time.milliseconds, e->attitude_time.microseconds, e->attitude[0], e->attitude[1],
      e->attitude[2], e->attitude[3]);
}

static void add_time(const Time* time, double* sums) {
  sums[0] += time->day;
  sums[1] += time->milliseconds;
  sums[2] += time->microseconds;
}

static void add_values(const Ephemeris* e, double* sums) {
  sums[0] += e->version;
  sums[1] += e->type;
  sums[2] += e->has_secondary_header;
  sums[3] += e->apid;
  sums[4] += e->flags;
  sums[5] += e->sequence;
  sums[6] += e->length;
  add_time(&e->sent, sums + 7);
  sums[10] += e->spacecraft;
  add_time(&e->orbit_time, sums + 11);
  for (int index = 0; index < 6; ++index) {
    sums[14 + index] += e->orbit[index];
  }
  add_time(&e->attitude_time, sums + 20);
  for (int index = 0; index < 4; ++index) {
    sums[23 + index] += e->attitude[index];
  }
}

static uint8_t bytes[room];

static void print_sums(FILE* file, long times) {
  const size_t size = fread(bytes, 1, room, file);
  double sums[value_count] = {0};
  Ephemeris values;
  for (; times > 0; --times) {
    for (size_t at = 0; at + header_size <= size && at + size_of(bytes + at) <= size;
         at += size_of(bytes + at)) {
      if (decode(bytes + at, size_of(bytes + at), &values)) {
        add_values(&values, sums);
      }
    }
  }
  for (int index = 0; index < value_count; ++index) {
    printf("%.17g\n", sums[index]);
  }
}

static void decode_file(FILE* file, int has_rows) {
  enum { piece = 1 << 16 };
  size_t counts[2] = {0};
  size_t offset = 0;
  size_t size = 0;
  Ephemeris values;
  for (size_t more; (more = fread(bytes + size, 1, piece, file)) > 0;) {
    size_t at = 0;
    for (size += more; at + header_size <= size && at + size_of(bytes + at) <= size;
         at += size_of(bytes + at)) {
      const int is_whole = decode(bytes + at, size_of(bytes + at), &values);
      ++counts[is_whole];
      if (is_whole && has_rows) {
        print_row(offset + at, &values);
      }
    }
    memmove(bytes, bytes + at, size -= at);
    offset += at;
  }
  if (!has_rows) {
    printf("{\"whole\": %zu, \"unknown\": %zu}\n", counts[1], counts[0]);
  }
}

int main(int argc, char** argv) {
  FILE* file = argc > 2 ? fopen(argv[2], "rb") : NULL;
  if (file == NULL) {
    fputs("usage: jpss_decoder summary|csv|sums FILE [TIMES]\n", stderr);
    return 2;
  }
  if (strcmp(argv[1], "sums") == 0) {
    print_sums(file, argc > 3 ? atol(argv[3]) : 1);
  } else {
    decode_file(file, strcmp(argv[1], "csv") == 0);
  }
  return fclose(file);
}
