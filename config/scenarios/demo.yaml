# A small satellite through one orbit. It tumbles, detumbles on its magnetorquers, points with its
# wheels over MIL-STD-1553, and lives on its battery through eclipse.
version: 1
name: demo

simulation: {dt: 0.1, stop_time: 100min, epoch: 2026-01-01T00:00:00Z}

bench:
  tick: software  # With realtime, the same run keeps to the wall clock.

srdb: {baseline: ../srdb/baseline}
wiring: [../wiring/platform.yaml, ../wiring/obc.yaml]

equipment:
  - {id: body, model: dynamics, start: {rate: [0.05, -0.04, 0.03]}}
  - {id: rw_x, model: reaction_wheel, start: {axis: [1, 0, 0]}}
  - {id: rw_y, model: reaction_wheel, start: {axis: [0, 1, 0]}}
  - {id: rw_z, model: reaction_wheel, start: {axis: [0, 0, 1]}}
  - {id: mtq, model: magnetorquer}
  - {id: mag, model: magnetometer}
  - {id: gyro, model: gyroscope}
  - {id: str1, model: star_tracker}
  - {id: solar_array, model: solar_array}
  - {id: pcdu, model: pcdu}
  - {id: battery, model: battery}
  - {id: sbt, model: transponder}
  - id: obc
    model: obc
    mode: idle
    watchdog: 48h
    bus: platform
    wheels:
      - {id: rw_x, start: {axis: [1, 0, 0]}}
      - {id: rw_y, start: {axis: [0, 1, 0]}}
      - {id: rw_z, start: {axis: [0, 0, 1]}}
    housekeeping:
      - id: 1
        every: 10s
        parameters: [dhs.obc.mode, dhs.obc.body_rate, dhs.obc.pointing_error, eps.battery.soc]
  - {id: ttc, model: ttc}

buses:
  - id: platform
    type: mil1553
    rt_count: 5
    controller: model  # The OBC
    mappings:
      - {rt: 1, sa: 1, parameter: aocs.rw_x.torque_cmd, direction: BC_to_RT}
      - {rt: 1, sa: 2, parameter: aocs.rw_x.speed, direction: RT_to_BC}
      - {rt: 2, sa: 1, parameter: aocs.rw_y.torque_cmd, direction: BC_to_RT}
      - {rt: 2, sa: 2, parameter: aocs.rw_y.speed, direction: RT_to_BC}
      - {rt: 3, sa: 1, parameter: aocs.rw_z.torque_cmd, direction: BC_to_RT}
      - {rt: 3, sa: 2, parameter: aocs.rw_z.speed, direction: RT_to_BC}

commands:
  - {at: 1min, name: dhs.obc.mode_cmd, value: detumble}  # Pointing follows by itself.
