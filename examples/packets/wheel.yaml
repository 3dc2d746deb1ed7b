# A wheel's model behind the packets of an XTCE file, with no code.
simulation: {dt: 0.1, stop_time: 10s}
equipment:
  - {id: rw_x, model: ideal_wheel}
buses:
  - id: line
    type: serial
    baud: 115200
    database: wheel.xml
    ports:
      SPEED: aocs.rw_x.speed
      SetTorque.torque: aocs.rw_x.torque_cmd
    send: {Status: 500ms}
    when:
      GetStatus: {send: Status}
      Coast: {set: {aocs.rw_x.torque_cmd: 0}}
    schedule:
      - {at: 1s, command: SetTorque, arguments: {torque: 0.1}}
