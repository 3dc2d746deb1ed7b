import orrery.smi.Data;
import orrery.smi.Smi;

/** What models/wheel.c does. */
public class Wheel {
  public Wheel(Smi smi) {
    Data.Real torque = smi.real("torque_cmd", Smi.Access.IN, "", 0);
    Data.Real speed = smi.real("speed", Smi.Access.OUT, "", 0);
    smi.declareReentrant();
    smi.onStep((time, dt) -> speed.set(speed.get() + torque.get() * 100 * (dt / 1e9)));
  }
}
