// TensorFlow.js's side of a job, at its best: no chart, no yielding, one-hot targets made beforehand.
tf.wasm.setWasmPaths("./");
let job, weights, inputs, targets;

async function loadJob(given) {
  job = given;
  const values = new Float32Array(await (await fetch(`../${job.file}`, { cache: "no-store" })).arrayBuffer());
  let at = 0;
  const take = (...shape) => [values.slice(at, (at += shape.reduce((a, b) => a * b))), shape];
  const model = emptyModel();
  weights = model.weights.map((each) => take(...each.shape));
  model.dispose();
  inputs = take(job.rows, ...job.inputShape);
  targets = take(job.rows, job.classes ? 1 : job.widths.at(-1));
}

function emptyModel() {
  const model = tf.sequential({ layers: [tf.layers.inputLayer({ inputShape: job.inputShape })] });
  const kernelInitializer = "zeros";
  for (const filters of job.filters) {
    const { kernel: kernelSize, padding, activation } = job;
    model.add(tf.layers.conv2d({ filters, kernelSize, padding, activation, kernelInitializer }));
    model.add(tf.layers.maxPooling2d({ poolSize: 2 }));
  }
  if (job.filters.length) model.add(tf.layers.flatten());
  if (job.attention) addAttention(model);
  job.lstms.forEach((units, i) => {
    const returnSequences = i < job.lstms.length - 1;
    const options = { recurrentActivation: "sigmoid", recurrentInitializer: "zeros" };
    model.add(tf.layers.lstm({ units, returnSequences, kernelInitializer, ...options }));
  });
  job.widths.slice(1).forEach((units, i) => {
    const last = i === job.widths.length - 2;
    const activation = !last ? job.activation : job.classes ? "softmax" : "linear";
    model.add(tf.layers.dense({ units, activation, kernelInitializer }));
  });
  return model;
}

function makeModel() {
  const model = emptyModel();
  tf.tidy(() => model.setWeights(weights.map((each) => tf.tensor(...each))));
  model.compile({ optimizer: job.optimizer, loss: job.classes ? "categoricalCrossentropy" : "meanSquaredError" });
  return model;
}

async function fit({ backend, withWeights, rows }) {
  await tf.setBackend(backend);
  const model = makeModel();
  const first = (all) => tf.tensor(...all).slice(0, rows ?? job.rows);
  const x = tf.tidy(() => first(inputs));
  const y = tf.tidy(() => {
    const given = first(targets);
    return job.classes ? tf.oneHot(given.flatten().toInt(), job.widths.at(-1)).toFloat() : given;
  });
  const options = { epochs: job.epochs, batchSize: job.batch, validationSplit: job.validation };
  const start = performance.now();
  const { history } = await model.fit(x, y, { ...options, shuffle: job.shuffle, verbose: 0, yieldEvery: "never" });
  const result = { ms: performance.now() - start, losses: history.loss };
  if (withWeights) result.weights = model.getWeights().flatMap((each) => [...each.dataSync()]);
  tf.dispose([x, y]);
  model.dispose();
  return result;
}

async function predict({ backend, calls }) {
  await tf.setBackend(backend);
  const model = makeModel();
  const x = tf.tensor(...inputs);
  let outputs;
  const start = performance.now();
  for (let call = 0; call < calls; call++) {
    outputs = tf.tidy(() => model.predict(x, { batchSize: job.rows }).dataSync());
  }
  const result = { ms: (performance.now() - start) / calls, losses: [outputs[0]] };
  x.dispose();
  model.dispose();
  return result;
}
