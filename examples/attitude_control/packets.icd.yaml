description: >
  The flight program's CCSDS space packets, of APID 100. Here the computer is the unit, and Orrery
  is the host. So a command to link.obc.mode_cmd sends a packet, and link.obc.mode shows the answer.
timeout: 1s
messages:
  - name: set_mode
    from: host
    fields:
      - {type: uint16, value: 0x1064}  # A telecommand, and its APID
      - {type: uint2, value: 3}        # Not segmented
      - {name: commands, type: uint14, counter: true}
      - {type: uint16, value: 1}       # The bytes that follow, less one
      - 0x01
      - {name: mode_cmd, type: uint8, labels: {0: idle, 1: detumble, 2: point}}
  - name: set_target
    from: host
    fields:
      - {type: uint16, value: 0x1064}
      - {type: uint2, value: 3}
      - {name: commands, type: uint14, counter: true}
      - {type: uint16, value: 16}
      - 0x02
      - {name: target_w, type: float32, initial: 1}
      - {name: target_x, type: float32}
      - {name: target_y, type: float32}
      - {name: target_z, type: float32}
  - name: housekeeping
    from: unit
    every: 1s
    fields:
      - {type: uint16, value: 0x0064}
      - {type: uint2, value: 3}
      - {name: reports, type: uint14, counter: true}
      - {type: uint16, value: 39}
      - {name: mode, type: uint8, labels: {0: idle, 1: detumble, 2: point}}
      - {name: has_stars, type: uint8}
      - {name: accepted, type: uint8}
      - {name: rejected, type: uint8}
      - {name: rate, type: float32, count: 3, unit: rad/s}
      - {name: error, type: float32, count: 3, unit: rad}
      - {name: wheel_speed, type: float32, count: 3, unit: rpm}
