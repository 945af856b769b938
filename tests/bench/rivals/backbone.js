// The picture network in TensorFlow.js, at its best: fused operations on the wasm backend.
async function backbone({ steps, file, calls }) {
  await tf.setBackend("wasm");
  const values = new Float32Array(await (await fetch(file)).arrayBuffer());
  let at = 0;
  const take = (shape) => tf.tensor(values.slice(at, (at += shape.reduce((a, b) => a * b))), shape);
  const chain = (each) => {
    const made = each.map(operation);
    return (x) => made.reduce((value, apply) => apply(value), x);
  };
  function operation({ kind, shapes, inner, padding, ...options }) {
    if (kind === "Residual") {
      const correction = chain(inner);
      return (x) => x.add(correction(x));
    }
    if (kind === "ZeroPadding2D") return (x) => x.pad([[0, 0], ...padding, [0, 0]]);
    if (kind === "Rescaling") return (x) => x.mul(options.scale).add(options.offset);
    const [filter, bias] = shapes.map(take);
    if (kind === "Dense") {
      return (x) => tf.fused.matMul({ a: x.rank > 2 ? x.mean([1, 2]) : x, b: filter, bias, ...options });
    }
    const convolve = kind === "Conv2D" ? tf.fused.conv2d : tf.fused.depthwiseConv2d;
    return (x) => convolve({ x, filter, bias, pad: padding, ...options });
  }
  const network = chain(steps);
  const pixels = values.slice(at);
  const look = () => tf.tidy(() => network(tf.tensor(pixels, [1, 224, 224, 3])).dataSync());
  const features = [...look()];
  const times = Array.from({ length: calls }, () => {
    const start = performance.now();
    look();
    return performance.now() - start;
  });
  return { times, features };
}
