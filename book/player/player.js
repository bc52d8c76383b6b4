// Gives each <figure class="player"> its controls.
"use strict";
/* global replay, inUnits, element, drawStage, drawTimeline, drawStory */

const STEP_MILLISECONDS = 1600;

/** The first of these that a trace has is its turning point, which is the still picture for print. */
const TURNING_POINTS = ["hand off", "steal", "wake"];

/** @param {HTMLElement} figure */
function mountPlayer(figure) {
  const frames = replay(JSON.parse(figure.dataset.recording ?? ""));
  const last = frames.length - 1;
  const threadNames = [...frames[last].world.threads.keys()].sort();
  const stage = element("div", "stage");
  const sentence = element("p", "sentence");
  sentence.ariaLive = "polite";
  const position = element("span", "label position");
  const timeline = drawTimeline(frames, threadNames);
  const scrubber = Object.assign(document.createElement("input"), {
    type: "range",
    max: `${last}`,
  });
  scrubber.ariaLabel = "Event";
  let step = 0;
  /** @type {number | undefined} */
  let ticker;

  /** @param {number} wanted */
  function show(wanted) {
    step = Math.max(0, Math.min(wanted, last));
    const frame = frames[step];
    stage.replaceChildren(...drawStage(frame, threadNames));
    sentence.textContent = frame.sentence;
    position.textContent = `event ${step} of ${last}, at ${inUnits(frame.event?.ts ?? 0)}`;
    timeline.style.setProperty("--at", `${(step + 0.5) / frames.length}`);
    scrubber.value = `${step}`;
    if (step === last) pause();
  }

  function pause() {
    window.clearInterval(ticker);
    ticker = undefined;
    play.textContent = "Play";
  }

  function toggle() {
    if (ticker !== undefined) return pause();
    show(step === last ? 0 : step + 1);
    if (step === last) return;
    ticker = window.setInterval(() => show(step + 1), STEP_MILLISECONDS);
    play.textContent = "Pause";
  }

  /** @param {number} wanted */
  function seek(wanted) {
    pause();
    show(wanted);
  }

  /** @param {string} label @param {() => void} action */
  function button(label, action) {
    const node = element("button", "", label);
    node.addEventListener("click", action);
    return node;
  }

  const play = button("Play", toggle);
  const buttons = [
    button("Back", () => seek(step - 1)),
    play,
    button("Step", () => seek(step + 1)),
  ];
  scrubber.addEventListener("input", () => seek(scrubber.valueAsNumber));
  figure.addEventListener("keydown", (event) => {
    /** @type {Record<string, number>} */
    const targets = { ArrowLeft: step - 1, ArrowRight: step + 1, Home: 0, End: last };
    const isToggle = event.key === " " && (event.target === figure || event.target === scrubber);
    if (event.altKey || event.metaKey || event.ctrlKey || !(isToggle || event.key in targets))
      return;
    // mdBook would turn the page on an arrow key.
    event.stopPropagation();
    event.preventDefault();
    if (isToggle) toggle();
    else seek(targets[event.key]);
  });

  const steps = TURNING_POINTS.map((name) => frames.findIndex(({ event }) => event?.name === name));
  const still = frames[steps.find((index) => index > 0) ?? last];
  const key = ["running", "runnable", "parked", "polling", "hog"].map((kind) => {
    const words = { polling: "in the kernel", hog: "running with no P" }[kind] ?? kind;
    return element("span", "", element("i", kind), words);
  });
  figure.tabIndex = 0;
  figure.prepend(
    element("div", "live", element("div", "controls", ...buttons, position), sentence, stage),
    element(
      "div",
      "still",
      element("p", "sentence", still.sentence),
      ...drawStage(still, threadNames),
    ),
    timeline,
    scrubber,
    element("div", "key label", ...key),
    element("details", "", element("summary", "label", "Every event, as text"), drawStory(frames)),
  );
  show(0);
}

document.querySelectorAll("figure.player").forEach((figure) => {
  mountPlayer(/** @type {HTMLElement} */ (figure));
});
