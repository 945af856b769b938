// What fit.js lacks for a GPU: its backends, and a transformer's block, which has no stock layer.
tf.setBackend("cpu"); // so that loading a job compiles nothing

async function fitOnGpu({ backend, allowSoftware }) {
  tf.env().set("SOFTWARE_WEBGL_ENABLED", allowSoftware);
  if (!(await tf.setBackend(backend))) throw new Error(`TensorFlow.js's ${backend} backend does not start`);
  return fit({ backend });
}

// As `Block` in fit.py, with its weights in the same order.
class Block extends tf.layers.Layer {
  static className = "Block";

  build() {
    const [width] = job.attention;
    let count = 0;
    const weight = (...shape) => this.addWeight(`weight${count++}`, shape, "float32", tf.initializers.zeros());
    const dense = (inputs, outputs) => {
      const [kernel, bias] = [weight(inputs, outputs), weight(outputs)];
      return (x) => x.matMul(kernel.read()).add(bias.read());
    };
    const norm = () => {
      const [scale, shift] = [weight(width), weight(width)];
      return (x) => {
        const { mean, variance } = tf.moments(x, -1, true);
        return x.sub(mean).mul(variance.add(1e-3).rsqrt()).mul(scale.read()).add(shift.read());
      };
    };
    this.projections = [0, 1, 2].map(() => dense(width, width));
    [this.join, this.firstNorm] = [dense(width, width), norm()];
    [this.widen, this.narrow, this.secondNorm] = [dense(width, 2 * width), dense(2 * width, width), norm()];
  }

  call(given) {
    return tf.tidy(() => {
      const [inputs] = [given].flat();
      const [[rows, steps, width], [, heads]] = [inputs.shape, job.attention];
      const x = inputs.reshape([-1, width]);
      const byHead = (project) => project(x).reshape([rows, steps, heads, -1]).transpose([0, 2, 1, 3]);
      const [query, key, value] = this.projections.map(byHead);
      const shares = query.mul((width / heads) ** -0.5).matMul(key, false, true).softmax();
      const attended = this.join(shares.matMul(value).transpose([0, 2, 1, 3]).reshape([-1, width]));
      const mixed = this.firstNorm(x.add(attended));
      return this.secondNorm(mixed.add(this.narrow(this.widen(mixed).relu()))).reshape(inputs.shape);
    });
  }
}

function addAttention(model) {
  const [units, , blocks] = job.attention;
  model.add(tf.layers.dense({ units, kernelInitializer: "zeros" }));
  for (let block = 0; block < blocks; block++) model.add(new Block({}));
  model.add(tf.layers.globalAveragePooling1d({}));
}
