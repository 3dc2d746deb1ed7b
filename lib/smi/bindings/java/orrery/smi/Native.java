package orrery.smi;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.function.BooleanSupplier;

/** smi.h as Java sees it; natives.cpp is the other side. A text is UTF-8 that ends in a zero. */
final class Native {
  static final int FLOAT64 = 0;
  static final int INT64 = 1;
  static final int BOOL = 3;
  static final int TEXT = 10;

  private Native() {}

  static byte[] encode(String text) {
    return text.concat("\0").getBytes(StandardCharsets.UTF_8);
  }

  static String decode(byte[] bytes) {
    int length = 0;
    while (length < bytes.length && bytes[length] != 0) {
      ++length;
    }
    return new String(bytes, 0, length, StandardCharsets.UTF_8);
  }

  static long check(long result) {
    if (result < 0) {
      throw new SmiException(SmiException.Code.values()[(int) (-1 - result)], decode(lastError()));
    }
    return result;
  }

  /** Fails the run with what came out of a callback, and the place in the model that threw it. */
  static void report(Throwable thrown) {
    StringBuilder reason = new StringBuilder().append(thrown);
    for (StackTraceElement frame : thrown.getStackTrace()) {
      if (frame.getModuleName() == null && !frame.getClassName().startsWith("orrery.smi.")) {
        reason.append(", at ").append(frame);
        break;
      }
    }
    if (thrown.getCause() != null) {
      reason.append(", caused by ").append(thrown.getCause());
    }
    fail(encode(reason.toString()));
  }

  static native int onStep(Smi.Step step);
  static native int declareReentrant();
  static native long publishService(byte[] name, Smi.Action action);
  static native long publishData(byte[] name, int type, ByteBuffer memory, int count, int access);
  static native int setUnit(long data, byte[] unit);
  static native int getStartReal(byte[] name, double[] value);
  static native int getStartInteger(byte[] name, long[] value);
  static native int getStartBool(byte[] name, int[] value);
  static native int getStartTime(byte[] name, long[] value);
  static native int getStartText(byte[] name, byte[][] value);
  static native long findService(byte[] name);
  static native int onTeardown(Smi.Action action);
  static native int serveRegisters(int address, int size, Smi.Registers registers);
  static native long scheduleRepeats(long service, long cycle, long delay, int repeats);
  static native long scheduleImmediate(long service);
  static native int setEventCycle(long event, long cycle);
  static native int setEventRepeats(long event, int repeats);
  static native int setEventTime(long event, long time);
  static native int deleteEvent(long event);
  static native long getSimulationTime();
  static native long getEpochTime();
  static native long getMissionTime();
  static native long getZuluTime();
  static native long getSeed();
  static native int callService(long service);
  static native int declareStatePublished();
  static native int finish();
  static native void fail(byte[] reason);
  static native byte[] lastError();
  static native void log(byte[] text);
  static native int halWait(byte[] what, BooleanSupplier poll, long timeout);
  static native long attach(byte[] bus, Bus.Receiver receiver);
  static native int send(long attachment, int address, byte[] bytes);
  static native long declareDevice(byte[] name, Device device, boolean hasOutputs);
  static native long deviceRead(long device, int address, byte[] bytes);
  static native long deviceWrite(long device, int address, byte[] bytes);
  static native int useEmulator(byte[] id);
  static native int raiseInterrupt(int level);
  static native int readMemory(int address, byte[] bytes);
  static native int writeMemory(int address, byte[] bytes);
  static native long busOpen(byte[] id);
  static native int busListen(long bus, int address, long service);
  static native int busGetMessage(long bus, long[] fields);
  static native long busSend(long bus, int flags, int command, int transmitCommand, int[] data);
  static native int busLoad(long bus, int address, int subaddress, int[] words);
  static native int busSetStatus(long bus, int address, char flags, char vector);
}
