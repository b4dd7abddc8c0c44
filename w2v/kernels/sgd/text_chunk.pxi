# Training one chunk of text, with whichever model.


cdef void claim_chunk(State* s) noexcept nogil:
    cdef int32_t word
    cdef int64_t position, i
    for position in range(s.chunk.size):
        word = s.chunk.words[position]
        if claim(&s.inputs[WORDS], word):  # otherwise its n-grams, which are used at least as much, have replicas too
            for i in range(s.ngram_offsets[word], s.ngram_offsets[word + 1]):
                claim(&s.inputs[NGRAMS], s.ngram_rows[i])
        if s.negatives.per_target:
            for i in range(s.negatives.spread):
                claim(&s.negatives.table, word * s.negatives.spread + i)
        if s.hierarchical:
            claim_path(&s.tree, word)
    if s.position_rows:
        for i in range(2 * s.window + 1):
            claim(&s.positions, i)


cdef inline void find_rows(Table table, const int32_t* words, int count, int spread, vec** rows) noexcept nogil:
    cdef int position
    for position in range(count):
        prefetch(&table.places[words[position + SLACK]])
        rows[position] = row_of(&table, words[position] * spread)


cdef void train_chunk(State* s) noexcept nogil:
    cdef int position
    if not s.pooled:
        find_rows(s.inputs[WORDS], s.chunk.words, s.chunk.size + SLACK, 1, s.input_rows[0])
    if s.negatives.per_target:
        find_rows(s.negatives.table, s.chunk.words, s.chunk.size + SLACK, s.negatives.spread, s.output_rows)
    if s.position_rows:
        for position in range(2 * s.window + 1):
            s.position_rows[position - s.window] = row_of(&s.positions, position)
    if s.architecture == CBOW:
        cbow(s)
    else:
        skipgram(s)
    if s.position_rows and s.tile.rate:
        level_positions(s)
