# The acceptance tests of the demo spacecraft. Each procedure also runs alone, with `orrery test`.
version: 1
campaign: demo spacecraft
scenario: ../scenarios/demo.yaml
procedures: [demo]

requirements:
  EPS-1: In sunlight, the charge current tapers off toward the end-of-charge voltage.
  EPS-2: The battery carries the whole load through an eclipse, and stays more than 40% charged.
  EPS-3: Below 3.1 V every load is cut, until the battery is back at 3.4 V.

  AOCS-1: A wheel speeds up as its torque, inertia and friction demand.
  AOCS-2: The wheels exchange momentum with the body, and make none.
  AOCS-3: The magnetorquers alone slow a tumble of 4°/s to 0.01 rad/s within an orbit.
  AOCS-4: In pointing, the true attitude stays within 0.1° of the target on each axis.
  AOCS-5: A slew keeps below the rate at which the star tracker loses the stars.
  AOCS-6: The attitude is held for 5 minutes without the star tracker, which recovers by itself.

  BUS-1: A wheel takes its torque and reports its speed over the bus, and answers in 4 to 12 µs.
  BUS-2: A transfer that fails on line A is repeated on line B, and nothing is lost.

  PUS-1: A connection test is answered, with the verification reports that it asks for.
  PUS-2: A bad telecommand is refused with its cause, and changes nothing.
  PUS-3: A housekeeping report can be created, enabled, disabled and deleted in flight.
  PUS-4: Without carrier lock no packet passes, and the link returns with the signal.

  FDIR-1: A wheel that is silent for 1 s puts the spacecraft in safe mode, and is reported.
  FDIR-2: Safe mode ends only by command, and only once every wheel answers.
  FDIR-3: A computer that restarts says so, and comes up in safe mode without an attitude.
