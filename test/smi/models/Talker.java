import orrery.smi.Bus1553;
import orrery.smi.Data;
import orrery.smi.Smi;

/** As talker.cpp. */
public final class Talker {
  private final Bus1553 bus;
  private final Data.Int seen;
  private long sent;
  private int filled;

  public Talker(Smi smi) {
    seen = smi.integer("seen", Smi.Access.OUT, "", new long[12]);
    bus = smi.bus1553("platform");
    bus.load(19, 1, 7, 0x8001);
    bus.setStatus(19, 0x100, 0);
    bus.listen(Bus1553.EVERY_MESSAGE, smi.service("hear", () -> hear(bus.message())));
    smi.service("ask", () -> sent = bus.send(Bus1553.LINE_B, Bus1553.command(19, true, 1, 2)))
        .immediately();
  }

  private void hear(Bus1553.Message message) {
    long[] values = {
      message.end().toNanos(), message.command(), message.status(0), message.line(),
      message.data(message.count() - 1), message.hasSucceeded() && message.transfer() == sent ? 1 : 0
    };
    for (long value : values) {
      seen.set(filled++, value);
    }
    if (message.count() == 2) {
      sent = bus.send(0, Bus1553.command(19, false, 1, 1), message.data(1));
    }
  }
}
