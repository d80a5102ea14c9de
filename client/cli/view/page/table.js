// Shows a buffer's elements as a table. Only the rows that fit on the page are fetched.
import { clamp, element, labelled, numberField } from "./dom.js";
import { columnsOf, formatValue } from "./values.js";

const rowHeight = 24; // as in style.css

export class TableView {
  static label = "Table";
  static keyOf = (source) => [source.id, source.columns, source.stride];
  static suits = (source) => source.columns && !source.texture;

  body = element("tbody");
  total = element("small");
  slider = element("input", { type: "range", value: 0, ariaLabel: "First row" });
  first = 0;

  constructor(source, refresh) {
    this.source = source;
    this.refresh = refresh;
    this.columns = columnsOf(source);
    const titles = ["", ...this.columns.map(({ name }) => name)].map((name) => element("th", {}, name));
    const table = element("table", {}, element("thead", {}, element("tr", {}, ...titles)), this.body);
    this.root = element("div", { className: "table" }, element("div", {}, table), this.slider);
    this.field = numberField([0], ([first]) => this.scrollTo(first));
    this.slider.oninput = () => this.scrollTo(this.slider.valueAsNumber);
    this.root.onwheel = (event) => this.scrollTo(this.first + event.deltaY / rowHeight);
  }

  scrollTo(first) {
    this.first = clamp(first, 0, Number(this.slider.max));
    this.slider.value = this.field.value = Math.round(this.first);
    this.refresh();
  }

  options() {
    return [labelled("From", this.field), this.total];
  }

  request() {
    this.rows = Math.max(Math.floor(this.root.clientHeight / rowHeight) - 1, 1);
    return { first: Math.round(this.first), count: this.rows };
  }

  show({ shown }, bytes) {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const cell = ({ type, read }, index) => {
      const value = read(view, index);
      return element("td", { className: Number.isFinite(Number(value)) ? "" : "not-finite" }, formatValue(value, type));
    };
    const row = (_, index) =>
      element("tr", {}, element("th", {}, shown.first + index), ...this.columns.map((column) => cell(column, index)));
    this.body.replaceChildren(...Array.from({ length: shown.count }, row));
    this.slider.max = Math.max(shown.total - this.rows, 0);
    this.slider.hidden = shown.total <= this.rows && this.first === 0;
    this.total.textContent = `of ${shown.total.toLocaleString("en")}`;
  }

  fit() {
    this.scrollTo(0);
  }
}
