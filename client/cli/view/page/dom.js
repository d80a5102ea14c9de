// Makes the page's elements. Text only ever goes in as text.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const built = new WeakMap();

// Fills a container anew, unless it was last filled for an equal key.
export function refill(container, key, build) {
  const text = JSON.stringify(key);
  if (built.get(container) !== text) {
    built.set(container, text);
    container.replaceChildren(...build());
  }
}

export const labelled = (text, ...inputs) => element("label", {}, element("span", {}, text), ...inputs);

export function checkbox(checked, change) {
  return element("input", { type: "checkbox", checked, onchange: (event) => change(event.target.checked) });
}

// `choices` maps values to their texts.
export function menu(choices, value, change) {
  const options = Object.entries(choices).map(([key, text]) => new Option(text, key, false, key === String(value)));
  return element("select", { onchange: (event) => change(event.target.value) }, ...options);
}

// A field for numbers with commas between them. It passes on only as many as it started with.
export function numberField(values, change) {
  const field = element("input", { type: "text", value: values.join(", "), spellcheck: false });
  field.onchange = () => {
    const numbers = field.value.split(",").map((word) => (word.trim() ? Number(word) : Number.NaN));
    const isValid = numbers.length === values.length && numbers.every(Number.isFinite);
    field.setCustomValidity(isValid ? "" : values.length > 1 ? `Give ${values.length} numbers` : "Give a number");
    if (field.reportValidity()) {
      change(numbers);
    }
  };
  return field;
}

// Calls `drag` with each movement while a button is down, and `zoom` with each turn of the wheel.
export function followPointer(target, drag, zoom) {
  let last = null;
  target.oncontextmenu = (event) => event.preventDefault();
  target.onpointerdown = (event) => {
    target.setPointerCapture(event.pointerId);
    last = event;
  };
  target.onlostpointercapture = () => {
    last = null;
  };
  target.addEventListener("pointermove", (event) => {
    if (last) {
      drag(event.clientX - last.clientX, event.clientY - last.clientY, event);
      last = event;
    }
  });
  target.onwheel = (event) => {
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 600), event);
  };
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
