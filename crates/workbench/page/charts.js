// The plots, as SVG.

/** @import { Histogram, Sample } from "./protocol" */
import { format } from "./dom.js";

/** The number of samples in a full history, which lasts a minute. */
const SAMPLES = 300;
/** The size of a plot, and the edges of the area inside its axes. */
const WIDTH = 460,
  HEIGHT = 130,
  LEFT = 48,
  RIGHT = WIDTH - 8,
  TOP = 8,
  BOTTOM = HEIGHT - 20;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...(Node | string)} children
 */
function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/**
 * Returns a function that maps the span of some values onto the span from `first` to `last`.
 * @param {number[]} values
 * @param {number} first
 * @param {number} last
 * @returns {(value: number) => number}
 */
function scale(values, first, last) {
  const least = Math.min(...values),
    span = Math.max(...values) - least || 1;
  return (value) => first + ((value - least) / span) * (last - first);
}

/** @param {[number, number][]} points */
const line = (points) => shape("polyline", { points: points.join(" ") });

/**
 * Returns a plot with the least and the greatest of `values` up its side, and two labels along its foot.
 * @param {string} title
 * @param {number[]} values
 * @param {[string, string]} ends
 * @param {(y: (value: number) => number) => Element[]} draw
 */
function plot(title, values, [first, last], draw) {
  const y = scale(values, BOTTOM, TOP);
  const levels = [...new Set([Math.min(...values), Math.max(...values)])].flatMap((value) => [
    shape("line", { x1: LEFT, x2: RIGHT, y1: y(value), y2: y(value) }),
    shape(
      "text",
      { x: LEFT - 6, y: y(value) + 4, "text-anchor": "end" },
      value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 }),
    ),
  ]);
  const foot = [
    shape("text", { x: LEFT, y: HEIGHT - 4 }, first),
    shape("text", { x: RIGHT, y: HEIGHT - 4, "text-anchor": "end" }, last),
  ];
  return shape(
    "svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title },
    ...levels,
    ...foot,
    ...draw(y),
  );
}

/** @type {(x: number, width: number, from: number, to: number, kind?: string) => Element} */
const bar = (x, width, from, to, kind = "bar") =>
  shape("rect", { class: kind, x, width, y: Math.min(from, to), height: Math.abs(to - from) });

/**
 * Returns a small plot of a variable's history.
 * @param {number[]} values
 */
export function sparkline(values) {
  const x = scale([0, values.length - 1], 1, 71),
    y = scale(values, 19, 1);
  const points = values.map((value, index) => /** @type {[number, number]} */ ([x(index), y(value)]));
  return shape("svg", { class: "sparkline", viewBox: "0 0 72 20", "aria-hidden": "true" }, line(points));
}

/** @param {Sample[]} samples */
export function rewardPlot(samples) {
  const width = (RIGHT - LEFT) / SAMPLES;
  let carried = 0;
  const points = samples.map(({ terms, has_ended }, index) => {
    const reward = terms.reduce((/** @type {number} */ sum, term) => sum + (term ?? 0), 0);
    const total = carried + reward;
    carried = has_ended ? 0 : total;
    return { x: RIGHT - (samples.length - index) * width, reward, total, has_ended };
  });
  const values = [0, ...points.flatMap(({ reward, total }) => [reward, total])];
  return plot("The reward in the last minute", values, ["a minute ago", "now"], (y) => [
    ...points.filter((point) => point.has_ended).map(({ x }) => bar(x, width * 1.5, TOP, BOTTOM, "end")),
    ...points
      .filter((point) => point.reward !== 0)
      .map(({ x, reward }) => bar(x, width * 1.5, y(0), y(reward))),
    line(points.map(({ x, total }) => [x, y(total)])),
  ]);
}

/** @param {Histogram} histogram */
export function histogramPlot({ least, greatest, counts }) {
  const width = (RIGHT - LEFT) / counts.length;
  return plot(
    "The number of episodes with each return",
    [0, ...counts],
    [`return ${format(least)}`, format(greatest)],
    (y) => counts.map((count, index) => bar(LEFT + index * width + 1, width - 2, y(0), y(count))),
  );
}

/** @param {[number, number][]} curve The steps taken and the mean return at each point. */
export function learningPlot(curve) {
  const steps = curve.map(([taken]) => taken),
    x = scale(steps, LEFT, RIGHT);
  return plot(
    "The mean return as the job goes on",
    curve.map(([, mean]) => mean),
    [format(Math.min(...steps)), `${format(Math.max(...steps))} steps`],
    (y) => [line(curve.map(([taken, mean]) => [x(taken), y(mean)]))],
  );
}
