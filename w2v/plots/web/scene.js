// The picture of one view: which marks, lines and labels it has, and which word is at a place in it.

const LABEL_FONT = {size: 12, isBold: false};
const STRESSED_FONT = {size: 13, isBold: true};
const LONGEST_LABEL = 40;
const LABEL_PADDING = 4;
const PLAIN_LABEL_SPACING = 16;
const AREA_PER_LABEL = 2000; // with this many square pixels for each, all the words in view can have labels
const LONGEST_LEADER = 0.16; // of the view's shorter side, for a label that is not stressed
const CANDIDATE_CELL = 16; // of the words in a square of this side, only the first may get a label on a crowded map
const RADIUS = {least: 0.7, most: 2.6, shareOfSpacing: 0.11};
const OPACITY = {faded: 0.25, ungrouped: 0.38, labelBacking: 0.75};
const STRESSED_RADIUS = 4.5;
const GROUP_RADIUS_FACTOR = 1.4;
const RING_WIDTH = 1.5;
const LINE_WIDTH = 1.2;
const LEADER_WIDTH = 0.7;
const ARROW_HEAD = 9;
const ARROW_HEAD_ANGLE = 0.4;
const COLOURS = {
  chosen: "#b3261e",
  text: "#111",
  caption: "#444",
  background: "#707070",
  link: "#e8aaa4",
  leader: "#999",
  arrow: "#444",
  paper: "#fff",
};

/** Cut out the middle of a long label, since paths and addresses often differ only at the end. */
function shortened(label) {
  const characters = [...label];
  if (characters.length <= LONGEST_LABEL) return label;
  const half = Math.floor((LONGEST_LABEL - 1) / 2);
  return [...characters.slice(0, half), "…", ...characters.slice(-half)].join("");
}

function isInBox({x, y}, box) {
  return Math.abs(x - box.x) <= box.width / 2 && Math.abs(y - box.y) <= box.height / 2;
}

function firstInEachCell(spots, width) {
  const columnCount = Math.floor(width / CANDIDATE_CELL) + 1;
  const firstByCell = new Map();
  for (const spot of spots) {
    const cell = Math.floor(spot.y / CANDIDATE_CELL) * columnCount + Math.floor(spot.x / CANDIDATE_CELL);
    if (!firstByCell.has(cell)) firstByCell.set(cell, spot);
  }
  return firstByCell.values();
}

class Scene {
  /** `chosen` is a word and `group` a group to stress, or NONE. `stressed` are the words that must have labels. */
  constructor(atlas, view, {chosen, group, stressed}) {
    this.atlas = atlas;
    this.view = view;
    this.chosen = chosen;
    this.group = group;
    this.stressedSpots = stressed.map(word => view.spotOf(word)).filter(spot => view.contains(spot));
    this.isStressed = new Set(stressed);
    this.spots = [];
    const scale = view.scale;
    for (let word = 0; word < atlas.mappedCount; word++) {
      const spot = view.spotOf(word, scale);
      if (view.contains(spot) && !this.isStressed.has(word)) this.spots.push(spot);
    }
    this.labels = this.placeLabels();
  }

  /** The more marks there are in view, the smaller they are. */
  radiusAmong(count) {
    const pixelsBetweenMarks = Math.sqrt(this.view.width * this.view.height / (count + 1));
    return clamp(pixelsBetweenMarks * RADIUS.shareOfSpacing, RADIUS.least, RADIUS.most);
  }

  /** Whether a word stands back, because another group is stressed. */
  isFaded(word) {
    return this.group !== NONE && this.atlas.groupOf(word) !== this.group;
  }

  placeLabels() {
    const placer = new LabelPlacer(this.view.width, this.view.height);
    const labels = [];
    const tryLabel = (spot, font, padding, gaps, sides) => {
      const text = shortened(this.atlas.labels[spot.word]);
      const width = textWidth(text, font) + LABEL_PADDING;
      const box = placer.place(spot, width, gaps, sides);
      if (!box) return;
      placer.take({...box, width: width + padding, height: box.height + padding});
      labels.push({spot, text, font, box});
    };

    const candidates = this.spots.filter(spot => !this.isFaded(spot.word));
    const isNamed = ({word}) => word < this.atlas.namedCount || this.atlas.groupOf(word) !== NONE;
    const roomForLabels = this.view.width * this.view.height / AREA_PER_LABEL;
    const named = candidates.filter(isNamed);
    const insistent = named.length <= roomForLabels ? named : [];
    const others = insistent.length ? candidates.filter(spot => !isNamed(spot)) : candidates;
    const hasRoomForAll = candidates.length <= roomForLabels;
    for (const {x, y} of [...this.stressedSpots, ...(hasRoomForAll ? candidates : insistent)]) {
      placer.take({x, y, width: CELL, height: CELL});
    }

    const anyGap = [NEAR_GAP, ...FAR_GAPS];
    const modestGaps = anyGap.filter(gap => gap <= LONGEST_LEADER * Math.min(this.view.width, this.view.height));
    for (const spot of this.stressedSpots) tryLabel(spot, STRESSED_FONT, 0, anyGap, SIDES);
    for (const spot of insistent) tryLabel(spot, LABEL_FONT, 0, modestGaps, SIDES);
    if (hasRoomForAll) {
      for (const spot of others) tryLabel(spot, LABEL_FONT, 0, [NEAR_GAP, FAR_GAPS[0]], SIDES);
      return labels;
    }
    // On a crowded map the other labels keep their distance, so that the marks stay visible.
    for (const spot of firstInEachCell(others, this.view.width)) {
      if (!placer.covers(spot)) tryLabel(spot, LABEL_FONT, PLAIN_LABEL_SPACING, [NEAR_GAP / 2], [SIDES[0]]);
    }
    return labels;
  }

