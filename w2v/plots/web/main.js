// The visitor's place (the chosen word, the search, the stressed group and the view), and what changes it.

const MOST_MATCHES_STRESSED = 12;
const INPUT_METHOD_KEY_CODE = 229; // how Safari marks a key that is only choosing among Chinese characters, say

class Explorer {
  constructor(atlas) {
    this.atlas = atlas;
    this.canvas = byId("map");
    this.box = byId("search");
    this.view = new View(atlas);
    this.search = new Search(atlas);
    this.panel = new Panel(atlas, this);
    this.address = new Address(() => this.place());
    this.chosen = NONE;
    this.group = NONE;
    this.setQuery("");
    this.isTyping = false; // a search and the word that it leads to are one step for Back
    this.isDrawingDue = false;
    this.measure();
    this.listen();
    this.restore();
  }

  listen() {
    watchPointers(this.canvas, this.view, this);
    addEventListener("keydown", event => this.pressed(event));
    addEventListener("popstate", () => this.restore());
    new ResizeObserver(() => {
      this.measure();
      this.draw();
    }).observe(this.canvas);
    this.box.addEventListener("input", () => this.typed());
    this.box.form.addEventListener("submit", event => {
      event.preventDefault();
      this.submitted();
    });
    const actions = {
      "zoom-in": () => this.zoomed(ZOOM_STEP),
      "zoom-out": () => this.zoomed(1 / ZOOM_STEP),
      "show-all": () => this.showAll(),
      "save-png": () => savePng(this.newScene()),
      "save-svg": () => saveSvg(this.newScene()),
    };
    for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
  }

  // The address

  place() {
    const {x, y, zoom, showsAll} = this.view;
    const wouldTravel = this.chosen !== NONE || this.group !== NONE; // an address without a view goes to these
    return {
      word: this.atlas.labels[this.chosen] ?? null,
      search: this.query || null,
      group: this.atlas.groupNames[this.group] ?? null,
      view: showsAll && !wouldTravel ? null : {x, y, zoom},
    };
  }

  restore() {
    const {word, search, group, view} = this.address.read();
    this.chosen = this.atlas.labels.indexOf(word);
    this.group = this.atlas.groupNames.indexOf(group);
    const isWordUnknown = word !== null && this.chosen === NONE;
    this.box.value = (isWordUnknown ? word : search) ?? "";
    this.setQuery(this.box.value);
    this.isTyping = false;
    if (view) this.view.moveTo(view);
    else this.travel();
    this.update();
  }

  /** Bring the chosen word or else the stressed group into view, or else the whole map. */
  travel() {
    if (this.chosen !== NONE) this.view.show(this.atlas.surroundingsOf(this.chosen));
    else if (this.group !== NONE) this.view.show(this.atlas.membersOf(this.group));
    else this.view.showAll();
  }

  /** Make a change that Back undoes. */
  step(change) {
    this.address.step(change);
    this.isTyping = false;
    this.update();
  }

  // Showing the place

  measure() {
    this.view.width = Math.max(this.canvas.clientWidth, 1);
    this.view.height = Math.max(this.canvas.clientHeight, 1);
  }

  update() {
    const {matches, suggestions} = this.results;
    if (this.chosen !== NONE) {
      const isNearSpelling = !matches.length && suggestions[0] === this.chosen;
      this.panel.showWord(this.chosen, isNearSpelling ? this.query : "");
    } else if (this.query.trim()) {
      this.panel.showResults(this.query, this.results);
    } else {
      this.panel.showNothing();
    }
    this.panel.markGroup(this.group);
    this.draw();
  }

  newScene() {
    const {chosen, group, results} = this;
    const found = [...results.matches, ...results.suggestions].slice(0, MOST_MATCHES_STRESSED);
    const stressed = chosen === NONE ? found : this.atlas.surroundingsOf(chosen);
    return new Scene(this.atlas, this.view, {chosen, group, stressed});
  }

  draw() {
    this.scene = this.newScene();
    this.scene.draw(new CanvasPen(this.canvas, this.view.width, this.view.height, devicePixelRatio));
  }

  // What the visitor does

  moved() {
    this.address.amendSoon();
    if (this.isDrawingDue) return;
    this.isDrawingDue = true;
    requestAnimationFrame(() => {
      this.isDrawingDue = false;
      this.draw();
    });
  }

