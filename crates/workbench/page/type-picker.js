// The controls that choose a variable's type, and the words for one.

/** @import { Variable } from "./protocol" */
import { make } from "./dom.js";

const TYPES = new Map(
  Object.entries({
    unsigned: "unsigned",
    signed: "signed",
    bcd: "BCD",
    digits: "digits",
    bit_count: "bit count",
    bit: "one bit",
  }),
);

/** @param {Variable} variable */
export function describeType({ type = "unsigned", bytes = 1, order, bit }) {
  const kind = bit === undefined ? TYPES.get(type) : `bit ${bit}`;
  return `${kind}${bytes > 1 ? `, ${bytes} bytes` : ""}${order === "big" ? ", high byte first" : ""}`;
}

/**
 * Fills `parent` with the controls, and returns functions that read and set them.
 * @param {HTMLElement} parent
 * @param {boolean} choosesBit Whether the number of a bit is asked for.
 * @param {() => void} onchange
 */
export function typePicker(parent, choosesBit, onchange) {
  const type = make("select", {}, ...[...TYPES].map(([value, text]) => new Option(text, value)));
  const bytes = make("input", { type: "number", min: "1", value: "1" });
  const bit = make("input", { type: "number", min: "0", max: "63", value: "0" });
  const isBig = make("input", { type: "checkbox" });
  const bitLabel = make("label", {}, "Bit", bit),
    orderLabel = make("label", {}, isBig, "High byte first");
  parent.append(make("label", {}, "Type", type), make("label", {}, "Bytes", bytes), bitLabel, orderLabel);

  const hideNeedless = () => {
    bitLabel.hidden = !choosesBit || type.value !== "bit";
    orderLabel.hidden = bytes.valueAsNumber <= 1;
  };
  hideNeedless();
  parent.onchange = () => {
    hideNeedless();
    onchange();
  };
  let shown = "";
  return {
    /** @type {(address: string) => Variable} */
    read: (address) => ({
      address,
      bytes: Math.trunc(bytes.valueAsNumber) || 1,
      order: isBig.checked && !orderLabel.hidden ? "big" : "little",
      ...(type.value === "bit" ? { bit: Math.trunc(bit.valueAsNumber) || 0 } : { type: type.value }),
    }),
    /**
     * Shows a variable's type, unless it was the last to be shown and so may be being edited.
     * @param {Variable} variable
     */
    show(variable) {
      if (shown === JSON.stringify(variable)) return;
      shown = JSON.stringify(variable);
      type.value = variable.bit === undefined ? (variable.type ?? "unsigned") : "bit";
      bytes.valueAsNumber = variable.bytes ?? 1;
      bit.valueAsNumber = variable.bit ?? 0;
      isBig.checked = variable.order === "big";
      hideNeedless();
    },
  };
}
