// One raw value as a number, a date or a category's key, just as Tabtrain's tables/parsing/ reads
// it. Each function is named after its original there, and SPELLING has their patterns and words.

const quoted = (text) => `'${text.length <= 60 ? text : `${text.slice(0, 57)}...`}'`;
const strip = (text) => text.replace(SPELLING.padding, "");
const squeezed = (text) => strip(text).replace(SPELLING.spaces, " ");
const isAscii = (text) => /^[\0-\x7f]*$/.test(text);
const translated = (text, table) => (isAscii(text) ? text : Array.from(text, (c) => table.get(c) ?? c).join(""));
const casefold = (text) => translated(text.toLowerCase(), SPELLING.folds);
const normalized = (form, text) => (text.length <= 500 || [...text].length <= 500 ? text.normalize(form) : text);
const modulo = (number, divisor) => ((number % divisor) + divisor) % divisor;
const numbersOf = (readings) => [...new Set(readings)].filter((each) => !Number.isNaN(each));

function spellValue(value) {
  if (typeof value === "string") return value;
  if (value === null || value === undefined || Number.isNaN(value)) return "";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "bigint") return String(value);
  if (value instanceof Date) throw new Error("a Date's day depends on the time zone. Give it as text, such as 2024-03-31.");
  if (typeof value !== "number") throw new Error("the value must be text, a number, a boolean or null.");
  if (value && Math.abs(value) < 1e-4) return value.toExponential().replace(/-(?=\d$)/, "-0");
  return String(value).replace("Infinity", "inf");
}

function trimCell(text) {
  text = strip(isAscii(text) ? text : normalized("NFC", text.replace(SPELLING.invisible, "")));
  return SPELLING.defused.test(text) ? strip(text.slice(1)) : text;
}

function wordKey(text) {
  if (!isAscii(text) || text.includes("'")) text = normalized("NFKC", trimCell(text));
  const key = squeezed(casefold(text));
  if (key.endsWith(".") && /\p{L}\.$/u.test(key)) return key.slice(0, -1);
  return SPELLING.wholeNumber.exec(key)?.[1] ?? key;
}

const nameKey = (name) => wordKey(name.replace(/_/g, " "));
const isMissingText = (text, form) => form.missing_keys.has(wordKey(text));

function categoryKey(text, form) {
  const key = wordKey(text);
  if (form.missing_keys.has(key) && !form.kept.includes(trimCell(text))) return null;
  if (form.cased.includes(key)) return squeezed(trimCell(text));
  if (form.padded && /^\p{Nd}+$/u.test(key)) return key.replace(/^0+/, "") || "0";
  if (form.yes_no) return SPELLING.yes.has(key) ? "yes" : SPELLING.no.has(key) ? "no" : key;
  return key;
}

