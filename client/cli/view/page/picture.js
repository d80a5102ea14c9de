// Shows a texture, or a buffer with a shape, as a picture, with the values under the pointer.
import { byId, checkbox, clamp, element, followPointer, labelled, menu, numberField } from "./dom.js";
import { columnsOf, formatValue, planeOf } from "./values.js";

const margin = 32; // around a picture that is fitted, in pixels
const notFinite = [255, 0, 255];
const whites = { uint8: 255, int8: 127, uint16: 65535, int16: 32767 };

// For one channel: 256 colours that rise evenly in brightness, or plain greys.
const palettes = {
  heat: ramp([
    [4, 5, 20],
    [58, 22, 98],
    [160, 46, 92],
    [236, 106, 44],
    [250, 190, 70],
    [255, 250, 215],
  ]),
  grey: ramp([
    [0, 0, 0],
    [255, 255, 255],
  ]),
};

function ramp(stops) {
  return Uint8ClampedArray.from({ length: 256 * 3 }, (_, index) => {
    const place = (Math.floor(index / 3) / 255) * (stops.length - 1);
    const below = Math.min(Math.floor(place), stops.length - 2);
    const [from, to] = [stops[below][index % 3], stops[below + 1][index % 3]];
    return from + (to - from) * (place - below);
  });
}

function brief(value) {
  const plain = String(Number(value.toPrecision(4)));
  return plain.length > 6 ? value.toExponential(1).replace("+", "") : plain;
}

function finiteRange(planes) {
  let [low, high] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const plane of planes) {
    for (let i = 0; i < plane.length; i++) {
      if (Number.isFinite(plane[i])) {
        low = Math.min(low, plane[i]);
        high = Math.max(high, plane[i]);
      }
    }
  }
  return low <= high ? [low, high] : [0, 1];
}

// Paints one plane through a palette, or two or three as red, green and blue.
function paint(pixels, planes, [low, high], palette) {
  const gain = high === low ? 0 : 255 / (high - low);
  const [red, green = red, blue] = planes;
  pixels.fill(255);
  for (let i = 0, at = 0; i < red.length; i++, at += 4) {
    pixels[at] = (red[i] - low) * gain;
    pixels[at + 1] = (green[i] - low) * gain;
    pixels[at + 2] = blue ? (blue[i] - low) * gain : 0;
    if (!Number.isFinite(red[i] + green[i] + (blue ? blue[i] : 0))) {
      pixels.set(notFinite, at);
    } else if (planes.length === 1) {
      const entry = 3 * pixels[at];
      pixels[at] = palette[entry];
      pixels[at + 1] = palette[entry + 1];
      pixels[at + 2] = palette[entry + 2];
    }
  }
}

export class PictureView {
  static label = "Picture";
  static keyOf = (source) => source;
  static suits = (source) => source.columns?.length > 0 && source.count > 0;

  canvas = element("canvas", { className: "picture" });
  root = element("div", { className: "fill" }, this.canvas);
  mip = 0;
  layer = 0;
  zoom = 1;
  pan = [0, 0];

  // `refresh` asks for the data again.
  constructor(source, refresh) {
    const { picture, texture } = source;
    this.source = source;
    this.refresh = refresh;
    this.columns = columnsOf(source);
    this.width = source.size?.[0] ?? Math.ceil(Math.sqrt(Math.min(source.count, 1 << 20)));
    this.channel = this.columns.length > 1 && this.columns.length <= 4 ? "rgb" : "0";
    this.palette = picture ? "grey" : "heat";
    this.flip = picture?.flip ?? false;
    const type = this.columns[0].type;
    const isColour = this.channel === "rgb" && (type === "uint8" || (texture && !/i$|f$/.test(texture.format)));
    this.isAuto = picture ? picture.auto : !isColour;
    this.range = picture?.range ?? [0, type.startsWith("float") ? 1 : (whites[type] ?? 255)];
    this.followPointer();
  }

  followPointer() {
    const drag = (right, down) => {
      this.pan = [this.pan[0] + right, this.pan[1] + down];
      this.place();
    };
    // The point under the pointer stays there.
    const zoom = (factor, event) => {
      const box = this.root.getBoundingClientRect();
      const point = [event.clientX - box.x - box.width / 2, event.clientY - box.y - box.height / 2];
      const change = clamp(this.zoom * factor, 0.25, 1024) / this.zoom;
      this.zoom *= change;
      this.pan = this.pan.map((shift, axis) => point[axis] + (shift - point[axis]) * change);
      this.place();
    };
    followPointer(this.root, drag, zoom);
    this.root.onpointermove = (event) => this.showValues(event);
    this.root.onpointerleave = () => this.showValues(null);
  }

