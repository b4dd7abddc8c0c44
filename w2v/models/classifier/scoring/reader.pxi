# From a text to the mean of its rows.
#
# A text is read a window at a time, and a window in several passes. Each pass starts to fetch from memory what the
# next will need, so that the waits overlap. The order of the additions does not depend on what the cache holds, so
# a text always gets the same answer.

cdef struct Text:
    const uint8_t* data
    Py_ssize_t size
    bint is_closed          # by the token </s>
    bint ends_at_token      # whether a </s> within it ends it, as in fastText


cdef struct Growing:
    void* data
    size_t capacity         # in bytes


cdef struct Work:
    # The text so far:
    float* total
    int64_t n_rows
    Py_ssize_t n_words      # whose hashes are in `word_hashes`
    # The present window:
    uint8_t window[WINDOW_BYTES + 2 * SHORT_TOKEN]
    int32_t edges[2 * WINDOW_TOKENS]
    Token keys[WINDOW_TOKENS]
    uint64_t key_hashes[WINDOW_TOKENS]
    Token* tokens[WINDOW_TOKENS]        # in the cache, or else the key
    int32_t missing[WINDOW_TOKENS]      # the numbers of the tokens that the cache lacks
    int32_t missing_edges[2 * WINDOW_TOKENS]
    int32_t word_ids[WINDOW_TOKENS]     # this and the next two are for groups of ids
    Py_ssize_t bounds[WINDOW_TOKENS + 1]
    Py_ssize_t sizes[WINDOW_TOKENS]
    const float* sums[WINDOW_TOKENS]
    Growing word_hashes, ids, kept_before, places, wrapped
    float* decoded


cdef inline void* room_in(Growing* buffer, size_t size) except NULL nogil:
    """Return the buffer's memory, with its content and at least this many bytes."""
    cdef void* grown
    if seldom(size >= buffer.capacity):
        grown = realloc(buffer.data, 2 * size + WINDOW_BYTES)
        if not grown:
            with gil:
                raise MemoryError("not enough memory for the text's n-grams")
        buffer.data = grown
        buffer.capacity = 2 * size + WINDOW_BYTES
    return buffer.data


cdef struct BucketBlock:    # of 32 buckets
    uint32_t present        # a bit for each, which is set if it has a row
    uint32_t n_before       # buckets with rows in the earlier blocks


