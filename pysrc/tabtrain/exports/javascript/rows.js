// From a row of raw values to its answer, as in Tabtrain's tables/predicting/inputs.py.

// For each input, the given name that means it. Case and spacing may differ.
function matchNames(row) {
  const has = (name) => Object.prototype.hasOwnProperty.call(row, name);
  if (columns.every(has)) return columns;
  const others = Object.keys(row).filter((name) => !columns.includes(name));
  const loose = new Map(others.map((name) => [nameKey(name), name]));
  const found = columns.map((name) => (has(name) ? name : loose.get(nameKey(name))));
  const absent = columns.filter((_, at) => found[at] === undefined).map(quoted);
  if (!absent.length) return found;
  const listed = absent.slice(0, 10).join(", ") + (absent.length > 10 ? ` and ${absent.length - 10} more` : "");
  const noun = absent.length > 1 ? "columns" : "column";
  throw new Error(`The model needs the missing ${noun} ${listed}. Add each under that name; its cells may be empty.`);
}

// Fills the input's cells, and gives what is doubtful about the value.
function readInput({ form, places, low, high, positions, scores }, value) {
  const text = spellValue(value);
  if (form.kind === "number" || form.kind === "date") {
    const cell = (CELLS.data[places[0]] = readMeasure(value, form));
    if (Number.isNaN(cell)) return inOtherUnit(text, form) ? FLAGS.otherUnit : FLAGS.empty;
    return cell < low || cell > high ? FLAGS.outside : "";
  }
  const key = categoryKey(text, form);
  const [cells, isKnown] = scores ? scores(text) : [[positions.get(key)], positions.has(key)];
  places.forEach((place, at) => (CELLS.data[place] = scores && key === null ? NaN : (cells[at] ?? NaN)));
  return key === null ? FLAGS.empty : isKnown ? "" : FLAGS.unseen;
}

export const columns = Object.freeze(INPUTS.map(({ name }) => name));

export function predict(row) {
  if (row === null || typeof row !== "object" || Array.isArray(row)) {
    throw new Error("predict takes one row, as an object with a value for each column. For several, use rows.map(predict).");
  }
  const names = matchNames(row), flags = [];
  INPUTS.forEach((input, at) => {
    try {
      const doubt = readInput(input, row[names[at]]);
      if (doubt) flags.push(`${input.name} ${doubt}`);
    } catch (error) {
      throw new Error(`In column ${quoted(input.name)}, ${error.message}`);
    }
  });
  for (const step of steps) step();
  const { values, probabilities, low, high, is_blank } = ANSWERS;
  if (is_blank?.data[0] && flags.length > 1) flags.unshift(FLAGS.nothingKnown);
  return {
    prediction: probabilities ? LABELS[values.data[0]] : values.data[0],
    low: low ? low.data[0] : null,
    high: high ? high.data[0] : null,
    probabilities: probabilities ? Object.fromEntries(CLASSES.map((name, at) => [name, probabilities.data[at]])) : null,
    flags,
  };
}