  zoomed(factor) {
    this.view.zoomBy(factor);
    this.moved();
  }

  showAll() {
    this.step(() => this.view.showAll());
  }

  hovered(place, reach) {
    const word = this.scene.wordAt(place, reach);
    this.canvas.classList.toggle("over-point", word !== NONE);
    this.canvas.title = this.atlas.labels[word] ?? "";
  }

  /** A click on the map leaves the view as it is. One that hits nothing lets go of the chosen word. */
  clicked(place, reach) {
    this.chooseInPlace(this.scene.wordAt(place, reach));
  }

  chooseInPlace(word) {
    this.step(() => {
      this.chosen = word;
      this.clearSearch();
    });
  }

  followed(word) {
    const change = () => {
      this.chosen = word;
      this.travel();
    };
    if (this.isTyping) {
      change();
      this.isTyping = false;
      this.address.amend();
      this.update();
    } else {
      this.step(change);
    }
    this.panel.focusFirstRow(); // the row that had the focus is gone, and a phone puts its keyboard away
  }

  toggledGroup(group) {
    this.step(() => {
      this.group = group === this.group ? NONE : group;
      this.chosen = NONE;
      this.clearSearch();
      this.travel();
    });
  }

  setQuery(query) {
    this.query = query;
    this.results = this.search.find(query);
  }

  clearSearch() {
    this.box.value = "";
    this.setQuery("");
  }

  typed() {
    const change = () => {
      this.chosen = NONE;
      this.setQuery(this.box.value);
    };
    if (this.isTyping) {
      change();
      this.address.amendSoon();
    } else {
      this.address.step(change);
    }
    this.isTyping = true;
    this.update();
  }

  /** Enter in the search box goes to the best result. With no query it returns to the chosen word or the map. */
  submitted() {
    const best = this.results.matches[0] ?? this.results.suggestions[0];
    if (best !== undefined) {
      this.followed(best);
    } else if (this.query.trim()) {
      this.box.select(); // ready for another try
    } else if (this.chosen !== NONE) {
      this.followed(this.chosen);
    } else {
      this.showAll();
      this.canvas.focus();
    }
  }

  chooseMiddle() {
    const scene = this.newScene();
    const middle = {x: this.view.width / 2, y: this.view.height / 2};
    this.chooseInPlace(scene.nearestWord([...scene.stressedSpots, ...scene.spots], middle, Infinity));
  }

  letGo() {
    this.step(() => {
      this.chosen = NONE;
      this.group = NONE;
      this.clearSearch();
    });
    this.canvas.focus();
  }

  pressed(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return; // Alt with an arrow is Back
    if (event.isComposing || event.keyCode === INPUT_METHOD_KEY_CODE) return;
    const isHandled = event.target === this.box ? this.pressedInBox(event.key) : this.pressedElsewhere(event);
    if (isHandled) event.preventDefault();
  }

  pressedInBox(key) {
    if (key === "Enter") this.submitted(); // a page inside a notebook may not submit its form
    else if (key === "Escape") this.letGo();
    else if (key === "ArrowDown" && this.query) this.panel.focusFirstRow();
    else if (!this.query && key in PAN_KEYS) this.pressedElsewhere({key});
    else return false;
    return true;
  }

  pressedElsewhere({key, target}) {
    const isOnMap = target === this.canvas || target === document.body;
    const isListingResults = this.chosen === NONE && byId("list").contains(target ?? null);
    if (isListingResults && (key === "ArrowDown" || key === "ArrowUp")) {
      this.panel.focusNextRow(key === "ArrowDown");
    } else if (moveByKey(this.view, key)) {
      this.moved();
    } else if (key === "Home") {
      this.showAll();
    } else if (key === "Escape") {
      this.letGo();
    } else if (key === "Enter" && isOnMap) {
      this.chooseMiddle();
    } else if (/^[/\p{L}\p{N}]$/u.test(key)) {
      this.box.focus();
      this.box.select();
      return key === "/"; // a letter goes on into the box
    } else {
      return false;
    }
    return true;
  }
}

const explorer = new Explorer(new Atlas(JSON.parse(byId("data").textContent)));
