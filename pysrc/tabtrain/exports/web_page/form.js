// The exported page's form. It follows the model's module in one script.

const byId = (id) => document.getElementById(id);
const fields = columns.map((_, at) => byId(`field-${at}`)), output = document.querySelector("output");
const MOST_CLASSES = 8, MOST_DOUBTS = 5;

function showTime(seconds, format) {
  const decimals = format.split("0").length - 1, step = format.includes("s") ? 10 ** -decimals : 60;
  const size = Math.round(Math.abs(seconds) / step) * step, two = (part) => String(part).padStart(2, "0");
  const hours = Math.floor(size / 3600), minutes = Math.floor(size / 60) % 60;
  const rest = step < 60 ? `:${(size % 60).toFixed(decimals).replace(/^\d(?!\d)/, "0$&")}` : "";
  if (format.endsWith("AM")) return `${((hours + 11) % 12) + 1}:${two(minutes)}${rest} ${hours % 24 < 12 ? "AM" : "PM"}`;
  const start = /^(m|\[h)/.test(format) && !hours ? minutes : `${hours}:${two(minutes)}`;
  return `${seconds < 0 ? "−" : ""}${start}${rest}`;
}

function showValue(value) {
  if (FORM.timeFormat) return showTime(value, FORM.timeFormat);
  const digits = Math.abs(value) < 1000 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 0 };
  const text = value.toLocaleString("en", digits).replace("-", "−");
  // Beside fields that read 134,3, an answer of 308,869 would be taken for a thousandth of itself.
  return FORM.hasDecimalComma ? text.replace(/,/g, "\u202f").replace(".", ",") : text;
}

// A slip in the form is an error, where in a file it would count as an empty cell.
function answer() {
  const values = fields.map(({ value }, at) => (value === FORM.starts[at] ? FORM.typical[at] : value));
  const found = predict(Object.fromEntries(columns.map((name, at) => [name, values[at]])));
  INPUTS.forEach(({ name, form }, at) => {
    const text = fields[at].value;
    if (FORM.mistakes[at] && found.flags.includes(`${name} ${FLAGS.empty}`) && !isMissingText(text, form)) {
      fields[at].setAttribute("aria-invalid", "true");
      throw new Error(`${FORM.mistakes[at]} “${text.slice(0, 30)}”.`);
    }
  });
  return found;
}

function showAnswer({ prediction, low, high, probabilities, flags }) {
  output.dataset.value = prediction;
  output.textContent = probabilities ? CLASSES[LABELS.indexOf(prediction)] : showValue(prediction);
  const likeliest = Object.entries(probabilities ?? {}).sort((a, b) => b[1] - a[1]).slice(0, MOST_CLASSES);
  for (const [name, share] of likeliest.sort((a, b) => CLASSES.indexOf(a[0]) - CLASSES.indexOf(b[0]))) {
    const row = byId("chances").insertRow(), percent = `${(100 * share).toFixed(1)}%`;
    row.style.setProperty("--share", percent);
    row.appendChild(document.createElement("th")).textContent = name;
    row.insertCell().textContent = percent;
  }
  byId("about").textContent =
    low === null ? FORM.about : `Nine times in ten, the true value lies between ${showValue(low)} and ${showValue(high)}.`;
  const more = flags.length > MOST_DOUBTS ? ` and ${flags.length - MOST_DOUBTS} more` : "";
  if (flags.length) byId("doubts").textContent = `Trust this less: ${flags.slice(0, MOST_DOUBTS).join(", ")}${more}.`;
}

function update() {
  for (const id of ["mistake", "chances", "about", "doubts"]) byId(id).textContent = "";
  for (const field of fields) field.removeAttribute("aria-invalid");
  try {
    showAnswer(answer());
  } catch (error) {
    delete output.dataset.value;
    output.textContent = "–";
    byId("mistake").textContent = error.message;
  }
}

addEventListener("input", update);
addEventListener("change", update);
addEventListener("reset", () => setTimeout(update));
addEventListener("submit", (event) => event.preventDefault());
update();
