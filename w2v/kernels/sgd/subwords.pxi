# A word with n-grams, or with a lock, is trained through a pooled row that stands in for its own rows.
#
# Pooling and scattering some twenty rows costs more than the step. So a frequent word may keep its pooled row for a few
# uses, and only then scatter its change and take in what other words have done to its n-grams.


cdef inline vec* ngram_row(const State* s, int64_t i) noexcept nogil:
    cdef const Table* table = &s.inputs[NGRAMS]
    return row_at(table, s.ngram_places[i] if s.ngram_places else table.places[s.ngram_rows[i]])


cdef inline vec* cached_row(const State* s, int32_t word) noexcept nogil:
    return s.cached_rows + 2 * <Py_ssize_t>word * s.tile.width


cdef inline void want_input(State* s, const int32_t* words) noexcept nogil:
    """The rows of words[0], and for later calls the list of words[AHEAD] and the bounds of one after it."""
    cdef int32_t word = words[0]
    cdef bint is_cached = word < s.n_cached
    cdef int64_t i
    if is_cached:
        want(&s.tile, cached_row(s, word))
    if not is_cached or s.uses_left[word] <= 1:
        if is_cached:
            want(&s.tile, cached_row(s, word) + s.tile.width)
        want(&s.tile, row_of(&s.inputs[WORDS], word))
        for i in range(s.ngram_offsets[word], s.ngram_offsets[word + 1]):
            want(&s.tile, ngram_row(s, i))
    word = words[AHEAD]
    for i in range(3):
        prefetch((s.ngram_places if s.ngram_places else s.ngram_rows) + s.ngram_offsets[word] + 16 * i)
    prefetch(&s.inputs[WORDS].places[word])
    prefetch(&s.ngram_offsets[words[2 * AHEAD]])


cdef inline void list_word(const State* s, Bag* bag, int32_t word) noexcept nogil:
    cdef float* locks = <float*>bag.locks
    cdef const Table* own = &s.inputs[WORDS]
    cdef const Table* ngrams = &s.inputs[NGRAMS]
    cdef int64_t first = s.ngram_offsets[word], i
    bag.size = bag.skip = 1 + <int>(s.ngram_offsets[word + 1] - first)
    bag.scale_in = <float>1 / bag.size
    bag.rows[0], locks[0] = row_of(own, word), own.locks[word] if own.locks else 1
    for i in range(bag.size - 1):
        bag.rows[1 + i] = ngram_row(s, first + i)
        locks[1 + i] = ngrams.locks[s.ngram_rows[first + i]] if ngrams.locks else 1


cdef void renew_cached(State* s, int32_t word, bint pool_again) noexcept nogil:
    """Scatter what the word's cached row has learnt, if it has one now."""
    cdef Bag* bag = s.cached_bag
    bag.pooled = cached_row(s, word)
    list_word(s, bag, word)
    if s.uses_left[word]:
        scatter(bag)
    s.uses_left[word] = 0
    if pool_again:
        compose(bag)
        s.uses_left[word] = s.patience[word] + 1


cdef void release_cached(State* s) noexcept nogil:
    cdef int32_t word
    for word in range(s.n_cached):
        if s.uses_left[word]:
            renew_cached(s, word, False)


cdef void open_input(State* s, int lane, int position) noexcept nogil:
    cdef Bag* bag = &s.bags[lane][position & s.ring_mask]
    cdef int32_t word = s.chunk.words[position]
    s.shares[position] = 1 + s.ngram_offsets[word + 1] - s.ngram_offsets[word]
    if word < s.n_cached:
        if s.uses_left[word] <= 1:
            renew_cached(s, word, True)
        s.uses_left[word] -= 1
        s.input_rows[lane][position] = cached_row(s, word)
    else:
        list_word(s, bag, word)
        compose(bag)
        s.input_rows[lane][position] = bag.pooled


cdef inline void close_input(State* s, int lane, int position) noexcept nogil:
    if s.tile.rate and s.chunk.words[position] >= s.n_cached:
        scatter(&s.bags[lane][position & s.ring_mask])
