connections:
  - from: rw_x.aocs.rw_x.speed
    to: rw_z.aocs.rw_z.torque_cmd
    convert: false
    description: The Z wheel integrates the speed of the X wheel
