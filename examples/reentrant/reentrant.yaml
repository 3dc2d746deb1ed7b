# Four instances of one re-entrant library, on two threads. The build puts a copy of this file
# beside the library.
version: 1
simulation: {dt: 10ms, stop_time: 10}
bench: {threads: 2}
equipment:
  - {id: x, library: libwheel.so}
  - {id: y, library: libwheel.so, start: {friction: 0.001}}
  - {id: z, library: libwheel.so, start: {inertia: 0.02}}
  - {id: spare, library: libwheel.so}
commands:
  - {at: 0, name: x.torque, value: 0.01}
  - {at: 0, name: y.torque, value: 0.01}
  - {at: 0, name: z.torque, value: 0.01}
