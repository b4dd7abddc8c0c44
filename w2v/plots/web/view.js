// Which part of the map is on the screen. The map's longer side is 1 long, and its y runs upwards.

const LEAST_ZOOM = 0.3;
const MOST_ZOOM = 5000;
const FARTHEST_CENTRE = 0.75;
const SHARE_FILLED_BY_ALL = 0.88;
const SHARE_FILLED_BY_SOME = 0.66;
const WORDS_AROUND_CHOSEN = 10; // travelling to a word zooms in no further than to about so many

function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

function distance(a, b) {
  return Math.hypot(a.x - b.x, a.y - b.y);
}

class View {
  constructor(atlas) {
    this.atlas = atlas;
    this.mapBounds = this.boundsOf(atlas.groups.keys());
    this.width = 1;
    this.height = 1;
    this.showAll();
  }

  /** Pixels for each unit of the map. At a zoom of 1 the whole map fits, on any screen. */
  get scale() {
    return SHARE_FILLED_BY_ALL * this.scaleToFit(this.mapBounds) * this.zoom;
  }

  get showsAll() {
    return this.x === 0 && this.y === 0 && this.zoom === 1;
  }

  boundsOf(words) {
    let [left, right, bottom, top] = [Infinity, -Infinity, Infinity, -Infinity];
    for (const word of words) {
      left = Math.min(left, this.atlas.xs[word]);
      right = Math.max(right, this.atlas.xs[word]);
      bottom = Math.min(bottom, this.atlas.ys[word]);
      top = Math.max(top, this.atlas.ys[word]);
    }
    return {x: (left + right) / 2, y: (bottom + top) / 2, width: right - left, height: top - bottom};
  }

  scaleToFit({width, height}) {
    const leastSide = 1 / MOST_ZOOM;
    return Math.min(this.width / Math.max(width, leastSide), this.height / Math.max(height, leastSide));
  }

  /** Where a word is on the screen. */
  spotOf(word, scale = this.scale) {
    return {
      word,
      x: this.width / 2 + (this.atlas.xs[word] - this.x) * scale,
      y: this.height / 2 - (this.atlas.ys[word] - this.y) * scale,
    };
  }

  contains({x, y}) {
    return x >= 0 && x <= this.width && y >= 0 && y <= this.height;
  }

  moveTo({x, y, zoom}) {
    this.x = clamp(x, -FARTHEST_CENTRE, FARTHEST_CENTRE);
    this.y = clamp(y, -FARTHEST_CENTRE, FARTHEST_CENTRE);
    this.zoom = clamp(zoom, LEAST_ZOOM, MOST_ZOOM);
  }

  showAll() {
    this.moveTo({x: 0, y: 0, zoom: 1});
  }

  /** Bring all these words into view. */
  show(words) {
    const bounds = this.boundsOf(words);
    const scaleOfAll = this.scale / this.zoom;
    const zoomToFit = SHARE_FILLED_BY_SOME * this.scaleToFit(bounds) / scaleOfAll;
    const zoom = Math.min(zoomToFit, Math.sqrt(this.atlas.mappedCount / WORDS_AROUND_CHOSEN));
    if (zoom <= 1) this.showAll();
    else this.moveTo({x: bounds.x, y: bounds.y, zoom});
  }

  /** Move the map by so many pixels to the right and down. */
  pan(right, down) {
    this.moveTo({x: this.x - right / this.scale, y: this.y + down / this.scale, zoom: this.zoom});
  }

  /** Zoom so that what is at one place on the screen, by default the middle, stays there. */
  zoomBy(factor, place = {x: this.width / 2, y: this.height / 2}) {
    const before = this.zoom;
    this.zoom = clamp(before * factor, LEAST_ZOOM, MOST_ZOOM);
    const growth = this.zoom / before - 1;
    this.pan((this.width / 2 - place.x) * growth, (this.height / 2 - place.y) * growth);
  }
}
