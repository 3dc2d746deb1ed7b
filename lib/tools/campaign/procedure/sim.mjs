// The object that a procedure is given. orrery.d.ts describes it.

import { Misuse, checkOptions, checkText, timeText, unknown } from "./arguments.mjs";
import { dirname, resolve } from "./builtins.mjs";
import { expectParameters, freshness, verifyValue } from "./expect.mjs";
import { streamChecks } from "./stream.mjs";
import { checkValue, fromJson, hexText, mapValues, show, toJson, valueText } from "./values.mjs";
import { variableOf } from "./variables.mjs";

/** @typedef {import("./session.mjs").Session} Session */
/** @typedef {import("./events.js").Case} Case */
/** @typedef {Record<string, (...args: any[]) => Promise<any>>} Operations */

const TIME_OPTIONS = ["duration", "delta", "cycle"];

/**
 * @param {Session} session
 * @param {Case} testCase
 * @param {import("./inputs.mjs").Inputs} inputs
 * @returns {import("./orrery.js").Sim}
 */
export function makeSim(session, testCase, inputs) {
  const ofTelemetry = streamChecks(session, "telemetry", () => session.subscriptions.telemetry, [
    "linkDown",
  ]);
  const ofConsole = streamChecks(session, "console", () => session.subscriptions.console);

  const sim = {
    parameters: inputs.parameters,
    get time() {
      return Number(session.time);
    },
    get live() {
      return !session.isInLockStep;
    },
    ...record(session),
    ...wrap(session, "sim", { ...data(session), ...stimuli(session), ...packets(session) }),
    ...wrap(session, "sim", { ...watches(session), ...memory(session, {}) }),
    emulator: session.immediate("sim.emulator", (/** @type {unknown} */ id) =>
      computer(session, checkText(id, "the id")),
    ),
    telemetry: session.sealed(wrap(session, "sim.telemetry", ofTelemetry)),
    console: session.sealed(wrap(session, "sim.console", ofConsole)),
    checkpoint: session.sealed(
      wrap(session, "sim.checkpoint", checkpoints(session, testCase, inputs)),
    ),
  };
  return /** @type {any} */ (session.sealed(sim));
}

/**
 * @param {Session} session
 * @param {string} owner
 * @param {Operations} operations
 */
function wrap(session, owner, operations) {
  return Object.fromEntries(
    Object.entries(operations).map(([name, body]) => [
      name,
      session.operation(`${owner}.${name}`, body),
    ]),
  );
}

/**
 * Options as the daemon takes them.
 * @param {unknown} options
 * @param {string[]} known
 */
function optionTexts(options, known) {
  return mapValues(checkOptions(options, known), (value, key) =>
    TIME_OPTIONS.includes(key) ? timeText(value, key) : valueText(checkValue(value, key)),
  );
}

/**
 * A telecommand's argument as the daemon takes it.
 * @param {unknown} value
 * @param {string} name
 * @returns {string | string[]}
 */
function argumentTexts(value, name) {
  const text = (/** @type {unknown} */ item) =>
    item instanceof Uint8Array ? hexText(item, name) : valueText(checkValue(item, name));
  return Array.isArray(value) ? value.map(text) : text(value);
}

/** @param {object | undefined} options */
const shown = (options) => (options ? ` ${show(options)}` : "");

/** @param {Session} session */
function record(session) {
  return {
    step: session.immediate("sim.step", (/** @type {unknown} */ name) => {
      session.step = checkText(name, "the name of a step");
      session.log({ event: "step", name: session.step });
    }),
    note: session.immediate("sim.note", (/** @type {unknown} */ text) => {
      session.log({ event: "note", text: typeof text === "string" ? text : show(text) });
    }),
    verify: session.immediate("sim.verify", (label, value, condition) => {
      session.checkNothingIsPending("sim.verify was called");
      verifyValue(session, label, value, condition);
    }),
  };
}

/**
 * @param {Session} session
 * @returns {Operations}
 */