  draw(pen) {
    this.drawPlainMarks(pen);
    for (const [start, end] of this.atlas.arrows) this.drawArrow(pen, this.view.spotOf(start), this.view.spotOf(end));
    const stressedLabels = this.labels.filter(label => this.isStressed.has(label.spot.word));
    this.drawLabels(pen, this.labels.slice(stressedLabels.length));
    if (this.chosen !== NONE) {
      for (const {word} of this.atlas.neighboursOf(this.chosen)) {
        pen.line([this.view.spotOf(this.chosen), this.view.spotOf(word)], COLOURS.link, LINE_WIDTH);
      }
    }
    this.drawLabels(pen, stressedLabels);
    for (const spot of this.stressedSpots) this.drawStressedMark(pen, spot);
  }

  drawPlainMarks(pen) {
    const faded = [];
    const byGroup = new Map([[NONE, []]]);
    for (const spot of this.spots) {
      const group = this.atlas.groupOf(spot.word);
      if (!byGroup.has(group)) byGroup.set(group, []);
      const batch = this.isFaded(spot.word) ? faded : byGroup.get(group);
      batch.push(spot);
    }
    const radius = this.radiusAmong(this.spots.length);
    const groupedCount = this.spots.length - faded.length - byGroup.get(NONE).length;
    drawMarks(pen, faded, this.atlas.styles.at(NONE), radius, OPACITY.faded);
    for (const [group, spots] of byGroup) {
      const style = this.atlas.styles.at(group);
      if (group === NONE) drawMarks(pen, spots, style, radius, OPACITY.ungrouped);
      else drawMarks(pen, spots, style, GROUP_RADIUS_FACTOR * this.radiusAmong(groupedCount));
    }
  }

  /** A word that is off the map has a hollow mark. */
  drawStressedMark(pen, spot) {
    const style = this.atlas.styleOf(spot.word);
    const isGrouped = this.atlas.groupOf(spot.word) !== NONE;
    const colour = isGrouped ? style.colour : this.textColourOf(spot.word);
    drawMarks(pen, [spot], {...style, colour}, STRESSED_RADIUS);
    if (!this.atlas.isOnMap(spot.word)) pen.marks([spot], style.corners, STRESSED_RADIUS - RING_WIDTH, COLOURS.paper);
  }

  drawArrow(pen, start, end) {
    const backwards = Math.atan2(start.y - end.y, start.x - end.x);
    const behind = ({x, y}, length, angle) => ({x: x + length * Math.cos(angle), y: y + length * Math.sin(angle)});
    const tip = behind(end, STRESSED_RADIUS, backwards);
    const barbs = [-ARROW_HEAD_ANGLE, ARROW_HEAD_ANGLE].map(turn => behind(tip, ARROW_HEAD, backwards + turn));
    pen.line([start, tip], COLOURS.arrow, LINE_WIDTH);
    pen.line([barbs[0], tip, barbs[1]], COLOURS.arrow, LINE_WIDTH);
  }

  textColourOf(word) {
    if (word === this.chosen) return COLOURS.chosen;
    const isGrouped = this.atlas.groupOf(word) !== NONE;
    if (isGrouped || !this.isStressed.size) return this.atlas.styleOf(word).textColour;
    return this.isStressed.has(word) ? COLOURS.text : COLOURS.background;
  }

  drawLabels(pen, labels) {
    for (const {spot, box} of labels) {
      if (box.isFar) pen.line([spot, box.edge], COLOURS.leader, LEADER_WIDTH);
    }
    for (const {spot, text, font, box} of labels) {
      const width = box.width - LABEL_PADDING;
      pen.rectangle(box.x - width / 2, box.y - font.size / 2, width, font.size, COLOURS.paper, OPACITY.labelBacking);
      pen.text(text, box.x, box.y, font, this.textColourOf(spot.word), "middle");
    }
  }

  /** The word whose label is at a place, or else whose mark is nearest to it and within reach, or NONE. */
  wordAt(place, reach) {
    const stressedMark = this.nearestWord(this.stressedSpots, place, STRESSED_RADIUS);
    if (stressedMark !== NONE) return stressedMark;
    const label = this.labels.find(({box}) => isInBox(place, box));
    return label ? label.spot.word : this.nearestWord([...this.stressedSpots, ...this.spots], place, reach);
  }

  nearestWord(spots, place, reach) {
    let nearest = NONE;
    let leastDistance = reach;
    for (const spot of spots) {
      if (distance(spot, place) < leastDistance) {
        nearest = spot.word;
        leastDistance = distance(spot, place);
      }
    }
    return nearest;
  }
}
