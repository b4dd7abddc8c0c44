// What the page holds. A word is known by its number: those on the map come first, the most deserving of a label
// at the front, and those that are off the map follow.

const NONE = -1;

class Atlas {
  constructor(data) {
    this.title = data.title;
    this.description = data.description;
    this.hasCaption = data.hasCaption;
    this.contents = data.contents;
    this.noun = data.noun;
    this.labels = data.labels;
    this.xs = data.xs;
    this.ys = data.ys;
    this.mappedCount = data.groups.length;
    this.namedCount = data.namedCount; // the maker named this many of the first words
    this.groups = data.groups;
    this.groupNames = data.groupNames;
    this.arrows = data.arrows;
    this.anchors = data.anchors;
    this.neighbours = data.neighbours;
    this.thousandths = data.thousandths;
    this.listsAreOfModel = data.listsAreOfModel;
    // One for each group, and a last one for the other words.
    this.styles = data.styles.map(([colour, textColour, corners, numeral]) => ({colour, textColour, corners, numeral}));
  }

  isOnMap(word) {
    return word < this.mappedCount;
  }

  groupOf(word) {
    return this.isOnMap(word) ? this.groups[word] : NONE;
  }

  styleOf(word) {
    return this.styles.at(this.groupOf(word));
  }

  membersOf(group) {
    return [...this.groups.keys()].filter(word => this.groups[word] === group);
  }

  /** The nearest word on the map to one that is off it. */
  anchorOf(word) {
    return this.anchors[word - this.mappedCount];
  }

  /** A word's nearest, best first, each as {word, cosine}. */
  neighboursOf(word) {
    return this.neighbours[word]
      .map((other, place) => ({word: other, cosine: this.thousandths[word][place] / 1000}))
      .filter(neighbour => neighbour.word !== NONE);
  }

  /** Whether a word's neighbours are its nearest in the whole model, and not only among the words of the page. */
  hasNeighboursOfModel(word) {
    return this.listsAreOfModel && this.isOnMap(word);
  }

  /** A word with all that is shown around it when it is chosen. */
  surroundingsOf(word) {
    const words = [word, ...this.neighboursOf(word).map(neighbour => neighbour.word)];
    if (!this.isOnMap(word)) words.push(this.anchorOf(word));
    return [...new Set(words)];
  }
}

function withCommas(number) {
  return number.toLocaleString("en");
}
