// The chapters' line server, in Node.js.
import { createServer } from "node:net";
import { pipeline } from "node:stream/promises";
import { setTimeout } from "node:timers/promises";
import { parseArgs } from "node:util";

const MAX_LINE = (64 << 10) + "\r\n".length;
const MAX_MILLIS = 10_000;
const VERB = /^[ \t\r\f]*(sleep|block|spin)[ \t\r\f]+(\d+)[ \t\r\f\n]*$/i;

const { values } = parseArgs({ options: { addr: { type: "string", default: "127.0.0.1:7878" } } });
const colon = values.addr.lastIndexOf(":");
const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
  // Latin-1 gives one character for each byte, so any line survives the round trip.
  socket.setEncoding("latin1").setDefaultEncoding("latin1");
  pipeline(replies(socket), socket).catch(() => socket.destroy());
});
server.listen(Number(values.addr.slice(colon + 1)), values.addr.slice(0, colon), () => {
  const { address, port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`listening on ${address}:${port}`);
});

/**
 * @param {import("node:net").Socket} socket
 * @returns {AsyncGenerator<string, void, void>}
 */
async function* replies(socket) {
  let pending = "";
  for await (const chunk of socket.iterator({ destroyOnReturn: false })) {
    pending += chunk;
    for (let end; (end = pending.indexOf("\n") + 1) > 0 && end <= MAX_LINE; ) {
      yield await answer(pending.slice(0, end));
      pending = pending.slice(end);
    }
    if (pending.length > MAX_LINE) {
      return yield `error: a line may have at most ${MAX_LINE} bytes\n`;
    }
  }
  yield await answer(pending);
}

/** @param {string} line */
async function answer(line) {
  const words = VERB.exec(line);
  if (!words) return line;
  const [verb, millis] = [words[1].toLowerCase(), Number(words[2])];
  if (millis > MAX_MILLIS) return `error: MS may be at most ${MAX_MILLIS}\n`;
  if (verb === "sleep") await sleep(millis);
  // This stands for any synchronous call. Only Node's own calls can use its pool of threads.
  if (verb === "block") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, millis);
  if (verb === "spin") spin(millis);
  return line;
}

/** @param {number} millis */
async function sleep(millis) {
  // Node's timers count whole milliseconds, so one may fire up to a millisecond early.
  const end = performance.now() + millis;
  for (let left = millis; left > 0; left = end - performance.now()) await setTimeout(left);
}

/** @param {number} millis */
function spin(millis) {
  // Node has no clock for one thread's CPU time, and the process's counts the compiler's threads too.
  const [start, end] = [process.cpuUsage(), performance.now() + millis];
  for (let used = 0; used < millis * 1000 || performance.now() < end; ) {
    const { user, system } = process.cpuUsage(start);
    used = user + system;
  }
}
