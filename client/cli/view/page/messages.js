// Errors, findings and printed lines, below the stage.
import { byId, element, refill } from "./dom.js";

const order = ["error", "finding", "warning", "note"];

function quote({ first, line, lines }) {
  const rows = lines.map((text, index) =>
    element("div", { className: first + index === line ? "at-fault" : "" }, element("span", {}, first + index), text),
  );
  return element("pre", {}, ...rows);
}

function build({ kind, text, place }) {
  const sentence = element("p", {}, element("b", {}, kind), text);
  return element("div", { className: `message ${kind}` }, sentence, place ? quote(place) : "");
}

export function showMessages({ messages, printed }) {
  refill(byId("messages"), [messages, printed], () => {
    const sorted = messages.toSorted((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind));
    const output = element("pre", {}, element("div", {}, printed));
    return [
      ...sorted.map(build),
      printed ? element("div", { className: "message" }, element("b", {}, "printf"), output) : "",
    ];
  });
}
