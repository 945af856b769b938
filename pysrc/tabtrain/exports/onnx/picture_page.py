"""A web page that gives a chosen photo to the ONNX export of a model of pictures."""

from textwrap import wrap
from urllib.parse import quote

from tabtrain.picture_limits import SIDE


def page_lines(path: str, credit: str) -> str:
    """It resizes as routes/pictures/page/squares.py does."""
    terms = "\n     ".join(wrap(credit, 90, break_long_words=False, break_on_hyphens=False))
    return f"""\
<!-- Serve one folder with this page, the model, and from the npm package onnxruntime-web
     dist/ort.wasm.bundle.min.mjs and dist/ort-wasm-simd-threaded.wasm. -->
<meta charset="utf-8">
<input type="file" accept="image/*" aria-label="Photo"> <output></output>
<script type="module">
import * as ort from "./ort.wasm.bundle.min.mjs";
const session = ort.InferenceSession.create("./{quote(path)}");

// Takes a file, an <img> or a canvas. The whole picture is squeezed to a square, on white.
async function predict(picture) {{
  const bitmap = await createImageBitmap(picture, {{
    resizeWidth: {2 * SIDE}, resizeHeight: {2 * SIDE},
    resizeQuality: "medium", colorSpaceConversion: "none",
  }});
  const context = new OffscreenCanvas({SIDE}, {SIDE}).getContext("2d");
  context.fillStyle = "white";
  context.fillRect(0, 0, {SIDE}, {SIDE});
  context.drawImage(bitmap, 0, 0, {SIDE}, {SIDE});
  const rgba = new Uint8Array(context.getImageData(0, 0, {SIDE}, {SIDE}).data);
  const rgb = rgba.filter((_, at) => at % 4 < 3);
  return (await session).run({{ pictures: new ort.Tensor("uint8", rgb, [1, {SIDE}, {SIDE}, 3]) }});
}}

function described({{ prediction, probabilities, unfamiliar }}) {{
  const percent = (100 * Math.max(...probabilities.data)).toFixed(1);
  return `${{prediction.data[0]}}, ${{percent}}%${{unfamiliar.data[0] ? ", unfamiliar" : ""}}`;
}}

const output = document.querySelector("output");
document.querySelector("input").onchange = async ({{ target: {{ files: [file] }} }}) => {{
  output.value = "";
  if (file) output.value = await predict(file).then(described, (error) => `No answer: ${{error}}`);
}};
</script>
<!-- {terms} -->"""