function parseNumber(text, decimal, form = { edition: 1 }) {
  text = trimCell(text);
  if (form.unit && text.endsWith(form.unit)) text = text.slice(0, -form.unit.length);
  if (text.length > SPELLING.longestNumeral) return NaN;
  if (form.footnotes) text = text.replace(SPELLING.footnote, "");
  text = translated(text, SPELLING.plainMarks).replace(/^'/, "");
  const censored = form.edition > 2 && SPELLING.bound.exec(text);
  if (censored) text = censored[2];
  const match = SPELLING.numerals.get(decimal).exec(text);
  if (!match) return SPELLING.zeroDash.test(text) ? 0 : NaN;
  let { before, whole, fraction = "", exponent = 0, after } = match.groups, power = 0;
  const scale = form.edition > 1 && SPELLING.scale.exec(after)?.[0];
  if (scale && ("kK".includes(scale) || (form.millions && (scale !== "m" || before)))) {
    after = after.slice(scale.length);
    power = SPELLING.powers.get(scale[0].toLowerCase());
  }
  const signs = `${before}0${after}`.replace(/ /g, "");
  if (!SPELLING.signs.test(signs)) return NaN;
  const currency = signs.replace(/^[-+()0%.]+|[-+()0%.]+$/g, "");
  if (form.currency && currency && (SPELLING.currencies.get(currency) ?? currency) !== form.currency) return NaN;
  if (signs.includes("%") || form.percent) power -= 2;
  const sign = /[-(]/.test(signs) ? -1 : 1, beyond = { "<": -1, ">": 1 }[censored?.[1]] ?? 0;
  const digits = BigInt(`${whole.replace(/\D/g, "")}${fraction}0`) + BigInt(beyond * sign);
  const size = Number(`${digits}e${Number(exponent) + power - fraction.length - 1}`);
  return Number.isFinite(size) ? sign * size + 0 : NaN;
}

function parseDuration(text, timeFormat) {
  text = squeezed(trimCell(text).toLowerCase());
  const colons = SPELLING.withColons.exec(text), parts = (colons ?? SPELLING.withLetters.exec(text))?.groups;
  if (!parts || !(parts.d || parts.h || parts.m || parts.s)) return NaN;
  let [days, hours, minutes, seconds, fraction] = ["d", "h", "m", "s", "fraction"].map((name) => Number(parts[name] ?? 0));
  if ((colons && (minutes >= 60 || seconds >= 60)) || (parts.half && hours > 12)) return NaN;
  const minutesFirst = /^(m|\[h|h:mm:|h m s)/.test(timeFormat) && !timeFormat.endsWith("AM");
  const isShort = colons && !parts.half && !parts.d && !parts.s;
  if (isShort && (minutesFirst || parts.fraction)) [hours, minutes, seconds] = [0, hours, minutes];
  if (parts.half) hours = (hours % 12) + (parts.half === "p" ? 12 : 0);
  const scale = Number(`1e${parts.fraction?.length ?? 0}`);
  const rest = ((hours * 3600 + minutes * 60 + seconds) * scale + fraction) / scale;
  if (parts.sign !== "-") return days * 86400 + rest;
  return colons && parts.d ? rest - days * 86400 : 0 - (days * 86400 + rest);
}

const dayCount = (year, month, day) => Date.UTC(year, month - 1, day) / 864e5;

// `parts` has the digits of each field, as the patterns of dates name them.
function dateFromDigits(parts, order, form) {
  if (parts.first) {
    const places = [parts.first, parts.middle, parts.year], of = (letter) => places[order.indexOf(letter)];
    parts = { ...parts, day: of("d"), month: of("m"), year: of("y") };
  }
  const field = (name, otherwise = 0) => Number(parts[name] ?? otherwise);
  let year = field("year"), hour = field("hour"), minute = field("minute");
  if (parts.year.length <= 2) year = form.first_year + modulo(year - form.first_year, 100);
  const month = parts.quarter ? 3 * field("quarter") - 2 : field("month", SPELLING.months.get(parts.name) ?? 1);
  const day = field("day", 1), second = field("second");
  let days = dayCount(year, month, day);
  if (year < 1000 || month < 1 || month > 12 || day < 1 || days >= dayCount(year, month + 1, 1)) return NaN;
  if (minute >= 60 || second > 60 || hour > (parts.half ? 12 : 24)) return NaN;
  if (parts.half) hour = (hour % 12) + (parts.half === "p" ? 12 : 0);
  if (parts.week) {
    const thursday = days + modulo(-days, 7) + 7 * (field("week") - 1), weekday = field("weekday", 1);
    if (thursday < days || thursday > dayCount(year, 12, 31) || weekday < 1 || weekday > 7) return NaN;
    days = thursday + weekday - 4;
  }
  if (form.edition <= 2) minute -= (parts.zone === "-" ? -1 : 1) * (field("zone_hour") * 60 + field("zone_minute"));
  days += (hour * 3600 + minute * 60 + second + field("fraction") / Number(`1e${parts.fraction?.length ?? 0}`)) / 86400;
  return days < 2932896.999999 ? days : NaN;
}

function dateSyntax(text, edition) {
  text = squeezed(trimCell(text).toLowerCase());
  if (text.length > SPELLING.longestDate || /(?![0-9])\p{Nd}/u.test(text)) return null;
  for (const pattern of SPELLING.dates.get(edition)) {
    const parts = pattern.exec(text)?.groups;
    if (parts && (!parts.name || SPELLING.months.has(parts.name))) return parts;
  }
  return null;
}

function dateFromNumber(number, form) {
  const compact = /^(?<year>\d{4})(?<month>\d\d)(?<day>\d\d)(?:(?<hour>\d\d)(?<minute>\d\d)(?:(?<second>\d\d)(?<fraction>\d\d)?)?)?$/;
  const parts = compact.exec(number)?.groups;
  if (parts && (!parts.hour || (form.edition > 1 && parts.year >= 1900))) {
    const days = dateFromDigits(parts, "ymd", form);
    if (!Number.isNaN(days)) return days;
  }
  for (const unit of form.edition > 1 ? [1, 1e3, 1e6, 1e9] : []) {
    if (number >= 0.6e9 * unit && number < 2.2e9 * unit) return number / unit / 86400;
  }
  return number >= 1e4 && number < 1e5 ? number - SPELLING.spreadsheet1970 : NaN;
}

function cellReadings(text, form) {
  const either = (preferred, choices, read) => {
    const value = preferred ? read(preferred) : NaN;
    return Number.isNaN(value) ? numbersOf(choices.map(read)) : [value];
  };
  if (form.kind === "date") {
    const parts = dateSyntax(text, form.edition);
    return either(form.date_order, ["dmy", "mdy", "number"], (order) => {
      if (order === "number") return dateFromNumber(parseNumber(text, "."), form);
      return parts ? dateFromDigits(parts, order, form) : NaN;
    });
  }
  if (form.clock) return numbersOf([parseDuration(text, form.clock)]);
  return either(form.decimal, [".", ","], (mark) => parseNumber(text, mark, form));
}

function fits(value, { magnitudes }) {
  const magnitude = Math.floor(Math.log10(Math.max(Math.abs(value), 1)));
  return magnitudes[0] - 1 <= magnitude && magnitude <= magnitudes[magnitudes.length - 1] + 1;
}

function readMeasure(value, form) {
  const text = spellValue(value);
  if (isMissingText(text, form)) return NaN;
  const exact = form.kind === "number" && ["number", "bigint"].includes(typeof value);
  let readings = exact ? [Number(value) / (form.percent ? 100 : 1)] : cellReadings(text, form);
  if (readings.length > 1 && form.magnitudes.length) {
    const fitting = readings.filter((each) => fits(each, form));
    if (fitting.length === 1) readings = fitting;
    else if (SPELLING.plainDecimal.test(text)) readings = [parseNumber(text, ".", form)];
  }
  if (readings.length > 1) {
    const clear = form.kind === "date" ? "year-month-day" : "a number without separators";
    throw new Error(`${quoted(text)} is ambiguous. Give it as ${clear}.`);
  }
  return Number.isFinite(readings[0]) && !form.declared.includes(readings[0]) ? readings[0] : NaN;
}

function inOtherUnit(text, form) {
  if (form.kind !== "number" || form.edition === 1 || !SPELLING.labelled.test(text)) return false;
  return !isMissingText(text, form) && !cellReadings(text, form).length;
}
