// Makes models in TensorFlow.js. Each comes back as its files, some inputs, and what TensorFlow.js
// predicts for them after it has loaded those files.
async function makeModels() {
  await tf.setBackend("cpu");
  const L = tf.layers;
  let seed = 0;
  const normal = (...shape) => tf.randomNormal([3, ...shape], 0, 1, "float32", ++seed);
  const words = tf.tensor([[3, 1, 4, 0, 0], [2, 7, 1, 8, 2], [5, 0, 0, 0, 0]]);
  const chain = (...layers) => tf.sequential({ layers });
  const through = (x, ...layers) => layers.reduce((y, layer) => layer.apply(y), x);
  const masked = () => L.embedding({ inputDim: 9, outputDim: 4, maskZero: true, inputLength: 5 });

  async function dense() {
    const model = chain(
      L.dense({ units: 5, activation: "relu", inputShape: [4], name: "hidden" }),
      L.dropout({ rate: 0.2 }),
      L.dense({ units: 4, kernelRegularizer: tf.regularizers.l2({ l2: 0.02 }), trainable: false }),
      L.leakyReLU({ alpha: 0.1 }),
      L.layerNormalization(),
      L.dense({ units: 3, activation: "softmax" }),
    );
    const optimizer = tf.train.adam(0.02, 0.8);
    model.compile({ optimizer, loss: "categoricalCrossentropy", metrics: ["accuracy"] });
    await model.fit(normal(4), tf.eye(3));
    return [model, normal(4)];
  }

  // The nesting of Teachable Machine's picture models, and the blocks of its MobileNetV2.
  function teachable(side = 16, widths = [4], features = 8) {
    const normed = (x, layer) => through(x, layer, L.batchNormalization({ momentum: 0.999 }));
    const relu6 = (x) => L.reLU({ maxValue: 6 }).apply(x);
    const pointwise = (filters) => L.conv2d({ filters, kernelSize: 1, useBias: false });
    const padded = (x) => L.zeroPadding2d({ padding: [[0, 1], [0, 1]] }).apply(x);
    const block = (x, width, strides) => {
      const padding = strides == 1 ? "same" : "valid";
      const wide = relu6(normed(x, pointwise(3 * width)));
      const depthwise = L.depthwiseConv2d({ kernelSize: 3, strides, padding, useBias: false });
      return normed(relu6(normed(strides == 1 ? wide : padded(wide), depthwise)), pointwise(width));
    };
    const input = tf.input({ shape: [side, side, 3] });
    const stem = L.conv2d({ filters: 4, kernelSize: 3, strides: 2, useBias: false });
    let x = relu6(normed(padded(input), stem));
    for (const width of widths) {
      x = block(x, width, 2);
      x = L.add().apply([x, block(x, width, 1)]);
    }
    const base = tf.model({ inputs: input, outputs: relu6(normed(x, pointwise(features))) });
    const head = chain(
      L.dense({ units: 6, activation: "relu", inputShape: [features] }),
      L.dense({ units: 3, activation: "softmax", useBias: false }),
    );
    return [chain(chain(base, L.globalAveragePooling2d({})), head), normal(side, side, 3)];
  }

  const convolutions = () => [
    chain(
      L.conv2d({ filters: 3, kernelSize: 2, dilationRate: 2, inputShape: [7, 7, 2] }),
      L.separableConv2d({ filters: 2, kernelSize: 2, padding: "same", activation: "swish" }),
      L.conv2dTranspose({ filters: 2, kernelSize: 3, strides: 2, padding: "same" }),
      L.upSampling2d({}),
      L.maxPooling2d({ poolSize: 3, padding: "same" }),
      L.averagePooling2d({ poolSize: 2, padding: "same" }),
      L.reshape({ targetShape: [16, 2] }),
      L.conv1d({ filters: 3, kernelSize: 3, strides: 2, activation: "hardSigmoid" }),
      L.maxPooling1d({ poolSize: 2 }),
      L.flatten(),
      L.softmax(),
    ),
    normal(7, 7, 2),
  ];

  const recurrent = () => [
    chain(
      masked(),
      L.lstm({ units: 3, returnSequences: true }),
      L.bidirectional({ layer: L.gru({ units: 3, returnSequences: true }), mergeMode: "concat" }),
      L.simpleRNN({ units: 3 }),
      L.repeatVector({ n: 2 }),
      L.timeDistributed({ layer: L.dense({ units: 2 }) }),
    ),
    words,
  ];

  const pooled = () => [chain(masked(), L.globalAveragePooling1d(), L.dense({ units: 2 })), words];

  function pooled_states() {
    const both = L.bidirectional({ layer: L.lstm({ units: 2, returnSequences: true }) });
    return [chain(masked(), both, L.globalAveragePooling1d()), words];
  }

  function branches() {
    const [inner, left, right] = [0, 1, 2].map(() => tf.input({ shape: [2, 3] }));
    const tower = tf.model({ inputs: inner, outputs: L.dense({ units: 3 }).apply(inner) });
    const shared = L.dense({ units: 3, activation: "tanh" });
    const [, h, c] = L.lstm({ units: 2, returnState: true }).apply(tower.apply(left));
    const twice = through(right, tower, shared, shared);
    const decoded = L.lstm({ units: 2 }).apply(twice, { initialState: [h, c] });
    const outputs = [L.concatenate().apply([decoded, h]), L.multiply().apply([twice, left])];
    return [tf.model({ inputs: [left, right], outputs }), [normal(2, 3), normal(2, 3)]];
  }

  // As the converter does: by turns to 8 and 16 bits with a scale, and to half precision.
  function quantize(specs, data) {
    let start = 0;
    const parts = specs.map((spec, at) => {
      const size = tf.util.sizeFromShape(spec.shape);
      const values = new Float32Array(data.slice(start, (start += 4 * size)));
      if (at % 3 == 2) {
        spec.quantization = { dtype: "float16", original_dtype: "float32" };
        return new Float16Array(values);
      }
      const [dtype, Type, most] = at % 3 ? ["uint16", Uint16Array, 65535] : ["uint8", Uint8Array, 255];
      const min = Math.min(...values), scale = (Math.max(...values) - min) / most;
      spec.quantization = { dtype, min, scale, original_dtype: "float32" };
      return Type.from(values, (value) => Math.round((value - min) / scale));
    });
    return new Blob(parts).arrayBuffer();
  }

  async function finish([model, inputs], isQuantized = false) {
    for (const weight of model.weights) {
      const low = weight.name.includes("variance") ? 0 : -0.3;
      const start = weight.name.includes("kernel") ? 0 : weight.read();
      weight.write(tf.randomUniform(weight.shape, low, 0.3, "float32", ++seed).mul(2).add(start));
    }
    let saved;
    const includeOptimizer = Boolean(model.optimizer);
    await model.save(tf.io.withSaveHandler(async (made) => (saved = made)), { includeOptimizer });
    const data = isQuantized ? await quantize(saved.weightSpecs, saved.weightData) : saved.weightData;
    const shard = isQuantized ? 301 : data.byteLength, shards = {};
    for (let at = 0; at < data.byteLength; at += shard) {
      shards[isQuantized ? `group1-shard${at / shard + 1}.bin` : "weights.bin"] = data.slice(at, at + shard);
    }
    const { weightSpecs, weightData, ...rest } = saved;
    const paths = Object.keys(shards).map((name) => `./${name}`);
    const text = JSON.stringify({ ...rest, weightsManifest: [{ paths, weights: weightSpecs }] });
    const files = Object.entries({ "model.json": text, ...shards }).map(([name, each]) => new File([each], name));
    const again = await tf.loadLayersModel(tf.io.browserFiles(files));
    const bytes = async (file) => [file.name, new Uint8Array(await file.arrayBuffer()).toBase64()];
    return {
      files: Object.fromEntries(await Promise.all(files.map(bytes))),
      inputs: [inputs].flat().map((each) => each.arraySync()),
      outputs: [again.predict(inputs)].flat().map((each) => each.arraySync()),
    };
  }

  const made = { quantized: await finish(teachable(), true) };
  for (const make of [dense, teachable, convolutions, recurrent, pooled, pooled_states, branches]) {
    made[make.name] = await finish(await make());
  }
  return made;
}
