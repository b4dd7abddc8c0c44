// Saving the view as a picture for a paper, with its title, legend and caption. Lengths are in the screen's pixels.

const PICTURE_MARGIN = 14;
const TITLE_FONT = {size: 18, isBold: true};
const CAPTION_FONT = {size: 12, isBold: false};
const LINE_SPACING = 1.4;
const LEGEND_GAP = 18;
const PNG_PIXELS_WIDE = 3000;
const MOST_PNG_PIXELS = 16e6; // phones cannot make a larger canvas
const DOWNLOAD_MILLISECONDS = 60000;

/** Fill rows of a width with items, in order. */
function inRows(items, widthOf, width) {
  const rows = [];
  let used = Infinity;
  for (const item of items) {
    if (used + widthOf(item) > width) {
      rows.push([]);
      used = 0;
    }
    rows.at(-1).push(item);
    used += widthOf(item);
  }
  return rows;
}

/** Break a text into lines at its spaces, or anywhere in a stretch that is too long for a line. */
function wrapped(text, font, width) {
  const widthOf = piece => textWidth(piece, font);
  const pieces = (text.match(/\S+\s*/g) ?? []).flatMap(piece => (widthOf(piece) > width ? [...piece] : [piece]));
  return inRows(pieces, widthOf, width).map(row => row.join("").trimEnd());
}

class Picture {
  constructor(scene) {
    this.scene = scene;
    this.atlas = scene.atlas;
    this.width = scene.view.width;
    const room = this.width - 2 * PICTURE_MARGIN;
    this.titleLines = wrapped(this.atlas.title, TITLE_FONT, room);
    this.legendRows = inRows(this.groupsInView(), group => this.legendEntryWidth(group), room);
    this.captionLines = this.atlas.hasCaption ? wrapped(this.caption(), CAPTION_FONT, room) : [];
    this.mapTop = this.heightOf(this.titleLines.length, TITLE_FONT);
    this.legendTop = this.mapTop + scene.view.height;
    this.captionTop = this.legendTop + this.heightOf(this.legendRows.length, CAPTION_FONT);
    this.height = Math.ceil(this.captionTop + this.heightOf(this.captionLines.length, CAPTION_FONT));
  }

  heightOf(lineCount, font) {
    return lineCount ? lineCount * LINE_SPACING * font.size + PICTURE_MARGIN : 0;
  }

  groupsInView() {
    const {spots, stressedSpots} = this.scene;
    const shown = [...spots.filter(spot => !this.scene.isFaded(spot.word)), ...stressedSpots];
    const groups = new Set(shown.map(spot => this.atlas.groupOf(spot.word)));
    return [...this.atlas.groupNames.keys()].filter(group => groups.has(group));
  }

  legendEntryWidth(group) {
    return LEGEND_MARK.side + textWidth(shortened(this.atlas.groupNames[group]), CAPTION_FONT) + LEGEND_GAP;
  }

  caption() {
    const {atlas, scene} = this;
    const sentences = [atlas.description];
    const shownCount = scene.spots.length + scene.stressedSpots.filter(spot => atlas.isOnMap(spot.word)).length;
    if (shownCount < atlas.mappedCount) sentences.push(`This part of the map has ${withCommas(shownCount)} of them.`);
    if (scene.chosen !== NONE) {
      const count = atlas.neighboursOf(scene.chosen).length;
      const isOfModel = atlas.hasNeighboursOfModel(scene.chosen);
      const among = isOfModel ? "in the model" : `among ${withCommas(atlas.labels.length)} ${atlas.noun}`;
      sentences.push(`Lines join “${shortened(atlas.labels[scene.chosen])}” to its ${count} nearest ${among}.`);
    }
    if (scene.stressedSpots.some(spot => !atlas.isOnMap(spot.word))) {
      sentences.push(`Rings are other ${atlas.noun}, each drawn beside its nearest on the map.`);
    }
    return sentences.join(" ");
  }

  draw(pen) {
    pen.rectangle(0, 0, this.width, this.height, COLOURS.paper);
    pen.inFrame(this.mapTop, this.width, this.scene.view.height, () => this.scene.draw(pen));
    const middleOf = (top, line, font) => top + PICTURE_MARGIN / 2 + (line + 0.5) * LINE_SPACING * font.size;
    this.titleLines.forEach((text, line) => {
      pen.text(text, this.width / 2, middleOf(0, line, TITLE_FONT), TITLE_FONT, COLOURS.text, "middle");
    });
    this.legendRows.forEach((groups, line) => {
      this.drawLegendRow(pen, groups, middleOf(this.legendTop, line, CAPTION_FONT));
    });
    this.captionLines.forEach((text, line) => {
      const y = middleOf(this.captionTop, line, CAPTION_FONT);
      pen.text(text, PICTURE_MARGIN, y, CAPTION_FONT, COLOURS.caption, "start");
    });
  }

  drawLegendRow(pen, groups, y) {
    let x = PICTURE_MARGIN;
    for (const group of groups) {
      const name = shortened(this.atlas.groupNames[group]);
      drawMarks(pen, [{x: x + LEGEND_MARK.radius, y}], this.atlas.styles[group], LEGEND_MARK.radius);
      pen.text(name, x + LEGEND_MARK.side, y, CAPTION_FONT, COLOURS.text, "start");
      x += this.legendEntryWidth(group);
    }
  }
}

function download(blob, name) {
  const link = Object.assign(document.createElement("a"), {href: URL.createObjectURL(blob), download: name});
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_MILLISECONDS);
}

function savePng(scene) {
  const picture = new Picture(scene);
  const canvas = document.createElement("canvas");
  const mostDensity = Math.sqrt(MOST_PNG_PIXELS / (picture.width * picture.height));
  const density = Math.min(PNG_PIXELS_WIDE / picture.width, mostDensity);
  picture.draw(new CanvasPen(canvas, picture.width, picture.height, density));
  canvas.toBlob(blob => download(blob, "map.png"));
}

function saveSvg(scene) {
  const picture = new Picture(scene);
  const pen = new SvgPen(picture.width, picture.height);
  picture.draw(pen);
  download(new Blob([new XMLSerializer().serializeToString(pen.svg)], {type: "image/svg+xml"}), "map.svg");
}