cdef inline uint32_t rank_of(const BucketBlock* blocks, uint32_t bucket) noexcept nogil:
    """How many earlier buckets have rows."""
    cdef BucketBlock block = blocks[bucket // 32]
    return block.n_before + count_bits(block.present & ((1U << bucket % 32) - 1))


def index_buckets(const int64_t[::1] buckets, Py_ssize_t n_buckets, int first_row):
    """Return the blocks for a model whose rows from `first_row` are for these buckets, and the rows by their ranks.

    These stay in the CPU's cache, where a table with an entry for each bucket would not.
    """
    cdef Py_ssize_t n_blocks = n_buckets // 32 + 1
    block_array = np.zeros((n_blocks, 2), np.uint32)
    row_array = np.zeros(len(buckets) + 1, np.int32)
    cdef BucketBlock* blocks = <BucketBlock*>address_of(block_array)
    cdef int32_t* rows = <int32_t*>address_of(row_array)
    cdef Py_ssize_t i
    for i in range(len(buckets)):
        if not 0 <= buckets[i] < n_buckets:
            raise ValueError(f"there is no bucket {buckets[i]:,}")
        blocks[buckets[i] // 32].present |= 1U << buckets[i] % 32
    for i in range(1, n_blocks):
        blocks[i].n_before = blocks[i - 1].n_before + count_bits(blocks[i - 1].present)
    for i in range(len(buckets)):
        rows[rank_of(blocks, buckets[i])] = first_row + i
    return block_array, row_array


@cython.final
cdef class Reader:
    """Sums the rows of texts. Any number of threads may share it.

    `lexicon` is a `Lexicon`. `inputs` is a C-ordered float32 matrix, or a `Quantized`. With `folding`, each row is
    multiplied by those weights. The cache of tokens takes at most about `cache_bytes`.
    """

    cdef Encoder dictionary
    cdef bytes prefix
    cdef const char* prefix_text
    cdef Py_ssize_t prefix_size
    cdef int n_words, min_n, max_n, word_ngrams
    cdef Modulus buckets
    cdef const BucketBlock* blocks      # NULL if the buckets' rows follow the words' in order
    cdef const int32_t* ranked_rows
    cdef bint pruned
    cdef Rows rows
    cdef TokenCache cache
    cdef list arrays                    # keeps alive what the pointers point into

    def __cinit__(self, lexicon, inputs, folding, size_t cache_bytes):
        self.arrays = []
        self.dictionary = lexicon.dictionary
        self.prefix = lexicon.prefix
        self.prefix_text = self.prefix
        self.prefix_size = len(self.prefix)
        self.n_words = lexicon.n_words
        self.min_n = lexicon.min_n
        self.max_n = lexicon.max_n
        self.word_ngrams = lexicon.word_ngrams
        self.buckets = modulus_of(max(lexicon.n_buckets, 1))
        self.pruned = lexicon.pruned
        if lexicon.buckets is not None:
            blocks, ranked_rows = lexicon.bucket_index
            self.blocks = <const BucketBlock*>self.kept(blocks, np.uint32)
            self.ranked_rows = <const int32_t*>self.kept(ranked_rows, np.int32)
        if len(inputs) != lexicon.n_rows:
            raise ValueError("the inputs do not fit the lexicon")
        self.take_inputs(inputs)
        if folding is not None:
            if folding.shape[1] != self.rows.dim:
                raise ValueError("the folding weights do not fit the inputs")
            self.rows.width = len(folding)
            self.rows.folding = <const float*>self.kept(folding, np.float32)
            self.rows.folded = <float*>self.kept(aligned_zeros(len(inputs) * len(folding), np.float32), np.float32)
        self.cache = TokenCache(FIRST_CAPACITY, self.rows.width, cache_bytes)

    cdef void* kept(self, array, dtype) except? NULL:
        contiguous = np.ascontiguousarray(array, dtype)
        self.arrays.append(contiguous)
        return address_of(contiguous)

    cdef take_inputs(self, inputs):
        self.rows.n_rows = len(inputs)
        self.rows.dim = inputs.shape[1]
        self.rows.width = self.rows.dim
        if isinstance(inputs, np.ndarray):
            self.rows.dense = <const float*>self.kept(inputs, np.float32)
            return
        np.asarray(inputs[:1])  # decoding checks that the codes and the centroids fit
        self.rows.codes = <const uint8_t*>self.kept(inputs.codes, np.uint8)
        self.rows.centroids = <const float*>self.kept(inputs.centroids, np.float32)
        self.rows.n_slices = inputs.centroids.shape[0]
        self.rows.slice_width = inputs.centroids.shape[2]
        if inputs.norms is not None:
            self.rows.norm_codes = <const uint8_t*>self.kept(inputs.norm_codes, np.uint8)
            self.rows.norms = <const float*>self.kept(inputs.norms, np.float32)

    # Rows are found for several groups at once, each a token's or a window's word n-grams. Group i has the ids
    # from `work.bounds[i]`, and the first of them is kept for the row `work.word_ids[i]` unless that is -1.

    cdef int list_ngrams(self, Work* work, Py_ssize_t group, Token* token, const uint8_t* text,
                         Py_ssize_t size) except -1 nogil:
        """Find a token's kind and hash, and append the hashes of its n-grams to the ids."""
        cdef int32_t word_id = work.word_ids[group]
        cdef Py_ssize_t n_ids = work.bounds[group]
        if word_id >= self.n_words or word_id < 0 and has_prefix(text, size, self.prefix_text, self.prefix_size):
            token.kind_and_reuse = LABEL
            work.word_ids[group] = -1
            work.bounds[group + 1] = n_ids
            return 0
        token.kind_and_reuse = END_OF_LINE if is_end_of_line(text, size) else WORD
        if self.word_ngrams > 1:
            token.word_hash = hash_whole(text, size)

        cdef Py_ssize_t wrapped_size = size + 2
        cdef Py_ssize_t most_ngrams = wrapped_size * min(self.max_n, wrapped_size)
        cdef uint32_t* hashes = <uint32_t*>room_in(&work.ids, (n_ids + 1 + most_ngrams) * sizeof(int32_t))
        cdef uint8_t* wrapped
        hashes[n_ids] = 0
        if word_id >= 0:
            n_ids += 1
        if self.max_n > 0 and token.kind_and_reuse != END_OF_LINE:
            wrapped = <uint8_t*>room_in(&work.wrapped, wrapped_size)
            wrapped[0] = ord("<")
            memcpy(wrapped + 1, text, size)
            wrapped[wrapped_size - 1] = ord(">")
            n_ids += hash_word(wrapped, wrapped_size, self.min_n, self.max_n, hashes + n_ids)
        work.bounds[group + 1] = n_ids
        return 0

    cdef inline void hashes_to_buckets(self, Work* work, Py_ssize_t n_groups) noexcept nogil:
        """Barrett's method again, in 32 bits, which vector instructions can do."""
        cdef uint32_t* hashes = <uint32_t*>work.ids.data
        cdef uint32_t divisor = self.buckets.divisor
        cdef uint32_t reciprocal = self.buckets.reciprocal >> 32
        cdef uint32_t remainder
        cdef Py_ssize_t i
        for i in range(work.bounds[n_groups]):
            remainder = hashes[i] - <uint32_t>(<uint64_t>hashes[i] * reciprocal >> 32) * divisor
            hashes[i] = min(remainder, <uint32_t>(remainder - divisor))

    cdef inline void put_in_words(self, Work* work, Py_ssize_t n_groups) noexcept nogil:
        cdef Py_ssize_t group
        for group in range(n_groups):
            if work.word_ids[group] >= 0:
                (<int32_t*>work.ids.data)[work.bounds[group]] = work.word_ids[group]

    cdef int keep_buckets_with_rows(self, Work* work, Py_ssize_t n_groups) except -1 nogil:
        """Nothing predicts which buckets have rows, so these loops have no branches."""
        cdef int32_t* ids = <int32_t*>work.ids.data
        cdef Py_ssize_t n_ids = work.bounds[n_groups]
        cdef Py_ssize_t* kept_before = <Py_ssize_t*>room_in(&work.kept_before, (n_ids + 1) * sizeof(Py_ssize_t))
        cdef const BucketBlock* blocks = self.blocks
        cdef const int32_t* ranked_rows = self.ranked_rows
        cdef Py_ssize_t n_kept = 0
        cdef Py_ssize_t i
        cdef uint32_t bucket
        cdef int32_t row, is_present
        for i in range(n_ids):
            prefetch(blocks + <uint32_t>ids[i] // 32)
        for i in range(n_ids):  # ~rank stands in for a row, and INT32_MIN for none
            bucket = ids[i]
            is_present = blocks[bucket // 32].present >> bucket % 32 & 1
            ids[i] = ~(<int32_t>rank_of(blocks, bucket) | (is_present - 1) & INT32_MAX)
        self.put_in_words(work, n_groups)
        for i in range(n_ids):
            kept_before[i] = n_kept
            n_kept += ids[i] != INT32_MIN
        kept_before[n_ids] = n_kept
        for i in range(n_ids):
            ids[kept_before[i]] = ids[i]
        for i in range(n_groups + 1):
            work.bounds[i] = kept_before[work.bounds[i]]
        for i in range(n_kept):
            row = ranked_rows[max(~ids[i], 0)]
            ids[i] = row if ids[i] < 0 else ids[i]
        return 0

    cdef const float** find_rows(self, Work* work, Py_ssize_t n_groups) except NULL nogil:
        """Turn the groups' buckets into rows, count them in `work.sizes`, and return where they lie.

        A bucket without a row is dropped. It counts as a row of zeros, unless the model is pruned.
        """
        cdef int32_t* ids = <int32_t*>work.ids.data
        cdef int32_t n_words = self.n_words
        cdef Py_ssize_t i
        for i in range(n_groups):
            work.sizes[i] = work.bounds[i + 1] - work.bounds[i]
        if self.blocks:
            self.keep_buckets_with_rows(work, n_groups)
        else:
            for i in range(work.bounds[n_groups]):
                ids[i] += n_words
            self.put_in_words(work, n_groups)
        if self.pruned:
            for i in range(n_groups):
                work.sizes[i] = work.bounds[i + 1] - work.bounds[i]
        cdef const float** places = <const float**>room_in(&work.places, work.bounds[n_groups] * sizeof(float*))
        locate_rows(&self.rows, ids, work.bounds[n_groups], places, work.decoded)
        return places

    cdef inline int add_group(self, Work* work) except -1 nogil:
        """Add the rows of a single group to the text's."""
        cdef const float** places = self.find_rows(work, 1)
        work.n_rows += work.sizes[0]
        add_located(&self.rows, <int32_t*>work.ids.data, places, work.bounds[1], work.bounds[1], work.decoded,
                    work.total)
        return 0

    cdef int add_uncached(self, Work* work, Token* token, const uint8_t* text, Py_ssize_t size) except -1 nogil:
        work.word_ids[0] = self.dictionary.text_id(<const char*>text, size)
        self.list_ngrams(work, 0, token, text, size)
        self.hashes_to_buckets(work, 1)
        return self.add_group(work)

    cdef Py_ssize_t look_up(self, Work* work, Table table, Py_ssize_t n_tokens) noexcept nogil:
        """Find the window's tokens in the cache. Return how many are missing."""
        cdef Py_ssize_t n_missing = 0
        cdef Py_ssize_t i
        cdef Token key
        cdef Token* found
        for i in range(n_tokens):
            describe(&key, work.window + work.edges[2 * i], work.edges[2 * i + 1] - work.edges[2 * i])
            work.keys[i].head = key.head
            work.keys[i].tail = key.tail
            work.keys[i].size = key.size
            work.key_hashes[i] = hash_of(&key)
            prefetch(home_of(table, hash_of(&key)))
        for i in range(n_tokens):
            found = candidate(table, work.key_hashes[i])
            work.tokens[i] = found
            prefetch(found)
        for i in range(n_tokens):
            found = work.tokens[i]
            if seldom(not is_same(table, found, &work.keys[i], work.window + work.edges[2 * i])):
                if work.keys[i].size > LONGEST_CACHED:
                    work.keys[i].kind_and_reuse = UNCACHED
                    work.tokens[i] = &work.keys[i]
                else:
                    work.missing[n_missing] = i
                    n_missing += 1
            elif seldom(not found.kind_and_reuse & REUSED):
                found.kind_and_reuse |= REUSED
        return n_missing

    cdef int learn_missing(self, Work* work, TokenCache cache, Py_ssize_t n_missing) except -1 nogil:
        """Put each missing token into the cache, with the sum of its rows. Return False if the cache is full."""
        cdef int width = self.rows.width
        cdef int64_t n_units = 0
        cdef Token* token
        cdef const uint8_t* text
        cdef Py_ssize_t i, start
        for i in range(n_missing):
            n_units += units_for(work.keys[work.missing[i]].size, width)
            memcpy(work.missing_edges + 2 * i, work.edges + 2 * work.missing[i], 2 * sizeof(int32_t))
        cdef int64_t place = cache.reserve(n_missing, n_units)
        if place < 0:
            return False
        memset(token_at(cache.table, place), 0, UNIT * n_units)

        self.dictionary.find_tokens(<const char*>work.window, work.missing_edges, n_missing, work.word_ids)
        for i in range(n_missing):
            token = token_at(cache.table, place)
            token[0] = work.keys[work.missing[i]]
            work.tokens[work.missing[i]] = token
            place += units_for(token.size, width)
            text = work.window + work.missing_edges[2 * i]
            if token.size > SHORT_TOKEN:
                memcpy(sum_of(token) + width, text, token.size)
            self.list_ngrams(work, i, token, text, token.size)

        self.hashes_to_buckets(work, n_missing)
        cdef const float** places = self.find_rows(work, n_missing)
        cdef Py_ssize_t n_ids = work.bounds[n_missing]
        for i in range(n_missing):
            token = work.tokens[work.missing[i]]
            token.n_rows = work.sizes[i]
            start = work.bounds[i]
            add_located(&self.rows, <int32_t*>work.ids.data + start, places + start, work.bounds[i + 1] - start,
                        n_ids - start, work.decoded, sum_of(token))
            publish(cache.table, token)
        return True

    cdef int add_word_ngrams(self, Work* work, Py_ssize_t n_earlier) except -1 nogil:
        """Add those that end after the first `n_earlier` words. Keep only the words that later ones can start at."""
        cdef uint32_t* hashes = <uint32_t*>work.word_hashes.data
        cdef Py_ssize_t n_words = work.n_words
        cdef Py_ssize_t reach = min(self.word_ngrams - 1, n_words)
        cdef int32_t* ids = <int32_t*>room_in(&work.ids, n_words * reach * sizeof(int32_t))
        cdef Modulus buckets = self.buckets
        cdef Py_ssize_t n_ids = 0
        cdef Py_ssize_t first, last
        cdef uint64_t value
        if self.word_ngrams == 2:  # the usual case, without the inner loop
            for last in range(1, n_words):
                value = extend_word_ngram(start_word_ngram(hashes[last - 1]), hashes[last])
                ids[n_ids] = reduced(value, buckets)
                n_ids += 1
        else:
            for first in range(n_words):
                value = start_word_ngram(hashes[first])
                for last in range(first + 1, min(first + reach + 1, n_words)):
                    value = extend_word_ngram(value, hashes[last])
                    if last >= n_earlier:
                        ids[n_ids] = reduced(value, buckets)
                        n_ids += 1
        memmove(hashes, hashes + n_words - reach, reach * sizeof(uint32_t))
        work.n_words = reach
        work.word_ids[0] = -1
        work.bounds[1] = n_ids
        return self.add_group(work)

    cdef int add_tokens(self, Work* work, const uint8_t* window, Py_ssize_t n_tokens,
                        bint ends_at_token) except -1 nogil:
        """Add the tokens that were looked up, and their word n-grams. Return whether one of them ended the text."""
        cdef Py_ssize_t n_earlier = work.n_words
        cdef uint32_t* hashes = <uint32_t*>room_in(&work.word_hashes, (n_earlier + n_tokens) * sizeof(uint32_t))
        cdef int width = self.rows.width
        cdef Py_ssize_t n_words = n_earlier
        cdef Py_ssize_t n_sums = 0
        cdef int64_t n_rows = 0
        cdef bint has_ended = False
        cdef int first_line_end = min(width, LINE_FLOATS) - 1
        cdef uint8_t kind
        cdef Token* token
        cdef Py_ssize_t i
        for i in range(n_tokens):
            token = work.tokens[i]
            if seldom(kind_of(token) == UNCACHED):
                self.add_uncached(work, token, window + work.edges[2 * i], work.edges[2 * i + 1] - work.edges[2 * i])
            else:
                work.sums[n_sums] = sum_of(token)
                n_sums += 1
                n_rows += token.n_rows
                prefetch(sum_of(token) + first_line_end)
            kind = kind_of(token)
            if seldom(kind == LABEL):
                continue
            hashes[n_words] = token.word_hash
            n_words += 1
            if seldom(kind == END_OF_LINE) and ends_at_token:
                has_ended = True
                break
        work.n_rows += n_rows
        if self.word_ngrams > 1:
            work.n_words = n_words
            self.add_word_ngrams(work, n_earlier)
        add_up_from_memory(work.sums, n_sums, n_sums, width, work.total)
        return has_ended

    cdef inline Py_ssize_t add_giant(self, Work* work, const uint8_t* text, Py_ssize_t size) except -1 nogil:
        """Add a token that is longer than a window, and return its size."""
        cdef Py_ssize_t end = WINDOW_BYTES
        while end < size and not is_space(text[end]):
            end += 1
        work.edges[0] = 0
        work.edges[1] = min(end, LONGEST_WORD)
        work.keys[0].kind_and_reuse = UNCACHED
        work.tokens[0] = &work.keys[0]
        self.add_tokens(work, text, 1, False)
        return end

    cdef int read(self, Work* work, Session session, Text text) except -1 nogil:
        """Leave the mean of the text's rows in `work.total`, and their number in `work.n_rows`."""
        cdef Py_ssize_t size, n_tokens, n_missing
        cdef bint is_last = False
        cdef int k
        memset(work.total, 0, self.rows.width * sizeof(float))
        work.n_rows = 0
        work.n_words = 0
        while not is_last:
            is_last = text.size <= WINDOW_BYTES
            size = min(text.size, WINDOW_BYTES)
            while not is_last and size > 0 and not is_space(text.data[size]):
                size -= 1
            if size == 0 and not is_last:
                size = 1  # a space, before a token that fills the rest of the window
                if not is_space(text.data[0]):
                    size = self.add_giant(work, text.data, text.size)
                text.data += size
                text.size -= size
                continue
            memcpy(work.window, text.data, size)
            text.data += size
            text.size -= size
            if is_last and text.is_closed:
                memcpy(work.window + size, b" </s>", 1 + END_OF_LINE_SIZE)
                size += 1 + END_OF_LINE_SIZE

            n_tokens = find_edges(work.window, size, work.edges)
            n_missing = self.look_up(work, session.cache.table, n_tokens)
            while n_missing and not self.learn_missing(work, session.cache, n_missing):
                with gil:
                    self.renew_cache(session)
                n_missing = self.look_up(work, session.cache.table, n_tokens)
            if self.add_tokens(work, work.window, n_tokens, text.ends_at_token):
                break
        cdef float share = 1 / <float>max(work.n_rows, 1)
        for k in range(self.rows.width):
            work.total[k] *= share
        return 0

    cdef renew_cache(self, Session session):
        if session.cache is self.cache:  # otherwise another thread has done it
            self.cache = session.cache.successor()
        session.use(self.cache)
