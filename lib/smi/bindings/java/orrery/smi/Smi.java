package orrery.smi;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.function.BooleanSupplier;

/**
 * The Simulation Model Interface for Java.
 *
 * <p>A model is a public class with a public constructor that takes an {@code Smi}, and publishes
 * there. Each instance has a class loader of its own, and so its own static fields, unless it
 * calls {@link #declareReentrant}. A refused call throws {@link SmiException}. An exception out of a
 * callback fails the run.
 */
public final class Smi {
  public enum Access { OUT, IN, STATE }

  @FunctionalInterface
  public interface Action {
    void run() throws Exception;
  }

  /** The tick's time and the model's period are nanoseconds, since a Duration is allocated. */
  @FunctionalInterface
  public interface Step {
    void run(long time, long dt) throws Exception;
  }

  /** 32-bit registers. An offset is in bytes. */
  public interface Registers {
    int read(int offset) throws Exception;

    void write(int offset, int value) throws Exception;
  }

  private static final Instant ORIGIN = Instant.parse("2000-01-01T12:00:00Z");

  private final String instance;

  Smi(String instance) {
    this.instance = instance;
  }

  public String instance() {
    return instance;
  }

  // Data. One initial value makes a variable, and several make an array.

  public Data.Real real(String name, Access access, String unit, double... initial) {
    ByteBuffer memory = Data.allocate(Double.BYTES * initial.length);
    memory.asDoubleBuffer().put(initial);
    publish(name, Native.FLOAT64, memory, initial.length, access, unit);
    return new Data.Real(memory);
  }

  public Data.Int integer(String name, Access access, String unit, long... initial) {
    ByteBuffer memory = Data.allocate(Long.BYTES * initial.length);
    memory.asLongBuffer().put(initial);
    publish(name, Native.INT64, memory, initial.length, access, unit);
    return new Data.Int(memory);
  }

  public Data.Bool bool(String name, Access access, boolean... initial) {
    ByteBuffer memory = Data.allocate(initial.length);
    Data.Bool data = new Data.Bool(memory);
    for (int index = 0; index < initial.length; ++index) {
      data.set(index, initial[index]);
    }
    publish(name, Native.BOOL, memory, initial.length, access, "");
    return data;
  }

  public Data.Text text(String name, Access access, String initial) {
    ByteBuffer memory = Data.allocate(Data.Text.CAPACITY + 1);
    Data.Text data = new Data.Text(memory);
    data.set(initial);
    publish(name, Native.TEXT, memory, memory.capacity(), access, "");
    return data;
  }

  private void publish(
      String name, int type, ByteBuffer memory, int count, Access access, String unit) {
    long id = Native.publishData(Native.encode(name), type, memory, count, access.ordinal());
    Native.check(Native.setUnit(Native.check(id), Native.encode(unit)));
  }

  // What the scenario gives under `start`.

  public OptionalDouble startReal(String name) {
    double[] value = {0};
    boolean isGiven = Native.check(Native.getStartReal(Native.encode(name), value)) > 0;
    return isGiven ? OptionalDouble.of(value[0]) : OptionalDouble.empty();
  }

  public OptionalLong startInteger(String name) {
    long[] value = {0};
    boolean isGiven = Native.check(Native.getStartInteger(Native.encode(name), value)) > 0;
    return isGiven ? OptionalLong.of(value[0]) : OptionalLong.empty();
  }

  public Optional<Boolean> startBool(String name) {
    int[] value = {0};
    boolean isGiven = Native.check(Native.getStartBool(Native.encode(name), value)) > 0;
    return isGiven ? Optional.of(value[0] != 0) : Optional.empty();
  }

  public Optional<Duration> startTime(String name) {
    long[] value = {0};
    boolean isGiven = Native.check(Native.getStartTime(Native.encode(name), value)) > 0;
    return isGiven ? Optional.of(Duration.ofNanos(value[0])) : Optional.empty();
  }

  public Optional<String> startText(String name) {
    byte[][] value = {null};
    Native.check(Native.getStartText(Native.encode(name), value));
    return Optional.ofNullable(value[0]).map(Native::decode);
  }

  /** Runs at the model's step: after its inputs are written, before its outputs are read. */
  public void onStep(Step step) {
    Objects.requireNonNull(step);
    ClassLoader own = Thread.currentThread().getContextClassLoader();
    Native.check(Native.onStep((time, dt) -> {
      ClassLoader outer = ModelLoader.enter(own);
      try {
        step.run(time, dt);
      } finally {
        ModelLoader.enter(outer);
      }
    }));
  }

