// The panel of a job's parameters: a slider and a field for each number, a box for a flag.
import { byId, checkbox, element, numberField, refill } from "./dom.js";

const longestVector = 4; // more numbers than this share one field

// For each control's id, the function that shows a value in its inputs.
const updaters = new Map();

// A slider reaches from zero to a round number well past the file's value.
function sliderFor(type, initial, isSigned) {
  const isWhole = !type.startsWith("float");
  const wanted = 2 * Math.abs(initial) || (isWhole ? 100 : 1);
  const power = 10 ** Math.floor(Math.log10(wanted));
  const max = power * [1, 2, 5, 10].find((factor) => factor * power >= wanted);
  const min = isSigned && !type.startsWith("uint") ? -max : 0;
  return element("input", { type: "range", min, max, step: isWhole ? 1 : Number((max / 500).toPrecision(1)) });
}

// Gives a control's inputs, and a function that shows a value in them.
function inputsFor(control, change) {
  const { type, initial, name } = control;
  const show = (input, value) => {
    input.value = input === document.activeElement ? input.value : value;
  };
  if (typeof initial === "string" || initial.length > longestVector) {
    const field =
      typeof initial === "string"
        ? element("input", { type: "text", onchange: () => change(field.value) })
        : numberField(initial, change);
    Object.assign(field, { className: "wide", ariaLabel: name });
    return [[field], (value) => show(field, [value].flat().join(", "))];
  }
  if (type === "bool" && initial.length === 1) {
    const box = checkbox(false, (isOn) => change([Number(isOn)]));
    return [[Object.assign(box, { ariaLabel: name })], ([value]) => Object.assign(box, { checked: value !== 0 })];
  }
  const isSigned = initial.length > 1 || initial[0] < 0 || (initial[0] === 0 && type.startsWith("float"));
  const scale = Math.max(...initial.map(Math.abs));
  const pairs = initial.map((_, index) => {
    const slider = Object.assign(sliderFor(type, scale, isSigned), { ariaLabel: name });
    slider.oninput = () => change(control.value.with(index, slider.valueAsNumber));
    const field = numberField([0], ([value]) => change(control.value.with(index, value)));
    return [slider, Object.assign(field, { ariaLabel: name })];
  });
  const update = (value) => {
    for (const [index, pair] of pairs.entries()) {
      show(pair[0], value[index]);
      show(pair[1], value[index]);
    }
  };
  return [pairs.flat(), update];
}

function build(control, remarks, send) {
  const change = (value) => {
    control.value = value;
    send({ action: "set", control: control.id, value });
  };
  const [inputs, show] = inputsFor(control, change);
  const undo = element("button", { type: "button", onclick: () => change(control.initial) }, "undo");
  updaters.set(control.id, (value) => {
    control.value = value;
    undo.hidden = String(value) === String(control.initial);
    show(value);
  });
  const title = element("div", { className: "name" }, control.name, element("small", {}, remarks.join(", ")), undo);
  return element("div", { className: "control" }, title, ...inputs);
}

export function showControls({ controls, hasFrames }, send) {
  const remarksOn = ({ name, step, inFrame }) =>
    [controls.filter((other) => other.name === name).length > 1 && step, hasFrames && !inFrame && "on reset"].filter(
      Boolean,
    );
  const key = controls.map(({ id, type, inFrame }) => [id, type, inFrame]);
  refill(byId("controls"), key, () => {
    updaters.clear();
    const rows = controls.map((control) => build(control, remarksOn(control), send));
    return rows.length ? [element("h2", {}, "Parameters"), ...rows] : [];
  });
  for (const { id, value } of controls) {
    updaters.get(id)(value);
  }
}
