import java.time.Duration;
import orrery.smi.Data;
import orrery.smi.Smi;
import orrery.smi.Smi.Access;

/** What flywheel.c does. */
public class Flywheel {
  private static int loads = 0;

  /** First loaded in the last instance's teardown, when the jar must still be open. */
  private static class Farewell {
    static String of(String name) {
      return name + " stopped";
    }
  }

  /** Another model in the same jar. */
  public static class Bystander {
    public Bystander(Smi smi) {
      smi.integer("loads", Access.OUT, "", loads);
    }
  }

  public Flywheel(Smi smi) {
    if (!smi.instance().equals("dissenter")) {
      smi.declareReentrant();
    }
    Data.Real torque = smi.real("torque", Access.IN, "", 0);
    Data.Real speed = smi.real("speed", Access.OUT, "", 0);
    Data.Real time = smi.real("time", Access.OUT, "", 0);
    Data.Real dt = smi.real("dt", Access.OUT, "", 0);
    smi.integer("place", Access.OUT, "", ++loads);
    smi.onStep((now, period) -> {
      time.set(now / 1e9);
      dt.set(period / 1e9);
      speed.set(speed.get() + torque.get() * dt.get());
      if (speed.get() > 1000) {
        throw new IllegalStateException("burst");
      }
    });
    smi.service("brake", () -> speed.set(speed.get() / 2)).after(Duration.ofMillis(4500));
    String name = smi.instance();
    smi.onTeardown(() -> smi.log(--loads > 0 ? name + " stopped" : Farewell.of(name)));
  }
}
