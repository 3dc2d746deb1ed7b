export default async (sim) => {
  const line = await sim.stream("bus/line");
  await sim.wait("10ms"); // The program has to boot, and turn its receiver on.
  await sim.sendOnBus("line", Buffer.from("q"));
  await line.expect({ from: "emulator", text: "Q" }, { within: "10ms" });
};
