import { acquireLink } from "../_lib/spacecraft.mjs";

export const description = "The link is lost and regained at the transponder's two thresholds.";
export const requirements = ["PUS-4"];

const SIGNAL = "ttc.sbt.uplink_signal_level";
const LOCK = "ttc.ttc.has_lock";

/** @param {import("/usr/share/orrery/procedure/orrery.js").Sim} sim */
export default async function (sim) {
  await acquireLink(sim);

  // It locks at -110 dBm, and holds on for 3 dB below that.
  sim.step("Fade");
  await sim.inject(SIGNAL, -112);
  await sim.expect(LOCK, { equals: "locked", during: "2s" });

  sim.step("Lose the signal");
  await sim.inject(SIGNAL, -114);
  await sim.expect(LOCK, { equals: "unlocked", within: "500ms" });
  const { lost } = await sim.send(17, 1);
  sim.verify("the telecommand is lost", lost !== null);
  // Housekeeping would come every 10 s.
  await sim.telemetry.expectNone({}, { during: "11s" });
  await sim.expect("dhs.obc.tc_executed", { equals: 0 });

  sim.step("Regain it");
  await sim.inject(SIGNAL, -109);
  // It takes 2 s to lock.
  await sim.expect(LOCK, { equals: "unlocked", during: "1.8s" });
  await sim.expect(LOCK, { equals: "locked", within: "700ms" });
  await sim.send(17, 1);
  await sim.telemetry.expect({ service: 17, subtype: 2 }, { within: "1s" });
}
