# A chunk is a stretch of the corpus after subsampling, with enough words on both sides to fill its windows.
# Whether a token is kept depends only on the key and its position, so neighbouring chunks agree on those words.

cdef enum:
    LOOKUPS_AHEAD = 96
    SLACK = 48      # readable positions past a chunk's last

cdef struct Corpus:
    const uint32_t* tokens
    const int32_t* lookup   # for each id: its word, and the chance to keep it out of 2^31, less one
    int64_t size
    uint64_t key

cdef struct Chunk:
    int32_t* words
    int32_t* first          # for each position, the first and last that its window may reach
    int32_t* last
    int start, stop         # the positions to train
    int size
    int reach               # the widest window that a sentence can fill
    bint left, right        # the sides of a word that its window covers
    int32_t* piece_ends     # for Doc2Vec: where the positions to train end for each sentence, kept or not
    int n_pieces


cdef inline bint is_kept(const Corpus* corpus, int64_t at) noexcept nogil:
    return <int32_t>(random_at(corpus.key, at) >> 33) <= corpus.lookup[2 * <size_t>id_of(corpus.tokens[at]) + 1]


cdef inline void fill_chunk(Chunk* chunk, Corpus corpus, int64_t start, int64_t stop, bint in_pieces) noexcept nogil:
    cdef int32_t* words = chunk.words
    cdef int32_t* first = chunk.first
    cdef int32_t* last = chunk.last
    cdef int size = 0, opening = 0, margin = 0, n_ended = 0, position, kept
    cdef int64_t at = start
    cdef uint32_t token
    while at < stop and not is_kept(&corpus, at):
        at += 1
    if at == stop:  # without this, each chunk in a long run of dropped words would search it all for margins
        chunk.start = chunk.stop = chunk.size = chunk.n_pieces = 0
        return

    at = start
    while at > 0 and margin < chunk.reach and not corpus.tokens[at - 1] & end_bit():
        at -= 1
        margin += is_kept(&corpus, at)
    chunk.start = margin
    for at in range(at, stop):
        token, kept = corpus.tokens[at], is_kept(&corpus, at)
        prefetch(&corpus.lookup[2 * <size_t>id_of(corpus.tokens[min(at + LOOKUPS_AHEAD, stop - 1)])])
        words[size], first[size] = corpus.lookup[2 * <size_t>id_of(token)], opening
        size += kept
        opening = size if token & end_bit() else opening
        if in_pieces:
            chunk.piece_ends[n_ended], chunk.n_pieces = size, n_ended + 1
            n_ended += 1 if token & end_bit() else 0
    chunk.stop, at = size, stop
    while at < corpus.size and size < chunk.stop + chunk.reach and not corpus.tokens[at - 1] & end_bit():
        words[size], first[size] = corpus.lookup[2 * <size_t>id_of(corpus.tokens[at])], opening
        size += is_kept(&corpus, at)
        at += 1

    chunk.size = size
    for position in range(size, size + SLACK):
        words[position], first[position] = 0, position
    opening = size - 1
    for position in range(size - 1, -1, -1):
        opening = position if first[position + 1] != first[position] else opening
        last[position] = opening if chunk.right else position
    if not chunk.left:
        for position in range(size):
            first[position] = position


cdef void read_chunk(Chunk* chunk, Corpus corpus, int64_t start, int64_t stop) noexcept nogil:
    if chunk.piece_ends:  # each case is compiled apart, so that the word models do not pay for pieces
        fill_chunk(chunk, corpus, start, stop, True)
    else:
        fill_chunk(chunk, corpus, start, stop, False)
