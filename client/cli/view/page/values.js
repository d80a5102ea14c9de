// Reads the numbers of a source's elements from raw bytes.

// Decodes a float with five bits of exponent and no sign.
function smallFloat(bits, mantissaBits) {
  const one = 1 << mantissaBits;
  const exponent = bits >> mantissaBits;
  const mantissa = bits % one;
  if (exponent === 31) {
    return mantissa ? Number.NaN : Number.POSITIVE_INFINITY;
  }
  return (exponent ? one + mantissa : 2 * mantissa) * 2 ** (exponent - 15 - mantissaBits);
}

const half = (bits) => smallFloat(bits & 0x7fff, 10) * (bits >> 15 ? -1 : 1);

const readers = {
  bool: (view, at) => view.getUint32(at, true),
  int8: (view, at) => view.getInt8(at),
  uint8: (view, at) => view.getUint8(at),
  int16: (view, at) => view.getInt16(at, true),
  uint16: (view, at) => view.getUint16(at, true),
  int32: (view, at) => view.getInt32(at, true),
  uint32: (view, at) => view.getUint32(at, true),
  int64: (view, at) => view.getBigInt64(at, true),
  uint64: (view, at) => view.getBigUint64(at, true),
  float16: (view, at) => half(view.getUint16(at, true)),
  float32: (view, at) => view.getFloat32(at, true),
  float64: (view, at) => view.getFloat64(at, true),
};

// The bits of each channel of the packed formats, from the lowest up.
const packings = { rgb10a2: [10, 10, 10, 2], r11g11b10f: [11, 11, 10] };

function packedColumns(format) {
  return packings[format].map((width, channel, widths) => {
    const shift = widths.slice(0, channel).reduce((sum, each) => sum + each, 0);
    const largest = (1 << width) - 1;
    const decode = format.endsWith("f") ? (bits) => smallFloat(bits, width - 5) : (bits) => bits / largest;
    const read = (view, index) => decode((view.getUint32(4 * index, true) >>> shift) & largest);
    return { name: "rgba"[channel], type: "float32", read };
  });
}

// Gives each column's name, type and any place, and `read(view, index)` for its value in an element.
export function columnsOf(source) {
  if (source.texture?.format in packings) {
    return packedColumns(source.texture.format);
  }
  return source.columns.map(({ name, type, offset }) => {
    const reader = readers[type];
    const stride = source.stride;
    return { name, type, offset, stride, read: (view, index) => reader(view, index * stride + offset) };
  });
}

const arrayTypes = { uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array, float32: Float32Array };

// Gives a column's value in each element. A typed array is much quicker to read than a DataView.
export function planeOf({ type, offset, stride, read }, view, count) {
  const plane = new Float64Array(count);
  const size = arrayTypes[type]?.BYTES_PER_ELEMENT;
  if (offset % size === 0 && stride % size === 0) {
    const numbers = new arrayTypes[type](view.buffer, view.byteOffset, view.byteLength / size);
    for (let i = 0, at = offset / size; i < count; i++, at += stride / size) {
      plane[i] = numbers[at];
    }
    return plane;
  }
  return plane.map((_, index) => Number(read(view, index)));
}

// The shortest text that reads back as the same value of its type.
export function formatValue(value, type) {
  if (type === "float32" || type === "float16") {
    for (let digits = 1; digits <= 9; digits++) {
      const rounded = Number(value.toPrecision(digits));
      if (Math.fround(rounded) === value) {
        return String(rounded);
      }
    }
  }
  return String(value);
}
