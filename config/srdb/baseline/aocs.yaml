# The actuators and sensors of attitude control.
parameters:
  aocs.rw_x.speed:
    description: Speed of the X wheel
    unit: rpm
    dtype: float
    classification: TM
    domain: AOCS
    model_id: rw_x
    valid_range: [-6000, 6000]
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2100}

  aocs.rw_x.torque_cmd:
    description: Torque commanded to the X wheel
    unit: Nm
    dtype: float
    classification: TC
    domain: AOCS
    model_id: rw_x
    valid_range: [-0.2, 0.2]
    pus: {apid: 0x101, service: 20, subservice: 3, parameter_id: 0x2101}

  aocs.rw_y.speed:
    description: Speed of the Y wheel
    unit: rpm
    dtype: float
    classification: TM
    domain: AOCS
    model_id: rw_y
    valid_range: [-6000, 6000]
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2110}

  aocs.rw_y.torque_cmd:
    description: Torque commanded to the Y wheel
    unit: Nm
    dtype: float
    classification: TC
    domain: AOCS
    model_id: rw_y
    valid_range: [-0.2, 0.2]
    pus: {apid: 0x101, service: 20, subservice: 3, parameter_id: 0x2111}

  aocs.rw_z.speed:
    description: Speed of the Z wheel
    unit: rpm
    dtype: float
    classification: TM
    domain: AOCS
    model_id: rw_z
    valid_range: [-6000, 6000]
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2120}

  aocs.rw_z.torque_cmd:
    description: Torque commanded to the Z wheel
    unit: Nm
    dtype: float
    classification: TC
    domain: AOCS
    model_id: rw_z
    valid_range: [-0.2, 0.2]
    pus: {apid: 0x101, service: 20, subservice: 3, parameter_id: 0x2121}

  aocs.rw_x.status:
    description: Whether the X wheel has power
    dtype: int
    classification: TM
    domain: AOCS
    model_id: rw_x
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2102}

  aocs.rw_x.power_enable:
    description: Switches the X wheel on or off
    dtype: int
    classification: TC
    domain: AOCS
    model_id: rw_x
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x101, service: 20, subservice: 3, parameter_id: 0x2103}

  aocs.rw_y.status:
    description: Whether the Y wheel has power
    dtype: int
    classification: TM
    domain: AOCS
    model_id: rw_y
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2112}

  aocs.rw_y.power_enable:
    description: Switches the Y wheel on or off
    dtype: int
    classification: TC
    domain: AOCS
    model_id: rw_y
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x101, service: 20, subservice: 3, parameter_id: 0x2113}

  aocs.rw_z.status:
    description: Whether the Z wheel has power
    dtype: int
    classification: TM
    domain: AOCS
    model_id: rw_z
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2122}

  aocs.rw_z.power_enable:
    description: Switches the Z wheel on or off
    dtype: int
    classification: TC
    domain: AOCS
    model_id: rw_z
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x101, service: 20, subservice: 3, parameter_id: 0x2123}

  aocs.mtq.dipole_x:
    description: Dipole commanded to the coils, x
    unit: Am2
    dtype: float
    classification: TC
    domain: AOCS
    model_id: mtq
    valid_range: [-10, 10]
    pus: {apid: 0x101, service: 20, subservice: 3, parameter_id: 0x2030}

  aocs.mtq.dipole_y:
    description: Dipole commanded to the coils, y
    unit: Am2
    dtype: float
    classification: TC
    domain: AOCS
    model_id: mtq
    valid_range: [-10, 10]
    pus: {apid: 0x101, service: 20, subservice: 3, parameter_id: 0x2031}

  aocs.mtq.dipole_z:
    description: Dipole commanded to the coils, z
    unit: Am2
    dtype: float
    classification: TC
    domain: AOCS
    model_id: mtq
    valid_range: [-10, 10]
    pus: {apid: 0x101, service: 20, subservice: 3, parameter_id: 0x2032}

  aocs.mtq.status:
    description: Whether the magnetorquer has power
    dtype: int
    classification: TM
    domain: AOCS
    model_id: mtq
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2065}

  aocs.mtq.power_enable:
    description: Switches the magnetorquer on or off
    dtype: int
    classification: TC
    domain: AOCS
    model_id: mtq
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x101, service: 20, subservice: 3, parameter_id: 0x2066}

  aocs.mag.field_x:
    description: Field that the magnetometer reads, x
    unit: T
    dtype: float
    classification: TM
    domain: AOCS
    model_id: mag
    valid_range: [-1.0e-4, 1.0e-4]
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2060}

  aocs.mag.field_y:
    description: Field that the magnetometer reads, y
    unit: T
    dtype: float
    classification: TM
    domain: AOCS
    model_id: mag
    valid_range: [-1.0e-4, 1.0e-4]
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2061}

  aocs.mag.field_z:
    description: Field that the magnetometer reads, z
    unit: T
    dtype: float
    classification: TM
    domain: AOCS
    model_id: mag
    valid_range: [-1.0e-4, 1.0e-4]
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2062}

  aocs.mag.status:
    description: Whether the magnetometer has power
    dtype: int
    classification: TM
    domain: AOCS
    model_id: mag
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2063}

  aocs.mag.power_enable:
    description: Switches the magnetometer on or off
    dtype: int
    classification: TC
    domain: AOCS
    model_id: mag
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x101, service: 20, subservice: 3, parameter_id: 0x2064}

  aocs.gyro.rate_x:
    description: Body rate that the gyroscope reads, x
    unit: rad/s
    dtype: float
    classification: TM
    domain: AOCS
    model_id: gyro
    valid_range: [-1, 1]
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2080}

  aocs.gyro.rate_y:
    description: Body rate that the gyroscope reads, y
    unit: rad/s
    dtype: float
    classification: TM
    domain: AOCS
    model_id: gyro
    valid_range: [-1, 1]
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2081}

  aocs.gyro.rate_z:
    description: Body rate that the gyroscope reads, z
    unit: rad/s
    dtype: float
    classification: TM
    domain: AOCS
    model_id: gyro
    valid_range: [-1, 1]
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2082}

  aocs.gyro.status:
    description: Whether the gyroscope has power
    dtype: int
    classification: TM
    domain: AOCS
    model_id: gyro
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2084}

  aocs.gyro.power_enable:
    description: Switches the gyroscope on or off
    dtype: int
    classification: TC
    domain: AOCS
    model_id: gyro
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x101, service: 20, subservice: 3, parameter_id: 0x2085}

  aocs.str1.quaternion_w:
    description: Attitude that the star tracker reads, w
    dtype: float
    classification: TM
    domain: AOCS
    model_id: str1
    valid_range: [-1, 1]
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2040}

  aocs.str1.quaternion_x:
    description: Attitude that the star tracker reads, x
    dtype: float
    classification: TM
    domain: AOCS
    model_id: str1
    valid_range: [-1, 1]
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2041}

  aocs.str1.quaternion_y:
    description: Attitude that the star tracker reads, y
    dtype: float
    classification: TM
    domain: AOCS
    model_id: str1
    valid_range: [-1, 1]
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2042}

  aocs.str1.quaternion_z:
    description: Attitude that the star tracker reads, z
    dtype: float
    classification: TM
    domain: AOCS
    model_id: str1
    valid_range: [-1, 1]
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2043}

  aocs.str1.validity:
    description: Whether the quaternion can be trusted
    dtype: int
    classification: TM
    domain: AOCS
    model_id: str1
    valid_range: [0, 1]
    labels: {0: invalid, 1: valid}
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2044}

  aocs.str1.mode:
    description: The mode
    dtype: int
    classification: TM
    domain: AOCS
    model_id: str1
    valid_range: [0, 2]
    labels: {0: off, 1: acquiring, 2: tracking}
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2045}

  aocs.str1.sun_angle:
    description: A false Sun this far from the boresight, for blinding on purpose
    unit: deg
    dtype: float
    classification: TC
    domain: AOCS
    model_id: str1
    valid_range: [0, 180]
    pus: {apid: 0x101, service: 20, subservice: 3, parameter_id: 0x2047}

  aocs.str1.power_enable:
    description: Switches the star tracker on or off
    dtype: int
    classification: TC
    domain: AOCS
    model_id: str1
    valid_range: [0, 1]
    labels: {0: off, 1: on}
    pus: {apid: 0x101, service: 20, subservice: 3, parameter_id: 0x2048}

  aocs.str1.acquisition_progress:
    description: The share of the acquisition time that has passed
    dtype: float
    classification: TM
    domain: AOCS
    model_id: str1
    valid_range: [0, 1]
    pus: {apid: 0x101, service: 3, subservice: 25, parameter_id: 0x2049}