  // The width, height and layers of the chosen mip level.
  get size() {
    const { size, texture, count } = this.source;
    if (texture) {
      return size.map((side, axis) => (axis < 2 || texture.volume ? Math.max(side >> this.mip, 1) : side));
    }
    const height = size?.[0] === this.width ? size[1] : Math.min(Math.ceil(count / this.width), 4096);
    return [this.width, height, Math.ceil(count / (this.width * height))];
  }

  options() {
    const { size, texture, count } = this.source;
    const set = (changes) => {
      Object.assign(this, changes);
      this.refresh();
    };
    const whole = (value, key, low, high) =>
      numberField([value], ([given]) => set({ [key]: clamp(Math.round(given), low, high) }));
    const auto = checkbox(this.isAuto, (isAuto) => set({ isAuto }));
    this.ends = [0, 1].map((end) =>
      numberField([this.range[end]], ([value]) => {
        auto.checked = false;
        set({ isAuto: false, range: this.range.with(end, value) });
      }),
    );
    const channels = { ...this.columns.map(({ name }) => name), rgb: "as RGB" };
    return [
      !texture && labelled("Width", whole(this.width, "width", 1, Math.min(count, 16384))),
      this.size[2] > 1 && labelled("Layer", whole(this.layer, "layer", 0, (size?.[2] ?? count) - 1)),
      texture?.mips > 1 && labelled("Mip", whole(this.mip, "mip", 0, texture.mips - 1)),
      this.columns.length > 1
        ? labelled(
            "Channel",
            menu(channels, this.channel, (channel) => set({ channel })),
          )
        : labelled(
            "Colours",
            menu({ heat: "heat", grey: "grey" }, this.palette, (palette) => set({ palette })),
          ),
      labelled("Range", ...this.ends),
      labelled("Auto", auto),
      labelled(
        "Flip",
        checkbox(this.flip, (flip) => set({ flip })),
      ),
    ].filter(Boolean);
  }

  request() {
    const [width, height, layers] = this.size;
    this.requested = { width, height };
    return { mip: this.mip, first: Math.min(this.layer, layers - 1) * width * height, count: width * height };
  }

  show({ shown }, bytes) {
    const { width, height } = this.requested;
    this.data = { ...shown, view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length) };
    const chosen = this.channel === "rgb" ? this.columns.slice(0, 3) : [this.columns[this.channel]];
    const planes = chosen.map((column) => planeOf(column, this.data.view, shown.count));
    if (this.isAuto) {
      this.range = finiteRange(planes);
      for (const [end, field] of this.ends.entries()) {
        field.value = field === document.activeElement ? field.value : brief(this.range[end]);
      }
    }
    const image = new ImageData(width, height);
    paint(image.data.subarray(0, 4 * shown.count), planes, this.range, palettes[this.palette]);
    Object.assign(this.canvas, { width, height }).getContext("2d").putImageData(image, 0, 0);
    this.place();
  }

  fit() {
    this.zoom = 1;
    this.pan = [0, 0];
  }

  place() {
    const { width, height } = this.canvas;
    const { clientWidth, clientHeight } = this.root;
    const scale =
      this.zoom * Math.max(Math.min((clientWidth - margin) / width, (clientHeight - margin) / height), 0.01);
    const tall = this.flip ? -scale : scale;
    const left = (clientWidth - width * scale) / 2 + this.pan[0];
    const top = (clientHeight - height * tall) / 2 + this.pan[1];
    this.canvas.style.transform = `matrix(${scale}, 0, 0, ${tall}, ${left}, ${top})`;
    this.canvas.style.imageRendering = scale >= 3 ? "pixelated" : "auto";
    this.showValues(this.pointer);
  }

  showValues(pointer) {
    this.pointer = pointer;
    const { width, height } = this.canvas;
    const box = this.canvas.getBoundingClientRect();
    const x = Math.floor(((pointer?.clientX - box.x) / box.width) * width);
    const row = Math.floor(((pointer?.clientY - box.y) / box.height) * height);
    const y = this.flip ? height - 1 - row : row;
    const index = y * width + x;
    const readout = byId("readout");
    readout.hidden = !(x >= 0 && x < width && y >= 0 && index < this.data?.count);
    if (readout.hidden) {
      return;
    }
    const longest = Math.max(...this.columns.map(({ name }) => name.length));
    const lines = this.columns.map(
      ({ name, type, read }) => `${name.padEnd(longest)}  ${formatValue(read(this.data.view, index), type)}`,
    );
    const place = this.source.texture ? `(${x}, ${y})` : `(${x}, ${y})  [${this.data.first + index}]`;
    readout.textContent = [place, ...lines].join("\n");
    readout.style.left = `${Math.min(pointer.clientX + 18, innerWidth - readout.offsetWidth)}px`;
    readout.style.top = `${Math.min(pointer.clientY + 18, innerHeight - readout.offsetHeight)}px`;
  }
}
