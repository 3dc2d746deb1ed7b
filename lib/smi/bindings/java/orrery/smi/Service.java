package orrery.smi;

import java.time.Duration;

/** A service that was published, or found. Only the model's own can be scheduled. */
public final class Service {
  final long id;

  Service(long id) {
    this.id = id;
  }

  public Event every(Duration cycle) {
    return every(cycle, Duration.ZERO, Event.FOR_EVER);
  }

  /** First after {@code delay}, and then {@code repeats} more times. */
  public Event every(Duration cycle, Duration delay, int repeats) {
    return new Event(Native.scheduleRepeats(id, cycle.toNanos(), delay.toNanos(), repeats));
  }

  public Event after(Duration delay) {
    return every(Duration.ZERO, delay, 0);
  }

  public Event immediately() {
    return new Event(Native.scheduleImmediate(id));
  }

  public void call() {
    Native.check(Native.callService(id));
  }
}