function data(session) {
  const read = (/** @type {unknown[]} */ names, /** @type {unknown} */ options) =>
    session.connection.call("bench.get", {
      names: names.map((name) => checkText(name, "a name")),
      fresh: freshness(checkOptions(options, ["fresh"]).fresh),
    });
  const valueOf = (/** @type {any} */ { value, type }) => fromJson(value, type);
  return {
    async get(names, options) {
      if (!Array.isArray(names)) {
        return valueOf((await read([names], options))[names]);
      }
      const entries = await read(names, options);
      return Object.fromEntries(names.map((name) => [name, valueOf(entries[name])]));
    },
    async read(name, options) {
      const { value, t, type, unit, model_id, label, raw } = (await read([name], options))[name];
      return {
        ...{ value: fromJson(value, type), t, type, unit, model_id },
        ...(label !== undefined && { label }),
        ...(raw !== undefined && { raw: raw === null ? raw : fromJson(raw) }),
      };
    },
    async peek(name) {
      const { time, ...entry } = await session.request("peek", {
        name: checkText(name, "the name"),
      });
      const value = fromJson(entry.value, entry.type);
      await session.request("bench.note_reading", { name, value: toJson(value, name), time });
      return { ...entry, value };
    },
    async inject(name, value, options) {
      const params = {
        name: checkText(name, "the name"),
        value: valueText(checkValue(value, "the value")),
        ...optionTexts(options, ["force"]),
      };
      const text = `inject ${name} = ${show(value)}${shown(options)}`;
      if (!(await session.act(text, "inject", params)).heard) {
        throw new Misuse(`"${name}" is in the SRDB, but no equipment has an IN port of that name`);
      }
    },
    async wait(duration) {
      await session.request("bench.wait", { duration: timeText(duration, "the time") });
    },
    async catchUp() {
      await session.act("catch up with the run", "bench.catch_up", {});
    },
    expect: (subject, options) => expectParameters(session, subject, options),
  };
}

/**
 * @param {Session} session
 * @param {{emulator?: string}} which Nothing for the only computer.
 * @returns {Operations}
 */
function memory(session, which) {
  return {
    async readMemory(address, size, options) {
      const params = {
        ...optionTexts({ address, size }, ["address", "size"]),
        ...optionTexts(options, ["fresh"]),
        ...which,
      };
      const { time, data } = await session.request("emulator.read", params);
      await session.request("bench.note_reading", { name: "the memory", time });
      return Buffer.from(data, "hex");
    },
    async readVariable(name, options) {
      const params = {
        name: checkText(name, "the name"),
        ...optionTexts(options, ["type", "fresh", ...(which.emulator ? [] : ["emulator"])]),
        ...which,
      };
      const { time, value, shape } = await session.request("emulator.variable", params);
      const variable = variableOf(value, shape);
      await session.request("bench.note_reading", {
        name: `the variable ${name}${params.emulator ? ` of ${params.emulator}` : ""}`,
        ...(typeof variable !== "object" && { value: toJson(variable, name) }),
        time,
      });
      return variable;
    },
  };
}

/**
 * One of several flight computers.
 * @param {Session} session
 * @param {string} id
 */
function computer(session, id) {
  if (!session.consoles.has(id)) {
    throw unknown("emulator", id, [...session.consoles.keys()]);
  }
  const ofConsole = streamChecks(session, `console/${id}`, () => session.consoles.get(id) ?? "");
  return session.sealed({
    ...wrap(session, "emulator", memory(session, { emulator: id })),
    console: session.sealed(wrap(session, "emulator.console", ofConsole)),
  });
}

/**
 * @param {Session} session
 * @returns {Operations}
 */
function stimuli(session) {
  const idText = (/** @type {unknown} */ id) => valueText(checkValue(id, "the id"));
  return {
    async fault(target, kind, options) {
      const params = {
        target: checkText(target, "the target"),
        kind: checkText(kind, "the kind"),
        ...optionTexts(options, ["value", "line", "duration", "force"]),
      };
      const text = `fault ${target}: ${kind}${shown(options)}`;
      return (await session.act(text, "faults.inject", params)).id;
    },
    async clearFaults(id) {
      const [text, params] =
        id === undefined ? ["clear all faults", {}] : [`clear fault ${id}`, { id: idText(id) }];
      for (const fault of (await session.act(text, "faults.clear", params)).of_scenario) {
        session.qualify(`the procedure has ended the scenario's ${fault}`);
      }
    },
    async sendOnBus(bus, data, options) {
      const params = {
        bus: checkText(bus, "the bus"),
        data: hexText(data, "the data"),
        ...optionTexts(options, ["address", "from"]),
      };
      await session.act(`send ${params.data} on ${bus}${shown(options)}`, "bus.send", params);
    },
    async call(service) {
      await session.act(`call ${checkText(service, "the service")}`, "services.call", { service });
    },
    async schedule(service, options) {
      const text = `schedule ${checkText(service, "the service")}${shown(options)}`;
      const params = { service, ...optionTexts(options, ["delta", "cycle"]) };
      return fromJson((await session.act(text, "events.schedule", params)).id);
    },
    async unschedule(id) {
      await session.act(`delete event ${idText(id)}`, "events.delete", { id: idText(id) });
    },
  };
}

