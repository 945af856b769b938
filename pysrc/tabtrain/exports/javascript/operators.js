// The ONNX operators of a table's graph, for one row. Calling one sets aside its result and adds a
// step that fills it, so a prediction only replays the steps. Every tensor holds float64.

const steps = [];
const sizeOf = (shape) => shape.reduce((size, each) => size * each, 1);
const tensor = (shape, data = new Float64Array(sizeOf(shape))) => ({ shape, data });

// Ascii85 with z for four zero bytes, and with v, w and x for ", < and \.
function unpacked(shape, Type, text) {
  const words = new Uint32Array(Math.ceil((sizeOf(shape) * Type.BYTES_PER_ELEMENT) / 4));
  const bytes = new DataView(words.buffer);
  for (let at = 0, place = 0; at < text.length; place += 4) {
    let word = 0;
    if (text[at] === "z") at++;
    else {
      for (const end = at + 5; at < end; at++) {
        const digit = text.charCodeAt(at) - 33;
        word = word * 85 + (digit < 85 ? digit : [1, 27, 59][digit - 85]);
      }
    }
    bytes.setUint32(place, word);
  }
  return tensor(shape, Float64Array.from(new Type(words.buffer, 0, sizeOf(shape))));
}

function planned(shape, step) {
  const result = tensor(shape);
  steps.push(() => step(result.data));
  return result;
}

// The operands' common shape, and then for each, where every element of that shape comes from.
function broadcast(...operands) {
  const rank = Math.max(...operands.map(({ shape }) => shape.length));
  const padded = operands.map(({ shape }) => [...Array(rank - shape.length).fill(1), ...shape]);
  const common = padded[0].map((_, axis) => Math.max(...padded.map((shape) => shape[axis])));
  const places = (shape) =>
    new Int32Array(sizeOf(common)).map((_, rest) => {
      let place = 0;
      for (let axis = rank - 1, stride = 1; axis >= 0; stride *= shape[axis--]) {
        place += (rest % shape[axis]) * stride;
        rest = Math.floor(rest / common[axis]);
      }
      return place;
    });
  return [common, ...padded.map(places)];
}

const unary = (rule) => ({ shape, data }) =>
  planned(shape, (out) => {
    for (let n = 0; n < out.length; n++) out[n] = rule(data[n]);
  });

const binary = (rule) => (one, other) => {
  const [shape, i, j] = broadcast(one, other), a = one.data, b = other.data;
  return planned(shape, (out) => {
    for (let n = 0; n < out.length; n++) out[n] = rule(a[i[n]], b[j[n]]);
  });
};

const Abs = unary(Math.abs), Floor = unary(Math.floor), Sqrt = unary(Math.sqrt);
const Exp = unary(Math.exp), Log = unary(Math.log), Tanh = unary(Math.tanh);
const Relu = unary((a) => Math.max(a, 0)), Sigmoid = unary((a) => 1 / (1 + Math.exp(-a)));
const IsNaN = unary((a) => +Number.isNaN(a)), Not = unary((a) => 1 - a);
const Add = binary((a, b) => a + b), Sub = binary((a, b) => a - b);
const Mul = binary((a, b) => a * b), Div = binary((a, b) => a / b);
const Min = binary(Math.min), Max = binary(Math.max), And = Mul, Or = Max;
const Equal = binary((a, b) => +(a === b)), GreaterOrEqual = binary((a, b) => +(a >= b));

// These two have loops of their own, since trees spend their time in them.
function Greater(one, other) {
  const [shape, i, j] = broadcast(one, other), a = one.data, b = other.data;
  return planned(shape, (out) => {
    for (let n = 0; n < out.length; n++) out[n] = +(a[i[n]] > b[j[n]]);
  });
}

function Cast(values, { to }) {
  const FLOAT32 = 1, { shape, data } = values;
  if (to !== FLOAT32) return values; // the graph makes integers and booleans only of such values
  return planned(shape, (out) => {
    for (let n = 0; n < out.length; n++) out[n] = Math.fround(data[n]);
  });
}

function Where(condition, chosen, otherwise) {
  const [shape, i, j, k] = broadcast(condition, chosen, otherwise);
  const is = condition.data, a = chosen.data, b = otherwise.data;
  return planned(shape, (out) => {
    for (let n = 0; n < out.length; n++) out[n] = is[i[n]] ? a[j[n]] : b[k[n]];
  });
}

// The first operand is one row.
function MatMul({ data: row }, { shape, data: matrix }) {
  const width = shape[shape.length - 1];
  return planned([...Array(shape.length - 1).fill(1), width], (out) => {
    out.fill(0);
    for (let k = 0; k < row.length; k++) {
      const factor = row[k], start = k * width;
      if (factor !== 0) for (let n = 0; n < width; n++) out[n] += factor * matrix[start + n];
    }
  });
}

// Along the first axis that is longer than 1.
function Gather({ shape, data }, positions, { axis }) {
  const rest = shape.slice(axis + 1), width = sizeOf(rest), places = positions.data;
  return planned([...shape.slice(0, axis), ...positions.shape, ...rest], (out) => {
    if (width === 1) for (let n = 0; n < out.length; n++) out[n] = data[places[n] | 0];
    else {
      for (let k = 0, n = 0; k < places.length; k++) {
        for (let at = (places[k] | 0) * width, end = at + width; at < end; ) out[n++] = data[at++];
      }
    }
  });
}

// Of rows, end to end.
function Concat(...operands) {
  const rows = operands.slice(0, -1).map(({ data }) => data);
  return planned([1, rows.reduce((size, row) => size + row.length, 0)], (out) => {
    rows.reduce((start, row) => (out.set(row, start), start + row.length), 0);
  });
}

function Unsqueeze({ shape, data }, { data: [axis] }) {
  return tensor([...shape.slice(0, axis), 1, ...shape.slice(axis)], data);
}

// Over the axes that follow the first.
function ReduceSum({ shape, data }, axes) {
  return planned([1, ...shape.slice(1 + axes.data.length)], (out) => {
    for (let n = 0, width = out.length; n < width; n++) {
      let sum = 0;
      for (let at = n; at < data.length; at += width) sum += data[at];
      out[n] = sum;
    }
  });
}

const largest = (data) => data.reduce((a, b) => Math.max(a, b));
const ArgMax = ({ data }) => planned([1], (out) => (out[0] = data.indexOf(largest(data))));
const ReduceMin = ({ data }) => planned([1], (out) => (out[0] = data.reduce((a, b) => Math.min(a, b))));

function Softmax({ shape, data }) {
  return planned(shape, (out) => {
    const top = largest(data);
    let sum = 0;
    for (let n = 0; n < out.length; n++) sum += out[n] = Math.exp(data[n] - top);
    for (let n = 0; n < out.length; n++) out[n] /= sum;
  });
}
