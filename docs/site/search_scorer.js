// The weights of Sphinx's search. Most queries match many pages equally, and Sphinx would list those by name.
var Scorer = {
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,

  // Among equal matches, put the guides first, then the reference, and last the pages about w2v itself.
  score: ([page, _title, _anchor, _description, score]) => {
    if (["architecture", "benchmarks", "contributing"].includes(page)) return score - 2;
    if (page.startsWith("reference/python-")) return score;
    if (page.startsWith("reference/")) return score + 1;
    return score + 2;
  },
};