/**
 * @param {Session} session
 * @returns {Operations}
 */
function packets(session) {
  return {
    async send(service, subtype, options) {
      const { data = "", ...header } = checkOptions(options, ["data", "apid", "ack", "link"]);
      const hex = hexText(data, "data");
      const params = optionTexts({ service, subtype, ...header }, [
        "service",
        "subtype",
        "apid",
        "ack",
        "link",
      ]);
      const text = `send TC(${service},${subtype}) ${hex}`.trim();
      return session.uplink(text, "packets.send", { ...params, data: hex });
    },
    async command(name, given, options) {
      const values = checkOptions(given, Object.keys(given ?? {}));
      const params = {
        name: checkText(name, "the name"),
        arguments: mapValues(values, argumentTexts),
        ...optionTexts(options, ["link"]),
      };
      const text = `send ${name}${shown(given)}${shown(options)}`;
      return session.uplink(text, "packets.command", params);
    },
    async sendRaw(packet, options) {
      const hex = hexText(packet, "the packet");
      const route = optionTexts(options, ["link"]);
      return session.uplink(`send ${hex}`, "packets.raw", { ...route, hex });
    },
    async setOnBoard(name, value) {
      const params = {
        name: checkText(name, "the name"),
        value: valueText(checkValue(value, "the value")),
      };
      return session.uplink(`send TC(20,3) ${name} = ${show(value)}`, "packets.set", params);
    },
    async lossOf(telecommand) {
      return session.lossOf(telecommand);
    },
  };
}

/**
 * @param {Session} session
 * @returns {Operations}
 */
function watches(session) {
  /**
   * @param {string} name
   * @param {{subscription: number}} reply
   * @param {string[]} [moreOptions]
   */
  const watch = (name, { subscription }, moreOptions) => {
    /** @type {number | null} */
    let run = session.run;
    const current = () =>
      run === session.run ? subscription : "the watch has been closed, or a restore has ended it";
    const checks = streamChecks(session, name, current, moreOptions);
    const close = async () => {
      if (run === session.run) {
        run = null;
        await session.request("unsubscribe", { subscription });
      }
    };
    return session.sealed(wrap(session, "watch", { ...checks, close }));
  };
  return {
    async watchBus(filter) {
      const params = optionTexts(filter, ["bus", "rt", "sa", "errors"]);
      const text = `watch the bus${shown(filter)}`;
      return watch(params.bus ?? "bus", await session.act(text, "bus.watch", params));
    },
    async stream(name, filter) {
      const text = `watch ${checkText(name, "the name")}${shown(filter)}`;
      const where = mapValues(checkOptions(filter, Object.keys(filter ?? {})), (values, key) =>
        [values].flat().map((value) => valueText(checkValue(value, key))),
      );
      const reply = await session.act(text, "streams.subscribe", { streams: [name], where });
      return watch(name, reply, ["linkDown"]);
    },
  };
}

/**
 * @param {Session} session
 * @param {Case} testCase
 * @param {import("./inputs.mjs").Inputs} inputs
 * @returns {Operations}
 */
function checkpoints(session, testCase, inputs) {
  const { connection } = session;
  /** @type {Map<string, string>} The paths of those that this case has saved. */
  const saved = new Map();
  return {
    async save(name) {
      if (!/^[\w-][\w.-]*$/.test(checkText(name, "the name"))) {
        throw new Misuse(
          "a name is made of letters, digits, _, - and .; the file goes to the case's folder",
        );
      }
      const path = resolve(testCase.folder, name.endsWith(".ckpt") ? name : `${name}.ckpt`);
      await connection.call("checkpoint.save", { path, overwrite: true });
      saved.set(name, path);
      session.recordAction(`save the checkpoint ${name}`);
      return path;
    },
    async restore(name) {
      const path =
        saved.get(checkText(name, "the name")) ?? resolve(dirname(testCase.procedure), name);
      if (!session.isInLockStep) {
        await connection.call("pause");
      }
      await connection.call("checkpoint.restore", { path });
      inputs.addFile(path);
      ++session.run;
      await connection.call("unsubscribe");
      await session.holdBench();
      session.recordAction(`restore the checkpoint ${name}`);
    },
  };
}
