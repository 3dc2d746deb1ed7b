# The demo spacecraft, flown by the flight program's Cortex-M3 build. Only `emulator` differs from
# linux.yaml.
simulation: {dt: 0.1, stop_time: 10min, epoch: 2026-01-01T00:00:00Z}

emulator:
  id: obc
  type: cortex-m3
  image: attitude-cortex-m3.elf
  io:
    - {uart: 1, bus: gyro_line}
    - {uart: 2, bus: star_line}
    - {registers: 0x40030000, bus: wheels}
    - {registers: 0x40031000, bus: link}

equipment:
  - {id: body, model: dynamics, start: {rate: [0.05, -0.04, 0.03]}}
  - {id: gyro, model: gyroscope}
  - {id: str1, model: star_tracker}
  - {id: rw_x, model: reaction_wheel, start: {axis: [1, 0, 0]}}
  - {id: rw_y, model: reaction_wheel, start: {axis: [0, 1, 0]}}
  - {id: rw_z, model: reaction_wheel, start: {axis: [0, 0, 1]}}
wiring: wiring.yaml

buses:
  - id: gyro_line
    type: serial
    baud: 115200
    host: obc
    units: [{id: gyro, icd: gyro.icd.yaml}]
  - id: star_line
    type: serial
    baud: 115200
    host: obc
    units: [{id: str1, icd: star_tracker.icd.yaml}]
  - id: wheels
    type: can
    bitrate: 500000
    database: wheels.dbc
    nodes: [rw_x, rw_y, rw_z]
    ports:
      Command.TorqueX: aocs.rw_x.torque_cmd
      Command.TorqueY: aocs.rw_y.torque_cmd
      Command.TorqueZ: aocs.rw_z.torque_cmd
      StatusX.Speed: aocs.rw_x.speed
      StatusY.Speed: aocs.rw_y.speed
      StatusZ.Speed: aocs.rw_z.speed
  - {id: link, type: datagram}

ground: {bus: link, telecommands: 1234, telemetry: 1235, database: mission.xml}
