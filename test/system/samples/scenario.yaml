# For test_schema.py: each kind of mapping that a scenario can hold, once for each set of keys that
# it can have. It is never run, and the files that it names need not exist.
simulation: {dt: 0.1, pools: {}}
bench:
  realtime: {}
  dds: {}
  emulator: {computers: {a: {}}}
  ground: {protocol: tcp}
  workers: {aocs: {}}
  buses: {platform: {card: {type: aim}, timing: wait}, can0: {}}
  peers: {named: {}}
  pps:
    input:
      simulated:
        glitches: [{kind: bounce, at: 1}, {kind: jump, at: 2, by: 1ms}]
    output: {line: 1}
srdb: {}
equipment:
  - {id: body, model: dynamics, start: {}}
  - {id: rw_x, model: reaction_wheel, start: {}}
  - {id: rw_y, model: ideal_wheel, worker: aocs}
  - {id: mtq, model: magnetorquer, start: {}}
  - {id: mag, model: magnetometer, start: {}}
  - {id: gyro, model: gyroscope, start: {}}
  - {id: str1, model: star_tracker, start: {}}
  - {id: solar_array, model: solar_array, start: {}}
  - {id: pcdu, model: pcdu, start: {}}
  - {id: battery, model: battery, start: {}}
  - {id: sbt, model: transponder, start: {}}
  - {id: ttc, model: ttc}
  - id: obc
    model: obc
    start: {}
    wheels: [{id: rw_x, start: {}}]
    housekeeping: [{id: 1, every: 1, parameters: aocs.rw_x.speed}]
  - {id: library, library: libmodel.so}
  - {id: fmu, fmu: model.fmu}
buses:
  - id: platform
    type: mil1553
    mappings:
      - {rt: 1, sa: 1, parameter: aocs.rw_x.speed, direction: RT_to_RT, to: {rt: 2, sa: 1}}
    frames:
      messages:
        - {rt: 1, sa: 1, direction: RT_to_RT, to: {rt: 2, sa: 1}}
        - {rt: broadcast, mode: synchronise}
  - {id: played, type: mil1553, play: {file: bus.c10}}
  - id: line
    type: serial
    baud: 9600
    database: mib
    when: {Ping: {}}
    schedule: [{at: 1, command: Ping}]
    units: [{id: gnss, icd: gnss.icd.yaml}]
    shadow: {aocs.rw_x.speed: {absolute: 1}}
  - {id: can0, type: can, bitrate: 500000}
  - {id: can1, type: can, bitrate: 500000, database: ., telemetry: 1}
  - {id: lan, type: datagram, database: mission.xml, telemetry: 1235}
  - id: spw
    type: spacewire
    database: mission.xml
    telemetry: 40
    rmap:
      initiator: 32
      targets:
        - id: camera
          address: 33
          memory: [{at: 0, size: 4}]
          registers: [{at: 4, from: unit, fields: [{name: x, type: uint32}]}]
wiring:
  connections: [{from: aocs.rw_x.speed, to: aocs.rw_x.torque_cmd}]
commands: [{at: 1, name: aocs.rw_x.torque_cmd, value: 0.1}]
faults: [{target: platform.rt1, kind: busy}]
peers:
  - {id: named, listen: 7001, ports: [{name: x, direction: out}]}
  - id: packed
    connect: 7002
    format: packed
    byte_order: big
    send: [{port: aocs.rw_x.speed, type: float64}, {counter: uint8}, {padding: 1}]
pps: {}
ground: {bus: lan, telecommands: 1234, telemetry: 1235, delay: 250ms, uplink_bitrate: 2000, downlink_bitrate: 9600, database: mission.xml}
emulator:
  - {id: a, type: leon3, image: flight.elf, io: [{uart: 0, bus: line}, {registers: 0x80000600, bus: can0}]}
  - {id: b, type: linux, image: flight, io: [{can: can0, bus: can0}]}
record: {parameters: [{name: "*"}]}
checkpoints: [{at: 1, file: early.ckpt}]
