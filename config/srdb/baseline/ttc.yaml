# The S-band transponder.
parameters:
  ttc.sbt.mode:
    description: The mode
    dtype: int
    classification: TM
    domain: TTC
    model_id: sbt
    valid_range: [0, 3]
    labels: {0: idle, 1: ranging, 2: receive, 3: receive_and_transmit}
    pus: {apid: 0x102, service: 3, subservice: 25, parameter_id: 0x3030}

  ttc.sbt.mode_cmd:
    description: The mode to enter
    dtype: int
    classification: TC
    domain: TTC
    model_id: sbt
    valid_range: [0, 3]
    labels: {0: idle, 1: ranging, 2: receive, 3: receive_and_transmit}
    pus: {apid: 0x102, service: 20, subservice: 3, parameter_id: 0x3031}

  ttc.sbt.uplink_lock:
    description: Whether the receiver holds the carrier
    dtype: int
    classification: TM
    domain: TTC
    model_id: sbt
    valid_range: [0, 1]
    labels: {0: unlocked, 1: locked}
    pus: {apid: 0x102, service: 3, subservice: 25, parameter_id: 0x3032}

  ttc.sbt.downlink_active:
    description: Whether the transmitter sends
    dtype: int
    classification: TM
    domain: TTC
    model_id: sbt
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x102, service: 3, subservice: 25, parameter_id: 0x3033}

  ttc.sbt.uplink_signal_level:
    description: Strength of the carrier at the receiver
    unit: dBm
    dtype: float
    classification: TC
    domain: TTC
    model_id: sbt
    valid_range: [-150, -50]
    pus: {apid: 0x102, service: 20, subservice: 3, parameter_id: 0x3034}

  ttc.sbt.power_enable:
    description: Switches the transponder on or off
    dtype: int
    classification: TC
    domain: TTC
    model_id: sbt
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x102, service: 20, subservice: 3, parameter_id: 0x3035}

  ttc.sbt.rx_bitrate:
    description: Rate of the uplink, or 0 without one
    unit: bps
    dtype: float
    classification: TM
    domain: TTC
    model_id: sbt
    valid_range: [0, 64000]
    pus: {apid: 0x102, service: 3, subservice: 25, parameter_id: 0x3036}

  ttc.sbt.tx_bitrate:
    description: Rate of the downlink, or 0 without one
    unit: bps
    dtype: float
    classification: TM
    domain: TTC
    model_id: sbt
    valid_range: [0, 1000000]
    pus: {apid: 0x102, service: 3, subservice: 25, parameter_id: 0x3037}
