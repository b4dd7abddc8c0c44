// The panel beside the map: neighbours, the results of a search, and the legend. Words are only ever set as text.

const MOST_ROWS = 30;
const LEGEND_MARK = {side: 18, radius: 5};

function byId(id) {
  return document.getElementById(id);
}

function textElement(tag, className, text) {
  return Object.assign(document.createElement(tag), {className, textContent: text});
}

/** Put a word in quotes, and keep it from turning the sentence around if it reads from right to left. */
function quoted(text) {
  return `“\u2068${text}\u2069”`;
}

function buttonRow(children, onClick) {
  const button = document.createElement("button");
  button.append(...children);
  button.addEventListener("click", onClick);
  const row = document.createElement("li");
  row.append(button);
  return row;
}

class Panel {
  /** The listener has `followed(word)` and `toggledGroup(group)`. */
  constructor(atlas, listener) {
    this.atlas = atlas;
    this.listener = listener;
    byId("description").textContent = atlas.description;
    byId("contents").textContent = atlas.contents;
    byId("groups").hidden = !atlas.groupNames.length;
    const sizes = atlas.groupNames.map(() => 0);
    for (const group of atlas.groups) {
      if (group !== NONE) sizes[group] += 1;
    }
    sizes.forEach((size, group) => byId("legend").append(this.legendRow(group, size)));
  }

  legendRow(group, size) {
    const {side, radius} = LEGEND_MARK;
    const pen = new SvgPen(side, side);
    drawMarks(pen, [{x: side / 2, y: side / 2}], this.atlas.styles[group], radius);
    pen.svg.setAttribute("aria-hidden", "true");
    const name = textElement("bdi", "name", this.atlas.groupNames[group]);
    const count = textElement("span", "number", withCommas(size));
    return buttonRow([pen.svg, name, count], () => this.listener.toggledGroup(group));
  }

  wordRow({word, cosine, remark}) {
    const remarks = [remark, this.atlas.isOnMap(word) ? "" : "off the map"].filter(Boolean);
    const children = [textElement("bdi", "name", this.atlas.labels[word])];
    if (remarks.length) children.push(textElement("span", "remark", remarks.join(", ")));
    if (cosine !== undefined) children.push(textElement("span", "number", cosine.toFixed(3)));
    return buttonRow(children, () => this.listener.followed(word));
  }

  /** Each entry has a `word`, and may have a `cosine` and a `remark`. */
  fill(heading, note, entries) {
    byId("heading").textContent = heading;
    byId("note").textContent = note;
    byId("list").replaceChildren(...entries.map(entry => this.wordRow(entry)));
    byId("numbers").hidden = !entries.some(entry => entry.cosine !== undefined);
    if (heading) document.querySelector("aside").scrollTop = 0;
  }

  showNothing() {
    this.fill("", "Search, or choose a point on the map, to see its nearest neighbours.", []);
  }

  /** `missedQuery` is what was searched for in vain, if this word is only the nearest spelling. */
  showWord(word, missedQuery) {
    const {atlas} = this;
    const sentences = [];
    if (missedQuery) sentences.push(`${quoted(missedQuery)} is not in this page; this is the nearest spelling.`);
    if (atlas.groupOf(word) !== NONE) sentences.push(`In the group ${quoted(atlas.groupNames[atlas.groupOf(word)])}.`);
    if (!atlas.isOnMap(word)) {
      sentences.push(`Off the map, so it is drawn as a ring beside ${quoted(atlas.labels[atlas.anchorOf(word)])}.`);
    }
    if (atlas.hasNeighboursOfModel(word)) sentences.push(`Its nearest ${atlas.noun} in the model:`);
    else sentences.push(`Its nearest among the ${withCommas(atlas.labels.length)} ${atlas.noun} in this page:`);
    this.fill(atlas.labels[word], sentences.join(" "), atlas.neighboursOf(word));
  }

  showResults(query, {matches, suggestions}) {
    const entries = [
      ...matches.slice(0, MOST_ROWS).map(word => ({word})),
      ...suggestions.map(word => ({word, remark: "near spelling"})),
    ];
    if (matches.length) {
      const note = matches.length > MOST_ROWS ? `The best ${MOST_ROWS} are listed. ` : "";
      this.fill(`${withCommas(matches.length)} found`, `${note}Enter goes to the first.`, entries);
      return;
    }
    const held = `${withCommas(this.atlas.labels.length)} ${this.atlas.noun}`;
    const advice = suggestions.length ? "Did you mean:" : "If the model has it, name it when you make the map.";
    this.fill("Not in this page", `${quoted(query)} is not among the ${held} that this page holds. ${advice}`, entries);
  }

  markGroup(stressedGroup) {
    byId("legend").querySelectorAll("button").forEach((button, group) => {
      button.setAttribute("aria-pressed", group === stressedGroup);
    });
  }

  focusFirstRow() {
    byId("list").querySelector("button")?.focus({preventScroll: true});
  }

  /** Move the focus from one row of the list to the next or the previous. Above the first is the search box. */
  focusNextRow(isDownwards) {
    const stops = [byId("search"), ...byId("list").querySelectorAll("button")];
    const place = stops.indexOf(document.activeElement) + (isDownwards ? 1 : -1);
    stops[place]?.focus();
  }
}
