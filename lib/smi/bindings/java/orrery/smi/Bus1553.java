package orrery.smi;

import java.time.Duration;
import java.util.Objects;

/** A MIL-STD-1553 bus: smi_1553.h, which documents each name. A word is an int's low 16 bits. */
public final class Bus1553 {
  public static final int BROADCAST = 31;
  public static final int EVERY_MESSAGE = -1;

  // The flags of a transfer.
  public static final int LINE_B = 1;
  public static final int RT_TO_RT = 2;
  public static final int NO_RETRY = 4;
  public static final int MAPPED = 8;

  // The errors of a message.
  public static final int INVALID_WORD = 1 << 3;
  public static final int SYNC_ERROR = 1 << 4;
  public static final int WORD_COUNT_ERROR = 1 << 5;
  public static final int TIMEOUT = 1 << 9;
  public static final int FORMAT_ERROR = 1 << 10;
  public static final int MESSAGE_ERROR = 1 << 12;

  /** One attempt of a transfer. {@code which} is 0, or 1 for the receiver in RT-to-RT. */
  public static final class Message {
    /** The members of SMI1553Message, in their order. */
    private final long[] fields = new long[55];

    private Message() {}

    public Duration time() { return Duration.ofNanos(fields[0]); }
    public Duration end() { return Duration.ofNanos(fields[1]); }
    public Duration responseTime(int which) { return Duration.ofNanos(element(2, which, 2)); }
    public long transfer() { return fields[4]; }
    public int status(int which) { return (int) element(5, which, 2); }
    public int command() { return (int) fields[7]; }
    public int transmitCommand() { return (int) fields[8]; }
    public int errors() { return (int) fields[9]; }
    public int line() { return (int) fields[10]; }
    public int attempt() { return (int) fields[11]; }
    public boolean isLastAttempt() { return fields[12] != 0; }
    public boolean hasSucceeded() { return fields[13] != 0; }
    public int count() { return (int) fields[14]; }
    public int data(int index) { return (int) element(15, index, count()); }

    private long element(int first, int index, int size) {
      return fields[first + Objects.checkIndex(index, size)];
    }
  }

  private final long id;
  private final Message message = new Message();

  Bus1553(long id) {
    this.id = id;
  }

  public static int command(int address, boolean transmit, int subaddress, int count) {
    return address << 11 | (transmit ? 1 : 0) << 10 | subaddress << 5 | count & 31;
  }

  public void listen(int address, Service service) {
    Native.check(Native.busListen(id, address, service.id));
  }

  /** In a service that listens. The next call fills the same object. */
  public Message message() {
    Native.check(Native.busGetMessage(id, message.fields));
    return message;
  }

  /** Returns the id that its messages will have. */
  public long send(int flags, int command, int... data) {
    return Native.check(Native.busSend(id, flags, command, 0, atMost32(data)));
  }

  public long sendRtToRt(int flags, int receiveCommand, int transmitCommand) {
    return Native.check(
        Native.busSend(id, flags | RT_TO_RT, receiveCommand, transmitCommand, new int[0]));
  }

  public void load(int address, int subaddress, int... words) {
    Native.check(Native.busLoad(id, address, subaddress, atMost32(words)));
  }

  public void setStatus(int address, int flags, int vector) {
    Native.check(Native.busSetStatus(id, address, (char) flags, (char) vector));
  }

  private static int[] atMost32(int[] words) {
    if (words.length > 32) {
      throw new SmiException(SmiException.Code.ARGUMENT, "a message has at most 32 data words");
    }
    return words;
  }
}
