// The live view of 256 bytes of memory.

/** @import { Memory } from "./protocol" */
import { on, send } from "./connection.js";
import { button, byId, hex, input, list, make, onSubmit } from "./dom.js";
import { selectButton } from "./variables.js";

const SIDE = 16;

/** @type {Memory} */
let shown = { bank: null, first: 0xc000, bytes: [], names: [] };
/** @param {number} offset */
const addressAt = (offset) =>
  (shown.bank === null ? "" : `${hex(shown.bank, 2)}:`) + hex((shown.first + offset) & 0xffff, 4);

const sixteen = [...Array(SIDE).keys()];
const headings = sixteen.map(() => make("th", { scope: "row" }));
const cells = [...Array(SIDE * SIDE).keys()].map((offset) =>
  make("td", { onclick: () => send({ do: "select", variable: { address: `0x${addressAt(offset)}` } }) }),
);
byId("bytes").append(
  make("tr", {}, make("td"), ...sixteen.map((column) => make("th", { scope: "col" }, hex(column, 1)))),
  ...headings.map((heading, row) => make("tr", {}, heading, ...cells.slice(row * SIDE, (row + 1) * SIDE))),
);

/** @type {(names: { address: string, name: string }[]) => void} */
const showNames = list(
  byId("memory-names"),
  (each) => each,
  ({ address, name }) => [
    make(
      "li",
      {},
      selectButton({ address }, "", make("code", {}, address), make("span", { className: "grow" }, name)),
    ),
  ],
);

on("memory", (memory) => {
  const before = memory.first === shown.first && memory.bank === shown.bank ? shown.bytes : [];
  shown = memory;
  headings.forEach((heading, row) => (heading.textContent = addressAt(row * SIDE)));
  cells.forEach((cell, offset) => {
    const byte = memory.bytes[offset] ?? 0;
    const names = memory.names.filter((each) => each.offset === offset).map((each) => each.name);
    cell.textContent = hex(byte, 2);
    cell.title = [addressAt(offset), ...names].join(" ");
    cell.classList.toggle("muted", byte === 0);
    cell.classList.toggle("named", names.length > 0);
    cell.classList.toggle("changed", byte !== (before[offset] ?? byte));
  });
  showNames(memory.names.map(({ offset, name }) => ({ address: addressAt(offset), name })));
});

onSubmit("memory-form", () => send({ do: "show_memory", address: input("memory-address").value }));
button("memory-earlier").onclick = () =>
  send({ do: "show_memory", address: `0x${addressAt(-cells.length)}` });
button("memory-later").onclick = () => send({ do: "show_memory", address: `0x${addressAt(cells.length)}` });
