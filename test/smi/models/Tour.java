import java.time.Duration;
import java.time.Instant;
import orrery.smi.Data;
import orrery.smi.Event;
import orrery.smi.Service;
import orrery.smi.Smi;

/** See tour.cpp. */
public class Tour implements Smi.Registers {
  private static final Duration SECOND = Duration.ofSeconds(1);
  private static final long ORIGIN = Instant.parse("2000-01-01T12:00:00Z").getEpochSecond();
  private static int polls = 0;

  private final Smi smi;
  private final Data.Int out;
  private final Service mark;
  private final Service found;
  private final Duration gap;
  private final int steps;
  private int latch = 0;

  public Tour(Smi smi) {
    this.smi = smi;
    if (smi.instance().equals("stillborn")) {
      throw new IllegalStateException("seized");
    }
    out = smi.integer("out", Smi.Access.OUT, "m", new long[8]);
    smi.integer("seed", Smi.Access.STATE, "", smi.seed() >>> 32);
    smi.text("label", Smi.Access.STATE, smi.startText("name").orElse(""));
    out.set(5, (long) (2 * smi.startReal("gain").orElse(0)));
    out.set(6, smi.startBool("loud").orElse(false) ? 1 : 0);
    gap = smi.startTime("gap").orElse(SECOND);
    steps = (int) smi.startInteger("steps").orElse(0);
    found = smi.findService(smi.instance() + ".mark");
    mark = smi.service("mark", () -> out.set(10 * out.get() + smi.simulationTime().toSeconds()));
    smi.service("run", this::run).after(SECOND);
    if (smi.instance().equals("declares")) {
      smi.declareStatePublished();
    }
    smi.onTeardown(() -> out.set(7, 1));
    if (smi.instance().equals("device")) {
      smi.serveRegisters(0x80000500, 8, this);
    }
  }

  private void run() throws Exception {
    switch (smi.instance()) {
      case "throws":
        throw new Exception("seized");
      case "exits":
        System.exit(3);
        break;
      case "halts":
        Runtime.getRuntime().halt(0);
        break;
      case "overruns":
        run();
        break;
      case "fails":
        smi.fail("worn out");
        break;
      case "refused":
        mark.after(SECOND.negated());
        break;
      case "device":
        smi.useEmulator("emulator");
        smi.writeMemory(0x40000002, smi.readMemory(0x40000000, 2).array());
        smi.raiseInterrupt(5);
        smi.finish();
        break;
      default:
        Event event = mark.every(SECOND, SECOND, 9);
        event.setCycle(gap);
        event.setRepeats(steps);
        event.setTime(Duration.ofSeconds(3));
        mark.after(SECOND).cancel();
        mark.immediately();
        found.call();
        out.set(1, smi.epochTime().getEpochSecond() - ORIGIN);
        out.set(2, smi.missionTime().toSeconds());
        out.set(3, smi.zuluTime().getEpochSecond() - ORIGIN);
        out.set(4, smi.halWait("relay", Duration.ofHours(1), () -> ++polls == 2) ? 1 : 0);
        Class.forName("Tour", false, Thread.currentThread().getContextClassLoader());
        smi.log("toured");
    }
  }

  @Override
  public int read(int offset) {
    return latch + offset;
  }

  @Override
  public void write(int offset, int value) {
    if (value == 0) {
      throw new IllegalArgumentException("seized");
    }
    latch = value + offset;
  }
}
