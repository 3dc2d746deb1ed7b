# The solar array, the PCDU and the battery.
parameters:
  eps.battery.soc:
    description: The share of the capacity that is left
    dtype: float
    classification: TM
    domain: EPS
    model_id: battery
    valid_range: [0.05, 1]
    pus: {apid: 0x100, service: 3, subservice: 25, parameter_id: 0x1001}

  eps.battery.voltage:
    description: Voltage at the battery's terminals
    unit: V
    dtype: float
    classification: TM
    domain: EPS
    model_id: battery
    valid_range: [3, 4.25]
    pus: {apid: 0x100, service: 3, subservice: 25, parameter_id: 0x1002}

  eps.battery.charge_current:
    description: Current that flows into the battery
    unit: A
    dtype: float
    classification: TM
    domain: EPS
    model_id: battery
    valid_range: [-20, 20]
    pus: {apid: 0x100, service: 3, subservice: 25, parameter_id: 0x1003}

  eps.solar_array.generated_power:
    description: What the array delivers
    unit: W
    dtype: float
    classification: TM
    domain: EPS
    model_id: solar_array
    valid_range: [0, 120]
    pus: {apid: 0x100, service: 3, subservice: 25, parameter_id: 0x1010}

  eps.solar_array.illumination:
    description: The share of full sunlight that reaches the array
    dtype: float
    classification: TC
    domain: EPS
    model_id: solar_array
    valid_range: [0, 1]
    pus: {apid: 0x100, service: 20, subservice: 3, parameter_id: 0x1011}

  eps.bus.voltage:
    description: Voltage of the unregulated bus
    unit: V
    dtype: float
    classification: TM
    domain: EPS
    model_id: pcdu
    valid_range: [3, 4.25]
    pus: {apid: 0x100, service: 3, subservice: 25, parameter_id: 0x1020}

  eps.load.power:
    description: What the unswitched loads ask for
    unit: W
    dtype: float
    classification: TC
    domain: EPS
    model_id: pcdu
    valid_range: [0, 200]
    pus: {apid: 0x100, service: 20, subservice: 3, parameter_id: 0x1021}

  eps.pcdu.total_load:
    description: What all loads are being given
    unit: W
    dtype: float
    classification: TM
    domain: EPS
    model_id: pcdu
    valid_range: [0, 200]
    pus: {apid: 0x100, service: 3, subservice: 25, parameter_id: 0x1030}

  eps.pcdu.charge_current:
    description: Current that the PCDU offers the battery
    unit: A
    dtype: float
    classification: TM
    domain: EPS
    model_id: pcdu
    valid_range: [-20, 20]
    pus: {apid: 0x100, service: 3, subservice: 25, parameter_id: 0x1031}

  eps.pcdu.mppt_efficiency:
    description: The share of the array's power that reaches the bus
    dtype: float
    classification: TM
    domain: EPS
    model_id: pcdu
    valid_range: [0, 1]
    pus: {apid: 0x100, service: 3, subservice: 25, parameter_id: 0x1032}

  eps.pcdu.uvlo_active:
    description: Whether low voltage has cut the loads
    dtype: int
    classification: TM
    domain: EPS
    model_id: pcdu
    valid_range: [0, 1]
    labels: {0: inactive, 1: active}
    pus: {apid: 0x100, service: 3, subservice: 25, parameter_id: 0x1033}

  eps.pcdu.lcl1.status:
    description: Whether outlet 1 is live
    dtype: int
    classification: TM
    domain: EPS
    model_id: pcdu
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x100, service: 3, subservice: 25, parameter_id: 0x1040}

  eps.pcdu.lcl1.enable:
    description: Switches outlet 1 on or off
    dtype: int
    classification: TC
    domain: EPS
    model_id: pcdu
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x100, service: 20, subservice: 3, parameter_id: 0x1041}

  eps.pcdu.lcl2.status:
    description: Whether outlet 2 is live
    dtype: int
    classification: TM
    domain: EPS
    model_id: pcdu
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x100, service: 3, subservice: 25, parameter_id: 0x1042}

  eps.pcdu.lcl2.enable:
    description: Switches outlet 2 on or off
    dtype: int
    classification: TC
    domain: EPS
    model_id: pcdu
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x100, service: 20, subservice: 3, parameter_id: 0x1043}

  eps.pcdu.lcl3.status:
    description: Whether outlet 3 is live
    dtype: int
    classification: TM
    domain: EPS
    model_id: pcdu
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x100, service: 3, subservice: 25, parameter_id: 0x1044}

  eps.pcdu.lcl3.enable:
    description: Switches outlet 3 on or off
    dtype: int
    classification: TC
    domain: EPS
    model_id: pcdu
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x100, service: 20, subservice: 3, parameter_id: 0x1045}

  eps.pcdu.lcl4.status:
    description: Whether outlet 4 is live
    dtype: int
    classification: TM
    domain: EPS
    model_id: pcdu
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x100, service: 3, subservice: 25, parameter_id: 0x1046}

  eps.pcdu.lcl4.enable:
    description: Switches outlet 4 on or off
    dtype: int
    classification: TC
    domain: EPS
    model_id: pcdu
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x100, service: 20, subservice: 3, parameter_id: 0x1047}

  eps.pcdu.lcl5.status:
    description: Whether outlet 5 is live
    dtype: int
    classification: TM
    domain: EPS
    model_id: pcdu
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x100, service: 3, subservice: 25, parameter_id: 0x1048}

  eps.pcdu.lcl5.enable:
    description: Switches outlet 5 on or off
    dtype: int
    classification: TC
    domain: EPS
    model_id: pcdu
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x100, service: 20, subservice: 3, parameter_id: 0x1049}

  eps.pcdu.lcl6.status:
    description: Whether outlet 6 is live
    dtype: int
    classification: TM
    domain: EPS
    model_id: pcdu
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x100, service: 3, subservice: 25, parameter_id: 0x104A}

  eps.pcdu.lcl6.enable:
    description: Switches outlet 6 on or off
    dtype: int
    classification: TC
    domain: EPS
    model_id: pcdu
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x100, service: 20, subservice: 3, parameter_id: 0x104B}

  eps.pcdu.lcl7.status:
    description: Whether outlet 7 is live
    dtype: int
    classification: TM
    domain: EPS
    model_id: pcdu
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x100, service: 3, subservice: 25, parameter_id: 0x104C}

  eps.pcdu.lcl7.enable:
    description: Switches outlet 7 on or off
    dtype: int
    classification: TC
    domain: EPS
    model_id: pcdu
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x100, service: 20, subservice: 3, parameter_id: 0x104D}

  eps.pcdu.lcl8.status:
    description: Whether outlet 8 is live
    dtype: int
    classification: TM
    domain: EPS
    model_id: pcdu
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x100, service: 3, subservice: 25, parameter_id: 0x104E}

  eps.pcdu.lcl8.enable:
    description: Switches outlet 8 on or off
    dtype: int
    classification: TC
    domain: EPS
    model_id: pcdu
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x100, service: 20, subservice: 3, parameter_id: 0x104F}
