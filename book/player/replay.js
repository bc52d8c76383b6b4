// Works out the state of the runtime after each event of a trace, and says what happened in words.
// This is a classic script and not a module, since browsers will not load modules from file://.
"use strict";
/* exported replay */

/**
 * @typedef {object} Fields What an event may carry. docs/tracing.md says which has which.
 * @property {string} thread
 * @property {number} g
 * @property {number} p
 * @property {string} by
 * @property {"next" | "ring" | "global"} to
 * @property {string} for
 * @property {boolean} poller
 * @property {boolean} timer
 * @property {number} in_us
 * @property {number} victim
 * @property {number} sockets
 * @property {number} timers
 * @property {boolean} hog
 *
 * @typedef {{name: string, ts: number, args: Fields}} TraceEvent
 * @typedef {{procs: number, events: TraceEvent[]}} Recording
 *
 * @typedef {object} Task
 * @property {"runnable" | "running" | "blocking" | "parked" | "ended"} state
 * @property {string} [waitsFor]
 * @property {boolean} [onPoller]
 * @property {boolean} [onTimer]
 *
 * @typedef {{task?: number, isPolling?: boolean}} Thread
 * @typedef {{owner?: string, next: number[], ring: number[]}} Processor
 *
 * @typedef {object} World
 * @property {Map<number, Task>} tasks
 * @property {Map<string, Thread>} threads The Ms that have done anything so far.
 * @property {Processor[]} processors
 * @property {number[]} global
 *
 * @typedef {{world: World, sentence: string, event?: TraceEvent}} Frame
 */

/**
 * One frame for the start, and one for each event.
 * @param {Recording} recording
 * @returns {Frame[]}
 */
function replay(recording) {
  /** @type {World} */
  const world = {
    tasks: new Map(),
    threads: new Map(),
    processors: Array.from({ length: recording.procs }, () => ({ next: [], ring: [] })),
    global: [],
  };
  /** @type {Frame[]} */
  const frames = [{ world: structuredClone(world), sentence: "The runtime is about to start." }];
  for (const event of recording.events) {
    const sentence = applyEvent(world, event);
    frames.push({ world: structuredClone(world), sentence, event });
  }
  return frames;
}

/**
 * Changes the world as the event says, and returns its sentence.
 * @param {World} world
 * @param {TraceEvent} event
 * @returns {string}
 */
function applyEvent(world, { name, args }) {
  const [G, M, P] = [`G${args.g}`, args.thread, `P${args.p}`];
  const thread = world.threads.get(M) ?? {};
  if (M.startsWith("M")) world.threads.set(M, thread);
  const processor = world.processors[args.p];
  const hasProcessor = world.processors.some(({ owner }) => owner === M);
  /** @param {Task} task */
  const become = (task) => world.tasks.set(args.g, task);

  if (["yield", "preempt", "park", "end"].includes(name)) delete thread.task;
  switch (name) {
    case "spawn":
      become({ state: "runnable" });
      return args.by === "thread" ? `The program starts ${G}.` : `${args.by} spawns ${G}.`;
    case "queue":
      return enqueue(world, args);
    case "steal":
      dequeue(world, args.g);
      return `${M} has nothing to run, and steals ${G} from P${args.victim}.`;
    case "run": {
      const source = dequeue(world, args.g);
      become({ state: "running" });
      thread.task = args.g;
      return source ? `${M} takes ${G} from ${source} and runs it.` : `${M} runs ${G}.`;
    }
    case "yield":
      become({ state: "runnable" });
      return `${G} yields.`;
    case "preempt":
      become({ state: "runnable" });
      return hasProcessor
        ? `${G} reaches a safe point after its time slice has ended, and gives way.`
        : `${G} reaches a safe point, finds that its processor is gone, and gives way.`;
    case "park":
      become({ state: "parked", waitsFor: args.for, onPoller: args.poller, onTimer: args.timer });
      return `${G} parks, waiting for ${args.for}, and ${M} is free.`;
    case "end":
      become({ state: "ended" });
      return `${G} ends.`;
    case "wake":
      become({ state: "runnable" });
      return wakeSentence(G, args.by);
    case "timer":
      return `${G} starts a timer for ${inUnits(args.in_us)} from now.`;
    case "poll wait":
      thread.isPolling = true;
      return `${M} goes to sleep in the poller.`;
    case "polled": {
      const wasAsleep = thread.isPolling;
      thread.isPolling = false;
      return `${M} ${wasAsleep ? "comes back from" : "looks in"} the poller: ${pollNews(args)}.`;
    }
    case "take":
      processor.owner = M;
      return `${M} takes ${P}.`;
    case "release":
      delete processor.owner;
      return `${M} finds nothing to run, and gives up ${P}.`;
    case "enter blocking":
      become({ state: "blocking" });
      return `${G} enters a call that blocks ${M}'s thread.`;
    case "leave blocking":
      become({ state: "running" });
      return `${G}'s blocking call returns.`;
    case "hand off": {
      const loser = processor.owner;
      delete processor.owner;
      if (M === loser) return `${M} is about to block, so it hands ${P} off.`;
      return `Sysmon sees that ${loser} ${args.hog ? "has run one task too long" : "is stuck in its call"}, and takes ${P} away.`;
    }
    default:
      throw new Error(`the player does not know the event "${name}"`);
  }
}

/**
 * @param {World} world
 * @param {Fields} args
 * @returns {string}
 */
function enqueue(world, { g, to, p }) {
  const source = dequeue(world, g);
  const [queue, place] =
    to === "global"
      ? [world.global, "the global queue"]
      : [world.processors[p][to], to === "next" ? `P${p}'s next slot` : `P${p}'s ring`];
  queue.push(g);
  return source ? `G${g} moves from ${source} to ${place}.` : `G${g} goes into ${place}.`;
}

/**
 * Takes a task out of whichever queue it is in, and returns that queue's name.
 * @param {World} world
 * @param {number} task
 * @returns {string | undefined}
 */
function dequeue(world, task) {
  /** @type {[string, number[]][]} */
  const queues = [["the global queue", world.global]];
  world.processors.forEach(({ next, ring }, p) => {
    queues.push([`P${p}'s next slot`, next], [`P${p}'s ring`, ring]);
  });
  const found = queues.find(([, queue]) => queue.includes(task));
  found?.[1].splice(found[1].indexOf(task), 1);
  return found?.[0];
}

/**
 * @param {string} task
 * @param {string} by
 * @returns {string}
 */
function wakeSentence(task, by) {
  switch (by) {
    case "socket":
      return `${task} was waiting on that socket, so it becomes runnable.`;
    case "timer":
      return `The timer was ${task}'s, so it becomes runnable.`;
    case "early":
      return `${task}'s wake-up has come already, so the park is refused.`;
    case "thread":
      return `A plain thread wakes ${task}.`;
    default:
      return `${by} wakes ${task}.`;
  }
}

/**
 * @param {Fields} args
 * @returns {string}
 */
function pollNews({ sockets, timers }) {
  const news = [
    sockets === 1 ? "a socket is ready" : sockets > 1 ? `${sockets} sockets are ready` : "",
    timers === 1 ? "a timer is due" : timers > 1 ? `${timers} timers are due` : "",
  ];
  return news.filter(Boolean).join(" and ") || "no task's wait is over";
}

/**
 * @param {number} microseconds
 * @returns {string}
 */
function inUnits(microseconds) {
  if (microseconds < 1000) return `${Math.round(microseconds)} µs`;
  return `${(microseconds / 1000).toFixed(microseconds < 100_000 ? 2 : 0)} ms`;
}
