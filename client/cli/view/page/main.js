// Asks the server for one frame after another, and shows the chosen source in the chosen view.
// server.h describes the requests.
import { showControls } from "./controls.js";
import { byId, element, menu, refill } from "./dom.js";
import { showMessages } from "./messages.js";
import { OrbitView } from "./orbit.js";
import { PictureView } from "./picture.js";
import { TableView } from "./table.js";

const idleMs = 100; // between requests while nothing changes: shorter shows a reload sooner
const retryMs = 1000;
const rates = [1, 5, 15, 30, 60, 240, 1000];

let state = null; // the latest from the server
let view = null;
let isStale = true; // the view wants data even if the scene has not changed
let wake = () => {};
const views = new Map(); // each keeps its settings until its type's `keyOf` the source changes
const commands = new Map(); // unsent; a later value of a control replaces an earlier one
const shownAt = []; // the times of the last second's frames

function refresh() {
  isStale = true;
  wake();
}

function send(command) {
  commands.set(command.control ?? Symbol(), command);
  refresh();
}

// The best comes first.
function viewsFor(source) {
  const isPicture = source.picture || (source.size && !source.camera);
  const types = isPicture ? [PictureView, OrbitView, TableView] : [OrbitView, TableView, PictureView];
  return types.filter((type) => type.suits(source));
}

function choose(source, type = viewsFor(source)[0]) {
  const place = `${type.label} ${source.id}`;
  const known = views.get(place);
  if (!known || JSON.stringify(type.keyOf(known.source)) !== JSON.stringify(type.keyOf(source))) {
    views.set(place, new type(source, refresh));
  }
  if (view !== views.get(place)) {
    view = views.get(place);
    byId("stage").replaceChildren(view.root);
    byId("options").replaceChildren(...view.options());
    byId("readout").hidden = true;
    refresh();
  }
}

function describe({ texture, size, count, stride }) {
  if (size) {
    return `${size.slice(0, size[2] > 1 ? 3 : 2).join(" × ")}  ${texture?.format ?? ""}`;
  }
  return count === undefined ? "" : `${count.toLocaleString("en")} × ${stride} bytes`;
}

function showSources({ sources }) {
  // After a reload the source may be gone, or have another layout.
  const source = sources.find(({ id }) => id === view?.source.id) ?? sources[0];
  if (source) {
    choose(
      source,
      viewsFor(source).find((type) => view?.source.id === source.id && view instanceof type),
    );
  }
  const tab = (isCurrent, onclick, ...label) =>
    element("button", { type: "button", ariaCurrent: String(isCurrent), onclick }, ...label);
  refill(byId("sources"), [sources, source?.id], () =>
    sources.flatMap((each, index) => [
      each.group === sources[index - 1]?.group ? "" : element("h2", {}, each.group),
      tab(each === source, () => choose(each), each.name, element("small", {}, describe(each))),
    ]),
  );
  refill(byId("modes"), [source, view?.constructor.label], () =>
    (source ? viewsFor(source) : []).map((type) => tab(view instanceof type, () => choose(source, type), type.label)),
  );
}

function showStatus({ subject, device, frame, rate, hasFrames, paused }) {
  document.title = `${subject} - Kiln`;
  byId("subject").textContent = subject;
  byId("device").textContent = device;
  byId("frame").textContent = hasFrames ? `${subject.startsWith("@") ? "version" : "frame"} ${frame}` : "";
  byId("play").textContent = paused ? "Play" : "Pause";
  byId("play").hidden = byId("step").hidden = byId("pace").hidden = !hasFrames;
  refill(byId("pace"), rate, () => {
    const choices = Object.fromEntries([...rates, rate].map((each) => [each, `${each} / s`]));
    const pace = menu(choices, rate, (value) => send({ action: "rate", value: Number(value) }));
    return [Object.assign(pace, { title: "The most frames a second" })];
  });
}

function showNotice(text) {
  Object.assign(byId("notice"), { hidden: !text, textContent: text });
}

async function post(name, body) {
  const response = await fetch(name, { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) {
    throw new Error(await response.text());
  }
  return response.arrayBuffer();
}

function fetchFrame(asked) {
  const after = isStale ? undefined : state.revision;
  isStale = false;
  return post("frame", { after, source: asked?.source.id, ...asked?.request() });
}

function showFrame(reply, asked) {
  const length = new DataView(reply).getUint32(0, true);
  const before = state;
  state = JSON.parse(new TextDecoder().decode(new Uint8Array(reply, 4, length)));
  showStatus(state);
  showSources(state);
  showMessages(state);
  showNotice(state.failure);
  if (commands.size === 0) {
    showControls(state, send);
  }
  if (state.shown && asked === view) {
    view.show(state, new Uint8Array(reply, 4 + length));
    if (state.frame !== before.frame) {
      shownAt.push(performance.now());
    }
  }
}

function showRate() {
  while (shownAt[0] < performance.now() - 1000) {
    shownAt.shift();
  }
  byId("rate").textContent = shownAt.length > 1 && !state.paused ? `${shownAt.length} fps` : "";
}

function rest(milliseconds) {
  return new Promise((resolve) => {
    wake = resolve;
    setTimeout(resolve, milliseconds);
  });
}

// Gives null, with a notice, if the server does not answer.
async function exchange() {
  try {
    for (const [key, command] of [...commands]) {
      commands.delete(key);
      await post("command", command);
    }
    const asked = view;
    return [await fetchFrame(asked), asked];
  } catch {
    showNotice("kiln view has stopped.");
    isStale = true;
    return null;
  }
}

// A hidden tab gets no animation frames, and so asks for nothing.
async function run() {
  for (;;) {
    const turn = new Promise(requestAnimationFrame);
    const answer = await exchange();
    if (!answer) {
      await rest(retryMs);
    } else if (answer[0].byteLength > 0) {
      showFrame(...answer);
    } else if (!isStale && shownAt.length === 0) {
      await rest(idleMs);
    }
    showRate();
    await turn;
  }
}

function fit() {
  view?.fit();
  refresh();
}

byId("play").onclick = () => send({ action: state.paused ? "play" : "pause" });
byId("step").onclick = () => send({ action: "step" });
byId("reset").onclick = () => send({ action: "reset" });
byId("stage").ondblclick = fit;
new ResizeObserver(refresh).observe(byId("stage"));

const shortcuts = { " ": byId("play").onclick, s: byId("step").onclick, r: byId("reset").onclick, f: fit };
document.onkeydown = (event) => {
  const isTyping = event.target.matches("input[type=text], input[type=checkbox], select");
  if (event.key in shortcuts && !isTyping && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    shortcuts[event.key]();
  }
};

run();
