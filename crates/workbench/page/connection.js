// The connection to the server, which holds all the state. It is open only while the page can be seen.

/** @import { Request, Topics } from "./protocol" */
import { make } from "./dom.js";

const RETRY_MILLISECONDS = 1000;

const topics = new EventTarget();
/** @type {WebSocket | undefined} */
let socket;

const lost = make(
  "dialog",
  { ariaLabel: "Swarmboy has gone", oncancel: (event) => event.preventDefault() },
  make("h2", {}, "Swarmboy has stopped, or cannot be reached"),
  make(
    "p",
    {},
    "This page goes on trying to connect. If an SSH tunnel has closed, open it again. If you have started Swarmboy again, open the new URL that it printed.",
  ),
);

/**
 * Calls `show` with each value of a topic.
 * @template {keyof Topics} Name
 * @param {Name} name
 * @param {(value: Topics[Name]) => void} show
 */
export function on(name, show) {
  topics.addEventListener(name, (event) => show(/** @type {CustomEvent<Topics[Name]>} */ (event).detail));
}

/** @param {Request} request */
export function send(request) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(request));
}

/**
 * Connects, once every topic has its listeners.
 * @param {string} reassurance What to add to the message that the server has gone.
 */
export function connect(reassurance) {
  lost.append(make("p", {}, reassurance));
  document.body.append(lost);
  document.addEventListener("visibilitychange", reconnect);
  reconnect();
}

function reconnect() {
  const old = socket;
  socket = undefined;
  old?.close();
  if (document.hidden) return;
  const own = (socket = new WebSocket(`ws://${location.host}${location.pathname}socket`));
  own.onopen = () => lost.close();
  own.onmessage = (event) => {
    const [name, detail] = /** @type {[string, unknown]} */ (JSON.parse(event.data));
    topics.dispatchEvent(new CustomEvent(name, { detail }));
  };
  own.onclose = () => {
    if (socket !== own) return;
    if (!lost.open) lost.showModal();
    setTimeout(() => socket === own && reconnect(), RETRY_MILLISECONDS);
  };
}
