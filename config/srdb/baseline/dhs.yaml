# The on-board computer `obc` and the TTC unit `ttc`.
parameters:
  dhs.obc.mode:
    description: The mode
    dtype: int
    classification: TM
    domain: DHS
    model_id: obc
    valid_range: [0, 3]
    labels: {0: safe, 1: detumble, 2: pointing, 3: idle}
    pus: {apid: 0x65, service: 3, subservice: 25, parameter_id: 0x4001}

  dhs.obc.mode_cmd:
    description: The mode to enter
    dtype: int
    classification: TC
    domain: DHS
    model_id: obc
    valid_range: [0, 3]
    labels: {0: safe, 1: detumble, 2: pointing, 3: idle}
    pus: {apid: 0x65, service: 20, subservice: 3, parameter_id: 0x4002}

  dhs.obc.watchdog_kick:
    description: Any command restarts the watchdog's time
    dtype: int
    classification: TC
    domain: DHS
    model_id: obc
    pus: {apid: 0x65, service: 20, subservice: 3, parameter_id: 0x4003}

  dhs.obc.restarts:
    description: Restarts, by the watchdog or on request
    dtype: int
    classification: TM
    domain: DHS
    model_id: obc
    pus: {apid: 0x65, service: 3, subservice: 25, parameter_id: 0x4004}

  dhs.obc.silent_wheels:
    description: One bit for each wheel that is silent, from bit 0
    dtype: int
    classification: TM
    domain: DHS
    model_id: obc
    pus: {apid: 0x65, service: 3, subservice: 25, parameter_id: 0x4005}

  dhs.obc.tc_executed:
    description: Telecommands that were carried out
    dtype: int
    classification: TM
    domain: DHS
    model_id: obc
    pus: {apid: 0x65, service: 3, subservice: 25, parameter_id: 0x4006}

  dhs.obc.tc_rejected:
    description: Telecommands that got a failure report
    dtype: int
    classification: TM
    domain: DHS
    model_id: obc
    pus: {apid: 0x65, service: 3, subservice: 25, parameter_id: 0x4007}

  dhs.obc.body_rate:
    description: How fast the body turns, by the gyroscope
    unit: deg/s
    dtype: float
    classification: TM
    domain: DHS
    model_id: obc
    pus: {apid: 0x65, service: 3, subservice: 25, parameter_id: 0x4010}

  dhs.obc.pointing_error:
    description: The angle from the estimated attitude to the target
    unit: deg
    dtype: float
    classification: TM
    domain: DHS
    model_id: obc
    pus: {apid: 0x65, service: 3, subservice: 25, parameter_id: 0x4011}

  dhs.obc.target_w:
    description: The attitude to point at, component w
    dtype: float
    classification: TC
    domain: DHS
    model_id: obc
    valid_range: [-1, 1]
    pus: {apid: 0x65, service: 20, subservice: 3, parameter_id: 0x4020}

  dhs.obc.target_x:
    description: The attitude to point at, component x
    dtype: float
    classification: TC
    domain: DHS
    model_id: obc
    valid_range: [-1, 1]
    pus: {apid: 0x65, service: 20, subservice: 3, parameter_id: 0x4021}

  dhs.obc.target_y:
    description: The attitude to point at, component y
    dtype: float
    classification: TC
    domain: DHS
    model_id: obc
    valid_range: [-1, 1]
    pus: {apid: 0x65, service: 20, subservice: 3, parameter_id: 0x4022}

  dhs.obc.target_z:
    description: The attitude to point at, component z
    dtype: float
    classification: TC
    domain: DHS
    model_id: obc
    valid_range: [-1, 1]
    pus: {apid: 0x65, service: 20, subservice: 3, parameter_id: 0x4023}

  ttc.ttc.has_lock:
    description: Whether packets can pass
    dtype: int
    classification: TM
    domain: TTC
    model_id: ttc
    valid_range: [0, 1]
    labels: {0: unlocked, 1: locked}
    pus: {apid: 0x65, service: 3, subservice: 25, parameter_id: 0x4080}

  ttc.ttc.tc_passed:
    description: Telecommands passed to the OBC
    dtype: int
    classification: TM
    domain: TTC
    model_id: ttc
    pus: {apid: 0x65, service: 3, subservice: 25, parameter_id: 0x4081}

  ttc.ttc.tc_dropped:
    description: Telecommands lost
    dtype: int
    classification: TM
    domain: TTC
    model_id: ttc
    pus: {apid: 0x65, service: 3, subservice: 25, parameter_id: 0x4082}

  ttc.ttc.tm_passed:
    description: Telemetry packets passed to the ground
    dtype: int
    classification: TM
    domain: TTC
    model_id: ttc
    pus: {apid: 0x65, service: 3, subservice: 25, parameter_id: 0x4083}

  ttc.ttc.tm_dropped:
    description: Telemetry packets lost
    dtype: int
    classification: TM
    domain: TTC
    model_id: ttc
    pus: {apid: 0x65, service: 3, subservice: 25, parameter_id: 0x4084}
