// Keeping the visitor's place in the address, as in map.html#word=spain&view=0.12,-0.3,4.5. Browsers send nothing
// after the # to a server.

const SETTLING_MILLISECONDS = 150; // browsers refuse to change the address at every step of a drag
const CENTRE_DECIMALS = 6;
const ZOOM_DECIMALS = 3;

class Address {
  /** `currentPlace` returns {word, search, group, view}: three texts, any of them null, and {x, y, zoom} or null. */
  constructor(currentPlace) {
    this.currentPlace = currentPlace;
    this.timer = null;
  }

  /** The place that the address names. Whatever makes no sense in it is null. */
  read() {
    this.cancel();
    const fields = new URLSearchParams(location.hash.slice(1));
    const [x, y, zoom] = (fields.get("view") ?? "").split(",").map(Number.parseFloat);
    const view = [x, y, zoom].every(Number.isFinite) ? {x, y, zoom} : null;
    return {word: fields.get("word"), search: fields.get("search"), group: fields.get("group"), view};
  }

  fragment() {
    const {view, ...texts} = this.currentPlace();
    const fields = new URLSearchParams(Object.entries(texts).filter(([, text]) => text !== null));
    const parts = [fields.toString()];
    if (view) {
      const centre = [view.x, view.y].map(coordinate => coordinate.toFixed(CENTRE_DECIMALS));
      const numbers = [...centre, view.zoom.toFixed(ZOOM_DECIMALS)];
      parts.push(`view=${numbers.map(Number).join(",")}`);
    }
    return `#${parts.filter(Boolean).join("&")}`;
  }

  /** Make a change as a step of its own, which Back undoes. */
  step(change) {
    if (this.timer !== null) this.amend();
    const before = this.fragment();
    change();
    if (this.fragment() !== before) this.write(history.pushState);
  }

  /** Bring the present step up to date. */
  amend() {
    this.cancel();
    this.write(history.replaceState);
  }

  /** Do that once the changes have stopped. */
  amendSoon() {
    this.cancel();
    this.timer = setTimeout(() => this.amend(), SETTLING_MILLISECONDS);
  }

  cancel() {
    clearTimeout(this.timer);
    this.timer = null;
  }

  write(method) {
    try {
      method.call(history, null, "", this.fragment());
    } catch (error) {
      if (error.name !== "SecurityError") throw error; // a page inside a notebook has no address of its own
    }
  }
}