  /** Promises that no static field changes, so that this class's instances may share a loader. */
  public void declareReentrant() {
    Native.check(Native.declareReentrant());
  }

  // Services.

  public Service service(String name, Action action) {
    return new Service(Native.check(Native.publishService(Native.encode(name), inContext(action))));
  }

  /** INSTANCE.service, to be called. */
  public Service findService(String name) {
    return new Service(Native.check(Native.findService(Native.encode(name))));
  }

  public void onTeardown(Action action) {
    Native.check(Native.onTeardown(inContext(action)));
  }

  private static Action inContext(Action action) {
    Objects.requireNonNull(action);
    ClassLoader own = Thread.currentThread().getContextClassLoader();
    return () -> runWith(own, action);
  }

  private static void runWith(ClassLoader own, Action action) throws Exception {
    ClassLoader outer = ModelLoader.enter(own);
    try {
      action.run();
    } finally {
      ModelLoader.enter(outer);
    }
  }

  // The run.

  public Duration simulationTime() {
    return Duration.ofNanos(Native.check(Native.getSimulationTime()));
  }

  public Instant epochTime() {
    return ORIGIN.plusNanos(Native.getEpochTime());
  }

  public Duration missionTime() {
    return Duration.ofNanos(Native.getMissionTime());
  }

  public Instant zuluTime() {
    return ORIGIN.plusNanos(Native.getZuluTime());
  }

  /** This instance's own seed for its random numbers. All 64 bits count, so it may be negative. */
  public long seed() {
    return Native.getSeed();
  }

  public void log(String text) {
    Native.log(Native.encode(text));
  }

  /** Promises that all that changes is published, so that a checkpoint can save this model. */
  public void declareStatePublished() {
    Native.check(Native.declareStatePublished());
  }

  /** Completes the run, once the present instant has run. */
  public void finish() {
    Native.check(Native.finish());
  }

  /** Fails the run, and does not return. */
  public void fail(String reason) {
    Native.fail(Native.encode(reason));
    throw new SmiException(SmiException.Code.FAILED, reason);
  }

  /** Waits for hardware until {@code poll} is true. False after the time-out, or on a stop. */
  public boolean halWait(String what, Duration timeout, BooleanSupplier poll) {
    int status = Native.halWait(Native.encode(what), Objects.requireNonNull(poll), timeout.toNanos());
    return status != SmiException.Code.TIMEOUT.value()
        && status != SmiException.Code.CANCELLED.value()
        && Native.check(status) == 0;
  }

  /** A MIL-STD-1553 bus of the scenario. */
  public Bus1553 bus1553(String id) {
    return new Bus1553(Native.check(Native.busOpen(Native.encode(id))));
  }

  /** The model's end of a serial, CAN, SpaceWire or datagram bus. {@code receiver} may be null. */
  public Bus bus(String id, Bus.Receiver receiver) {
    ClassLoader own = Thread.currentThread().getContextClassLoader();
    Bus.Receiver inContext =
        (address, bytes) -> runWith(own, () -> receiver.receive(address, bytes));
    return new Bus(
        Native.check(Native.attach(Native.encode(id), receiver != null ? inContext : null)));
  }

  /** A device that no bus covers. With a {@link Device.OutputDriver}, the run needs arming. */
  public Device device(String name, Device.Driver driver) {
    return new Device(name, Objects.requireNonNull(driver));
  }

  // The emulated processor. An address is its 32 bits, as in 0x80000500.

  /** If the scenario has several: chooses the one for the calls below. */
  public void useEmulator(String id) {
    Native.check(Native.useEmulator(Native.encode(id)));
  }

  public void raiseInterrupt(int level) {
    Native.check(Native.raiseInterrupt(level));
  }

  /** The buffer is big-endian, as a SPARC is. */
  public ByteBuffer readMemory(int address, int size) {
    byte[] bytes = new byte[size];
    Native.check(Native.readMemory(address, bytes));
    return ByteBuffer.wrap(bytes);
  }

  public void writeMemory(int address, byte[] bytes) {
    Native.check(Native.writeMemory(address, Objects.requireNonNull(bytes)));
  }

  public void serveRegisters(int address, int size, Registers registers) {
    Native.check(Native.serveRegisters(address, size, Objects.requireNonNull(registers)));
  }
}
