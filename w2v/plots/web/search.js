// Finding words by what was typed, in spite of capitals, accents and slips.

const LONGEST_WITH_ONE_SLIP = 5;
const MOST_SUGGESTIONS = 8;

/** Drop the differences that people do not type: case, accents, and underscores for spaces. */
function folded(text) {
  return text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase().replace(/[\s_]+/g, " ").trim() || text;
}

/** How many letters must be added, dropped, changed or swapped with the next. Beyond `most` it is Infinity. */
function editDistance(typed, word, most) {
  if (Math.abs(typed.length - word.length) > most) return Infinity;
  let twoRowsUp = [];
  let rowAbove = [...Array(word.length + 1).keys()];
  for (let i = 1; i <= typed.length; i++) {
    const row = [i];
    for (let j = 1; j <= word.length; j++) {
      const change = typed[i - 1] === word[j - 1] ? 0 : 1;
      row[j] = Math.min(rowAbove[j] + 1, row[j - 1] + 1, rowAbove[j - 1] + change);
      const isSwap = i > 1 && j > 1 && typed[i - 1] === word[j - 2] && typed[i - 2] === word[j - 1];
      if (isSwap) row[j] = Math.min(row[j], twoRowsUp[j - 2] + 1);
    }
    if (Math.min(...row) > most) return Infinity;
    twoRowsUp = rowAbove;
    rowAbove = row;
  }
  return rowAbove[word.length] <= most ? rowAbove[word.length] : Infinity;
}

class Search {
  constructor(atlas) {
    this.atlas = atlas;
    this.foldedLabels = null; // made on first use, so that a large page opens sooner
  }

  /** Return the words that contain the query and, if none starts with it, near spellings. Both are best first. */
  find(query) {
    if (!query.trim()) return {matches: [], suggestions: []};
    this.foldedLabels ??= this.atlas.labels.map(folded);
    const text = folded(query);
    const matches = this.ranked(word => this.matchRank(word, query.trim(), text));
    if (matches.length && this.foldedLabels[matches[0]].startsWith(text)) return {matches, suggestions: []};

    const mostSlips = text.length > LONGEST_WITH_ONE_SLIP ? 2 : 1;
    const nearSpellings = this.ranked(word => editDistance(text, this.foldedLabels[word], mostSlips));
    const suggestions = nearSpellings.filter(word => !this.foldedLabels[word].includes(text));
    return {matches, suggestions: suggestions.slice(0, MOST_SUGGESTIONS)};
  }

  matchRank(word, query, text) {
    const label = this.foldedLabels[word];
    if (this.atlas.labels[word] === query) return 0;
    if (label === text) return 1;
    if (label.startsWith(text)) return 2;
    return label.includes(text) ? 3 : Infinity;
  }

  /** The words of a finite rank, lowest first. Among equals, those on the map and then the shorter come first. */
  ranked(rankOf) {
    const found = [];
    this.atlas.labels.forEach((label, word) => {
      const rank = rankOf(word);
      if (rank < Infinity) found.push({word, rank, side: this.atlas.isOnMap(word) ? 0 : 1, length: label.length});
    });
    found.sort((a, b) => a.rank - b.rank || a.side - b.side || a.length - b.length);
    return found.map(entry => entry.word);
  }
}
