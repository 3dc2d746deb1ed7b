description: The star tracker answers each request with the body's attitude.
framing: {type: length, start: EB 90, length: uint8}
checksum: crc16_ccitt
messages:
  - {name: request, from: host, every: 100ms, reply: attitude, fields: [0x01]}
  - name: attitude
    from: unit
    fields:
      - 0x81
      - {name: validity, type: uint8}
      - {name: quaternion_w, type: float32}
      - {name: quaternion_x, type: float32}
      - {name: quaternion_y, type: float32}
      - {name: quaternion_z, type: float32}
