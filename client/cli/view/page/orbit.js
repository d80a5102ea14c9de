// Shows points or a mesh, which the GPU draws from a camera that the mouse moves.
import { checkbox, clamp, element, followPointer, labelled, menu } from "./dom.js";

const degreesPerPixel = 0.35;
const mostPixels = 2e6; // more is sharper on a large screen, and slower to send
const slowMs = 80; // after a draw that took longer, a camera that moves gets a quarter of the pixels

export class OrbitView {
  static label = "3D";
  static keyOf = (source) => source.id; // the camera stays while a named cloud grows
  static suits = (source) => source.camera;

  root = element("canvas", { className: "orbit" });

  constructor(source, refresh) {
    this.source = source;
    this.refresh = refresh;
    this.camera = { up: "-y", cull: false, ...source.camera };
    this.fit();
    const drag = (right, down, event) => {
      const { yaw, pitch, pan } = this.camera;
      const unit = this.root.clientHeight / 2;
      this.move(
        event.buttons === 1 && !event.shiftKey
          ? { yaw: yaw - right * degreesPerPixel, pitch: clamp(pitch + down * degreesPerPixel, -89, 89) }
          : { pan: [pan[0] + right / unit, pan[1] - down / unit] },
      );
    };
    const zoom = (factor) => {
      const change = clamp(this.camera.zoom * factor, 0.05, 200) / this.camera.zoom;
      this.move({ zoom: this.camera.zoom * change, pan: this.camera.pan.map((shift) => shift * change) });
    };
    followPointer(this.root, drag, zoom);
  }

  move(changes) {
    Object.assign(this.camera, changes);
    this.hasMoved = true;
    this.refresh();
  }

  // Without a framing, the next draw fits the camera to the data.
  fit() {
    const { yaw = 25, pitch = 15, zoom = 1, pan = [0, 0] } = this.source.camera;
    Object.assign(this.camera, { yaw, pitch, zoom, pan, framing: undefined });
  }

  options() {
    const ups = { "-y": "−y", y: "y", z: "z" };
    const cull = checkbox(this.camera.cull, (isOn) => this.move({ cull: isOn }));
    return [
      element("small", {}, "Drag to turn, with Shift to move. Double-click to fit"),
      this.source.isMesh && labelled("Hide back faces", cull),
      labelled(
        "Up",
        menu(ups, this.camera.up, (up) => this.move({ up, framing: undefined })),
      ),
    ].filter(Boolean);
  }

  request() {
    const { clientWidth, clientHeight } = this.root;
    this.isCoarse = this.hasMoved && this.isSlow;
    this.hasMoved = false;
    this.sent = { at: performance.now(), framing: this.camera.framing };
    const full = Math.min(devicePixelRatio, Math.sqrt(mostPixels / (clientWidth * clientHeight)));
    const side = (length) => clamp(Math.round(length * (this.isCoarse ? full / 2 : full)), 1, 4096);
    return {
      camera: { ...this.camera, cull: Boolean(this.camera.cull), width: side(clientWidth), height: side(clientHeight) },
    };
  }

  show({ shown, frame, hasFrames }, bytes) {
    const { width, height, framing } = shown;
    const pixels = new Uint8ClampedArray(bytes.buffer, bytes.byteOffset, bytes.length);
    Object.assign(this.root, { width, height })
      .getContext("2d")
      .putImageData(new ImageData(pixels, width, height), 0, 0);
    // Before a job's first frame there may be nothing to fit to.
    if (!this.sent.framing && (frame > 0 || !hasFrames)) {
      this.camera.framing = framing;
    }
    if (this.isCoarse) {
      this.refresh();
    } else {
      this.isSlow = performance.now() - this.sent.at > slowMs;
    }
  }
}
