// Two pens with the same methods, so that the screen, a PNG and an SVG all show the same picture.

const FONT_FAMILY = "Arial, Helvetica, sans-serif"; // every system has one of the same widths, which an SVG relies on
const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const BASELINE_BELOW_MIDDLE = 0.35; // of the font's size
const SMALLEST_SHAPED_RADIUS = 1.5; // in the device's pixels; a smaller mark is drawn as a square, which is quicker
const MOST_CORNERS_OF_POLYGON = 12; // an outline of more stands for a circle

const measurer = document.createElement("canvas").getContext("2d");

function cssFont({size, isBold}) {
  return `${isBold ? "bold " : ""}${size}px ${FONT_FAMILY}`;
}

function textWidth(text, font) {
  measurer.font = cssFont(font);
  return measurer.measureText(text).width;
}

function cornersAround({x, y}, corners, radius) {
  return corners.map(([across, up]) => ({x: x + across * radius, y: y - up * radius}));
}

class CanvasPen {
  /** Clear the canvas, and give it `density` pixels for each unit of the picture. */
  constructor(canvas, width, height, density) {
    canvas.width = Math.round(width * density);
    canvas.height = Math.round(height * density);
    this.density = density;
    this.context = canvas.getContext("2d");
    this.context.scale(density, density);
  }

  /** Call `draw`, moved down by `top` and cut off at the frame's edges. */
  inFrame(top, width, height, draw) {
    this.context.save();
    this.context.translate(0, top);
    this.context.beginPath();
    this.context.rect(0, 0, width, height);
    this.context.clip();
    draw();
    this.context.restore();
  }

  trace(points) {
    this.context.beginPath();
    for (const {x, y} of points) this.context.lineTo(x, y);
  }

  rectangle(left, top, width, height, colour, opacity = 1) {
    Object.assign(this.context, {fillStyle: colour, globalAlpha: opacity});
    this.context.fillRect(left, top, width, height);
  }

  line(points, colour, width) {
    Object.assign(this.context, {strokeStyle: colour, lineWidth: width, globalAlpha: 1});
    this.trace(points);
    this.context.stroke();
  }

  marks(spots, corners, radius, colour, opacity = 1) {
    Object.assign(this.context, {fillStyle: colour, globalAlpha: opacity});
    const isRound = corners.length > MOST_CORNERS_OF_POLYGON;
    for (const spot of spots) {
      if (radius * this.density < SMALLEST_SHAPED_RADIUS) {
        this.context.fillRect(spot.x - radius, spot.y - radius, 2 * radius, 2 * radius);
        continue;
      }
      this.trace(isRound ? [] : cornersAround(spot, corners, radius));
      if (isRound) this.context.arc(spot.x, spot.y, radius, 0, 2 * Math.PI);
      this.context.fill();
    }
  }

  /** Write a line of text around the height `y`. The alignment is "start" or "middle". */
  text(text, x, y, font, colour, alignment) {
    const textAlign = alignment === "middle" ? "center" : "left";
    Object.assign(this.context, {font: cssFont(font), fillStyle: colour, globalAlpha: 1, textAlign});
    this.context.fillText(text, x, y + BASELINE_BELOW_MIDDLE * font.size);
  }
}

class SvgPen {
  constructor(width, height) {
    this.svg = document.createElementNS(SVG_NAMESPACE, "svg");
    SvgPen.set(this.svg, {width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT_FAMILY});
    this.frame = this.svg;
  }

  static rounded(value) {
    return typeof value === "number" ? Number(value.toFixed(2)) : value;
  }

  static set(element, attributes) {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, SvgPen.rounded(value));
  }

  static pointList(points) {
    return points.map(({x, y}) => `${SvgPen.rounded(x)},${SvgPen.rounded(y)}`).join(" ");
  }

  add(name, attributes, parent = this.frame) {
    const element = document.createElementNS(SVG_NAMESPACE, name);
    SvgPen.set(element, attributes);
    return parent.appendChild(element);
  }

  inFrame(top, width, height, draw) {
    this.add("rect", {width, height}, this.add("clipPath", {id: "frame"}));
    this.frame = this.add("g", {transform: `translate(0 ${SvgPen.rounded(top)})`, "clip-path": "url(#frame)"});
    draw();
    this.frame = this.svg;
  }

  rectangle(left, top, width, height, colour, opacity = 1) {
    this.add("rect", {x: left, y: top, width, height, fill: colour, "fill-opacity": opacity});
  }

  line(points, colour, width) {
    this.add("polyline", {points: SvgPen.pointList(points), fill: "none", stroke: colour, "stroke-width": width});
  }

  marks(spots, corners, radius, colour, opacity = 1) {
    const isRound = corners.length > MOST_CORNERS_OF_POLYGON;
    const group = this.add("g", {fill: colour, "fill-opacity": opacity});
    for (const spot of spots) {
      if (isRound) this.add("circle", {cx: spot.x, cy: spot.y, r: radius}, group);
      else this.add("polygon", {points: SvgPen.pointList(cornersAround(spot, corners, radius))}, group);
    }
  }

  text(text, x, y, font, colour, alignment) {
    const baseline = y + BASELINE_BELOW_MIDDLE * font.size;
    const element = this.add("text", {x, y: baseline, fill: colour, "font-size": font.size, "text-anchor": alignment});
    if (font.isBold) element.setAttribute("font-weight", "bold");
    element.textContent = text;
  }
}

/** Draw the mark of a style, or its numeral, at each spot. */
function drawMarks(pen, spots, style, radius, opacity = 1) {
  if (!style.numeral) {
    pen.marks(spots, style.corners, radius, style.colour, opacity);
    return;
  }
  for (const {x, y} of spots) pen.text(style.numeral, x, y, {size: 10, isBold: true}, style.colour, "middle");
}
