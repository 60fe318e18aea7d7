// The game's sound. It is off until it is asked for, since a browser plays none before a click or a key.

import { on, send } from "./connection.js";
import { button } from "./dom.js";

/** How far ahead of the speaker the sound is queued, at least and at most, in seconds. */
const LEAST_LEAD = 0.06,
  MOST_LEAD = 0.25;
/** The corner of the Game Boy's own high-pass filter, in hertz. */
const HIGH_PASS = 28;

const toggle = button("sound");
const isOn = () => toggle.ariaPressed === "true";
/** @type {BiquadFilterNode | undefined} */
let speaker;
let queuedUntil = 0;

toggle.onclick = () => {
  toggle.ariaPressed = String(!isOn());
  send({ do: "listen", is_on: isOn() });
};

/** @param {number} sampleRate */
function openSpeaker(sampleRate) {
  const context = new AudioContext({ sampleRate });
  const filter = new BiquadFilterNode(context, { type: "highpass", frequency: HIGH_PASS });
  filter.connect(context.destination);
  return filter;
}

on("sound", ({ rate, samples }) => {
  const levels = new Int16Array(Uint8Array.from(atob(samples), (byte) => byte.charCodeAt(0)).buffer);
  if (!isOn() || levels.length === 0) return;
  speaker ??= openSpeaker(rate);
  const { context } = speaker;
  if (queuedUntil > context.currentTime + MOST_LEAD) return;
  if (queuedUntil < context.currentTime) queuedUntil = context.currentTime + LEAST_LEAD;
  const buffer = new AudioBuffer({ length: levels.length / 2, numberOfChannels: 2, sampleRate: rate });
  for (const [index, level] of levels.entries())
    buffer.getChannelData(index % 2)[index >> 1] = level / 0x10000;
  const source = new AudioBufferSourceNode(context, { buffer });
  source.connect(speaker);
  source.start(queuedUntil);
  queuedUntil += buffer.duration;
});
