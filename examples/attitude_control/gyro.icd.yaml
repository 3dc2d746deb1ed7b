description: The gyroscope answers each request with the body's rate.
framing: {type: length, start: EB 90, length: uint8}
checksum: crc16_ccitt
messages:
  - {name: request, from: host, every: 100ms, reply: rates, fields: [0x01]}
  - name: rates
    from: unit
    fields:
      - 0x81
      - {name: rate_x, type: float32, unit: rad/s}
      - {name: rate_y, type: float32, unit: rad/s}
      - {name: rate_z, type: float32, unit: rad/s}
