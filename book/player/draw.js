// Draws one frame of a replay, and the timeline of them all.
"use strict";
/* global inUnits */
/* exported drawStage, drawTimeline, drawStory */

/**
 * Text is only ever appended as text.
 * @param {string} tag
 * @param {string} classes
 * @param {...(Node | string)} children
 * @returns {HTMLElement}
 */
function element(tag, classes, ...children) {
  const node = document.createElement(tag);
  node.className = classes;
  node.append(...children);
  return node;
}

/**
 * @param {Frame} frame
 * @param {string[]} threadNames Every M of the trace, so that the layout does not jump.
 * @returns {HTMLElement[]}
 */
function drawStage({ world, event }, threadNames) {
  /** @param {number} id */
  const chip = (id) => {
    const classes = `chip ${world.tasks.get(id)?.state} ${event?.args.g === id ? "moved" : ""}`;
    return element("span", classes, `G${id}`);
  };
  /** @param {string} label @param {number[]} ids */
  const slots = (label, ids) =>
    element("div", "slots", element("span", "label", label), ...ids.map(chip));
  /** @param {string} label @param {string} kind @param {(task: Task, id: number) => unknown} isHere */
  const area = (label, kind, isHere) => {
    const ids = [...world.tasks].filter(([id, task]) => isHere(task, id)).map(([id]) => id);
    return element("div", `card ${kind}`, slots(label, ids));
  };

  const queued = [...world.global, ...world.processors.flatMap((it) => [...it.next, ...it.ring])];
  /** @param {Task} task @param {number} id */
  const isInTransit = (task, id) => task.state === "runnable" && !queued.includes(id);

  const threads = threadNames.map((name) => {
    const { kind, words } = threadStatus(world, name);
    const task = world.threads.get(name)?.task;
    const acts = event?.args.thread === name ? "acts" : "";
    const body = slots(words, task === undefined ? [] : [task]);
    return element("div", `card ${kind} ${acts}`, element("b", "", name), body);
  });
  const processors = world.processors.map(({ owner, next, ring }, index) => {
    const title = element(
      "div",
      "",
      element("b", "", `P${index}`),
      owner ? ` with ${owner}` : " has no M",
    );
    const queues = element("div", "queues", slots("next", next), slots("ring", ring));
    return element("div", `card wide ${owner ? "running" : "idle"}`, title, queues);
  });
  return [
    element("div", "row threads", ...threads),
    element("div", "row", ...processors),
    element(
      "div",
      "row",
      element("div", "card wide", slots("global queue", world.global)),
      area("on its way to a queue", "idle", isInTransit),
    ),
    element(
      "div",
      "row",
      area("on the poller", "parked", (task) => task.onPoller),
      area("on timers", "parked", (task) => task.onTimer),
      area(
        "on each other",
        "parked",
        (task) => task.state === "parked" && !task.onPoller && !task.onTimer,
      ),
    ),
  ];
}

/**
 * @param {World} world
 * @param {string} name
 * @returns {{kind: string, words: string}}
 */
function threadStatus(world, name) {
  const thread = world.threads.get(name);
  const held = world.processors.findIndex(({ owner }) => owner === name);
  const holding = held < 0 ? "no P" : `P${held}`;
  if (!thread) return { kind: "idle", words: "not needed yet" };
  if (thread.isPolling) return { kind: "polling", words: "in the poller" };
  if (thread.task === undefined) {
    return held < 0
      ? { kind: "idle", words: "idle" }
      : { kind: "runnable", words: `scheduling, ${holding}` };
  }
  if (world.tasks.get(thread.task)?.state === "blocking") {
    return { kind: "blocking", words: `blocked, ${holding}` };
  }
  return { kind: held < 0 ? "hog" : "running", words: `running, ${holding}` };
}

/**
 * A lane for each M and G. Each event has the same width, however long it took.
 * @param {Frame[]} frames
 * @param {string[]} threadNames
 * @returns {HTMLElement}
 */
function drawTimeline(frames, threadNames) {
  /** @param {string} name @param {(world: World) => string | undefined} kindIn */
  const lane = (name, kindIn) => {
    const cells = frames.map(({ world }) => element("i", kindIn(world) ?? ""));
    return element(
      "div",
      "lane",
      element("span", "label", name),
      element("div", "cells", ...cells),
    );
  };
  const taskIds = [...frames[frames.length - 1].world.tasks.keys()];
  const timeline = element(
    "div",
    "timeline",
    ...threadNames.map((name) => lane(name, (world) => threadStatus(world, name).kind)),
    ...taskIds.map((id) => lane(`G${id}`, (world) => world.tasks.get(id)?.state)),
    element("div", "cursor"),
  );
  timeline.role = "img";
  timeline.ariaLabel = "A timeline of what each thread and task is doing after each event.";
  return timeline;
}

/**
 * Every sentence, for those who would rather read, and for print.
 * @param {Frame[]} frames
 * @returns {HTMLElement}
 */
function drawStory(frames) {
  const lines = frames.slice(1).map(({ sentence, event }) => {
    return element("li", "", `${sentence} `, element("span", "label", inUnits(event?.ts ?? 0)));
  });
  return element("ol", "story", ...lines);
}
