# What one worker holds. Its tables point into the shared weights.

cdef enum:
    WORDS = 0
    NGRAMS = 1
    TABLES = 6

cdef enum Architecture:
    CBOW
    SKIPGRAM
    STRUCTURED
    LABELLED

# Example i is the mean of the input rows in [row_bounds[i], row_bounds[i + 1]), and predicts its labels.
cdef struct Examples:
    const int32_t* rows
    const int64_t* row_bounds
    const int32_t* labels
    const int64_t* label_bounds
    int64_t size, stride
    bint every_output       # softmax and one-vs-all score all the labels
    int listed              # the inputs for which the tile lists them now

cdef enum DocumentModel:
    NO_DOCUMENTS
    DBOW
    POOLED
    CONCATENATED

# `count` positions of a chunk, from `at`, within one of its pieces.
cdef struct Run:
    int at, count, piece

# Sentence i is the tokens in [bounds[i], bounds[i + 1]), and has the tags in [tag_bounds[i], tag_bounds[i + 1]).
cdef struct Documents:
    Table table
    DocumentModel model
    bint with_words         # PV-DBOW trains skip-gram too
    int32_t padding         # the word that fills a concatenated window past the ends of its sentence
    float turnover          # of the negatives, as planned; a chunk with few tags needs more
    const int64_t* bounds
    const int64_t* tag_bounds
    const int32_t* tags
    int64_t n_sentences
    int64_t first_sentence  # of the chunk
    Run* runs
    vec** sources           # the rows that a tile's inputs were pooled from

cdef struct State:
    Architecture architecture
    Tile tile
    Tile windows            # CBOW's windows, as a tile over the rows in them
    quad window_scales      # what the sum of each is multiplied by
    Corpus corpus
    Chunk chunk
    Examples examples
    Negatives negatives
    Tree tree
    Table inputs[2]
    Table positions         # a row of factors for each offset in CBOW's window
    float position_rate
    bint mean, shrink_windows, hierarchical
    int64_t window, stride, phase
    int targets_per_step
    volatile int64_t* stop
    double pairs            # (input, word) predictions made

    vec** output_rows       # for each position
    vec** position_rows     # NULL, or the rows of `positions` from the window's centre
    quad* band
    vec* hidden             # ROWS pooled rows
    vec* spare_row          # zeros, for the unused places of a tile
    float* ones

    # A position's input is its word's row or, with n-grams or locks, a pooled row that is open while in a window.
    # CBOW reads a chunk at ROWS places at once, and each of these lanes has its own ring of open bags.
    bint pooled
    vec** input_rows[ROWS]
    float* shares           # for each position, the number of rows behind its input
    Bag* bags[ROWS]
    int ring_mask           # a ring's size, less one
    const int64_t* ngram_offsets
    const int32_t* ngram_rows
    const int32_t* ngram_places     # NULL if places change while training
    int n_cached                    # the first words keep their pooled row for several uses
    vec* cached_rows                # for each: that row, and a copy of it as composed
    const uint8_t* patience         # for each: the uses between scatterings
    uint8_t* uses_left              # for each: 0 if it has no such row now, or else 1 + the uses before it is renewed
    Bag* cached_bag                 # scratch

    Documents documents


cdef inline void predict(State* s, Targets targets) noexcept nogil:
    if s.hierarchical:
        follow_paths(&s.tile, &s.tree, targets, s.spare_row)
    if s.negatives.per_target:
        sample_negatives(&s.tile, &s.negatives, targets)
