// Free text as scores, as in Tabtrain's tables/predicting/text.py.

function tokensOf(text) {
  const most = SPELLING.mostCharacters;
  if (text.length > most) text = [...text.slice(0, 2 * most)].slice(0, most).join("");
  text = casefold(text.normalize("NFKC")).replace(SPELLING.longNumber, (digits) => "0".repeat([...digits].length));
  const words = text.match(SPELLING.word) ?? [];
  const bigrams = words.slice(1).map((word, at) => `${words[at]} ${word}`);
  return new Set([...words, ...bigrams, ` ${Math.round(2 * Math.log2(words.length + 1))}`]);
}

function termsOf(token) {
  if (token.includes(" ")) return [token];
  const word = `<${token}>`, terms = new Set([word]), starts = [0];
  for (const character of word) starts.push(starts[starts.length - 1] + character.length);
  for (const size of SPELLING.ngramLengths) {
    for (let at = 0; at + size < starts.length; at++) terms.add(word.slice(starts[at], starts[at + size]));
  }
  return terms;
}

// Gives a function from a text to its scores, and to whether any of its words or n-grams is known.
// `values` has a row for each term: its squared IDF, and then its weights.
function vocabulary(terms, { shape: [, width], data: values }) {
  const positions = new Map(terms.map((term, at) => [term, at])), remembered = new Map();
  function sumsOf(token) {
    const sums = Array(width).fill(0);
    for (const term of termsOf(token)) {
      const at = positions.get(term);
      if (at !== undefined) for (let n = 0; n < width; n++) sums[n] += values[at * width + n];
    }
    if (remembered.size >= SPELLING.tokensRemembered) remembered.clear();
    remembered.set(token, sums);
    return sums;
  }
  return (text) => {
    const total = Array(width).fill(0);
    let isKnown = false;
    for (const token of tokensOf(text)) {
      const sums = remembered.get(token) ?? sumsOf(token);
      for (let n = 0; n < width; n++) total[n] += sums[n];
      if (sums[0] > 0 && !token.includes(" ")) isKnown = true;
    }
    const norm = Math.sqrt(Math.max(total[0], 1));
    return [total.slice(1).map((sum) => sum / norm), isKnown];
  };
}
