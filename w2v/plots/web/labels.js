// Finding a place for each label, so that no two overlap. Lengths are in pixels.

const LABEL_HEIGHT = 15;
const CELL = 3;
const NEAR_GAP = 7;
const FAR_GAPS = [20, 34, 50, 70, 95, 125];
const SIDES = [[1, 0], [-1, 0], [0, -1], [0, 1], [1, -1], [-1, -1], [1, 1], [-1, 1]];

class LabelPlacer {
  constructor(width, height) {
    this.width = width;
    this.height = height;
    this.columnCount = Math.ceil(width / CELL) + 1;
    this.isTaken = new Uint8Array(this.columnCount * (Math.ceil(height / CELL) + 1));
  }

  /** The first and the last cell, plus 1, of each row that a box covers. */
  *rowsUnder({x, y, width, height}) {
    const firstColumn = Math.max(Math.floor((x - width / 2) / CELL), 0);
    const endColumn = Math.min(Math.ceil((x + width / 2) / CELL), this.columnCount);
    for (let row = Math.max(Math.floor((y - height / 2) / CELL), 0); row < (y + height / 2) / CELL; row++) {
      yield [row * this.columnCount + firstColumn, row * this.columnCount + endColumn];
    }
  }

  /** Reserve a box, which is given by its middle and its size. */
  take(box) {
    for (const [start, end] of this.rowsUnder(box)) this.isTaken.fill(1, start, end);
  }

  isFree(box) {
    const fitsAcross = Math.abs(box.x - this.width / 2) <= (this.width - box.width) / 2;
    const fitsDown = Math.abs(box.y - this.height / 2) <= (this.height - box.height) / 2;
    if (!fitsAcross || !fitsDown) return false;
    for (const [start, end] of this.rowsUnder(box)) {
      for (let cell = start; cell < end; cell++) {
        if (this.isTaken[cell]) return false;
      }
    }
    return true;
  }

  covers({x, y}) {
    return this.isTaken[Math.floor(y / CELL) * this.columnCount + Math.floor(x / CELL)] === 1;
  }

  /** Take the first free box at one of these gaps from a spot, or return null. `edge` is where it faces the spot. */
  place(spot, width, gaps, sides = SIDES) {
    for (const gap of gaps) {
      for (const [across, down] of sides) {
        const edge = {x: spot.x + across * gap, y: spot.y + down * gap};
        const box = {x: edge.x + across * width / 2, y: edge.y + down * LABEL_HEIGHT / 2, width, height: LABEL_HEIGHT};
        if (this.isFree(box)) {
          this.take(box);
          return {...box, edge, isFar: gap > NEAR_GAP};
        }
      }
    }
    return null;
  }
}
