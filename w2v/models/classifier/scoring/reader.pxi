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
    Token* tokens[WINDOW_TOKENS]        # in the cache, or else the key
    int32_t missing[WINDOW_TOKENS]
    Py_ssize_t bounds[WINDOW_TOKENS + 1]    # of each missing token's ids
    const float* sums[WINDOW_TOKENS]
    Growing word_hashes, ids, places, wrapped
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
    cdef const int32_t* bucket_rows     # NULL if the buckets' rows follow the words' in order
    cdef const uint8_t* bucket_bits     # whether each bucket has a row, in a table that the CPU's cache can hold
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
        if lexicon.bucket_rows is not None:
            self.bucket_rows = <const int32_t*>self.kept(lexicon.bucket_rows, np.int32)
            self.bucket_bits = <const uint8_t*>self.kept(lexicon.bucket_bits, np.uint8)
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

    # An id is a row. Until `resolve`, a bucket stands in for its row as ~bucket.

    cdef inline Py_ssize_t add_bucket(self, int32_t* ids, Py_ssize_t n_ids, uint32_t bucket) noexcept nogil:
        """Append the bucket if it has a row, and return the new number of ids."""
        if not self.bucket_rows:
            ids[n_ids] = self.n_words + bucket
            return n_ids + 1
        ids[n_ids] = ~bucket
        return n_ids + (self.bucket_bits[bucket >> 3] >> (bucket & 7) & 1)  # with no branch, as nothing predicts it

    cdef inline const float** resolve(self, Work* work, Py_ssize_t n_ids) except NULL nogil:
        """Turn the buckets among the ids into rows, and return where all the rows lie."""
        cdef int32_t* ids = <int32_t*>work.ids.data
        cdef const float** places = <const float**>room_in(&work.places, n_ids * sizeof(float*))
        cdef int32_t row
        cdef Py_ssize_t i
        if self.bucket_rows:
            for i in range(n_ids):
                row = self.bucket_rows[max(~ids[i], 0)] - 1
                ids[i] = row if ids[i] < 0 else ids[i]
        locate_rows(&self.rows, ids, n_ids, places, work.decoded)
        return places

    cdef inline int add_ids(self, Work* work, Py_ssize_t n_ids) except -1 nogil:
        cdef const float** places = self.resolve(work, n_ids)
        add_located(&self.rows, <int32_t*>work.ids.data, places, n_ids, n_ids, work.decoded, work.total)
        return 0

    cdef Py_ssize_t list_rows(self, Work* work, Py_ssize_t n_ids, Token* token, const uint8_t* text, Py_ssize_t size,
                              int64_t* n_rows) except -1 nogil:
        """Append a token's ids, and return the new number of ids. Also find its kind, hash and number of rows.

        A bucket without a row counts as a row of zeros, unless the model is pruned.
        """
        cdef int64_t word_id = -1
        if size <= LONGEST_WORD:
            word_id = self.dictionary.text_id(<const char*>text, size)
        n_rows[0] = 0
        if word_id >= self.n_words or word_id < 0 and has_prefix(text, size, self.prefix_text, self.prefix_size):
            token.kind_and_reuse = LABEL
            return n_ids
        token.kind_and_reuse = END_OF_LINE if is_end_of_line(text, size) else WORD
        if self.word_ngrams > 1:
            token.word_hash = hash_whole(text, size)

        cdef Py_ssize_t wrapped_size = size + 2
        cdef Py_ssize_t most_ngrams = wrapped_size * min(self.max_n, wrapped_size)
        cdef int32_t* ids = <int32_t*>room_in(&work.ids, (n_ids + 1 + most_ngrams) * sizeof(int32_t))
        if word_id >= 0:
            ids[n_ids] = word_id
            n_ids += 1
            n_rows[0] = 1
        if self.max_n == 0 or token.kind_and_reuse == END_OF_LINE:
            return n_ids

        cdef uint8_t* wrapped = <uint8_t*>room_in(&work.wrapped, wrapped_size)
        wrapped[0] = ord("<")
        memcpy(wrapped + 1, text, size)
        wrapped[wrapped_size - 1] = ord(">")
        cdef Py_ssize_t first_ngram = n_ids
        cdef uint32_t* hashes = <uint32_t*>ids + first_ngram
        cdef Py_ssize_t n_ngrams = hash_word(wrapped, wrapped_size, self.min_n, self.max_n, hashes)
        cdef Modulus buckets = self.buckets
        cdef Py_ssize_t i
        for i in range(n_ngrams):
            n_ids = self.add_bucket(ids, n_ids, reduced(hashes[i], buckets))
        n_rows[0] += n_ids - first_ngram if self.pruned else n_ngrams
        return n_ids

    cdef int add_uncached(self, Work* work, Token* token, const uint8_t* text, Py_ssize_t size) except -1 nogil:
        cdef int64_t n_rows
        cdef Py_ssize_t n_ids = self.list_rows(work, 0, token, text, size, &n_rows)
        work.n_rows += n_rows
        return self.add_ids(work, n_ids)

    cdef inline Py_ssize_t look_up(self, Work* work, TokenCache cache, Py_ssize_t n_tokens) noexcept nogil:
        """Find the window's tokens in the cache. Return how many are missing."""
        cdef Py_ssize_t n_missing = 0
        cdef Py_ssize_t i
        cdef Token* found
        for i in range(n_tokens):
            describe(&work.keys[i], work.window + work.edges[2 * i], work.edges[2 * i + 1] - work.edges[2 * i])
            work.tokens[i] = cache.home_of(&work.keys[i])
            prefetch(work.tokens[i])
        for i in range(n_tokens):
            found = cache.find(work.tokens[i], &work.keys[i], work.window + work.edges[2 * i])
            if found:
                if seldom(not found.kind_and_reuse & REUSED):
                    found.kind_and_reuse |= REUSED
                work.tokens[i] = found
                continue
            work.tokens[i] = &work.keys[i]
            if work.keys[i].size > LONGEST_CACHED:
                work.keys[i].kind_and_reuse = UNCACHED
            else:
                work.missing[n_missing] = i
                n_missing += 1
        return n_missing

    cdef int learn_missing(self, Work* work, TokenCache cache, Py_ssize_t n_missing) except -1 nogil:
        """Sum the rows of each missing token into the cache. Return False if that is full."""
        cdef int width = self.rows.width
        cdef int64_t n_floats = 0
        cdef int64_t n_rows
        cdef Token* token
        cdef const uint8_t* text
        cdef Py_ssize_t i, start
        for i in range(n_missing):
            token = &work.keys[work.missing[i]]
            token.place = n_floats
            n_floats += floats_for(token.size, width)
        cdef int64_t first_place = cache.reserve(n_missing, n_floats)
        if first_place < 0:
            return False

        work.bounds[0] = 0
        for i in range(n_missing):
            token = &work.keys[work.missing[i]]
            text = work.window + work.edges[2 * work.missing[i]]
            token.place += first_place
            if token.size > SHORT_TOKEN:
                memcpy(cache.arena + token.place + width, text, token.size)
            work.bounds[i + 1] = self.list_rows(work, work.bounds[i], token, text, token.size, &n_rows)
            token.n_rows = n_rows

        cdef Py_ssize_t n_ids = work.bounds[n_missing]
        cdef const float** places = self.resolve(work, n_ids)
        for i in range(n_missing):
            token = &work.keys[work.missing[i]]
            start = work.bounds[i]
            add_located(&self.rows, <int32_t*>work.ids.data + start, places + start, work.bounds[i + 1] - start,
                        n_ids - start, work.decoded, cache.arena + token.place)
            token.first = cache.arena[token.place]
            cache.publish(token)
        return True

    cdef int add_word_ngrams(self, Work* work, Py_ssize_t n_earlier) except -1 nogil:
        """Add those that end after the first `n_earlier` words. Keep only the words that later ones can start at."""
        cdef uint32_t* hashes = <uint32_t*>work.word_hashes.data
        cdef Py_ssize_t n_words = work.n_words
        cdef Py_ssize_t reach = min(self.word_ngrams - 1, n_words)
        cdef int32_t* ids = <int32_t*>room_in(&work.ids, n_words * reach * sizeof(int32_t))
        cdef Modulus buckets = self.buckets
        cdef Py_ssize_t n_ids = 0
        cdef Py_ssize_t n_ngrams = 0
        cdef Py_ssize_t first, last
        cdef uint64_t value
        if self.word_ngrams == 2:  # the usual case, without the inner loop
            for last in range(1, n_words):
                value = extend_word_ngram(start_word_ngram(hashes[last - 1]), hashes[last])
                n_ids = self.add_bucket(ids, n_ids, reduced(value, buckets))
                n_ngrams += 1
        else:
            for first in range(n_words):
                value = start_word_ngram(hashes[first])
                for last in range(first + 1, min(first + reach + 1, n_words)):
                    value = extend_word_ngram(value, hashes[last])
                    if last >= n_earlier:
                        n_ids = self.add_bucket(ids, n_ids, reduced(value, buckets))
                        n_ngrams += 1
        work.n_rows += n_ids if self.pruned else n_ngrams
        memmove(hashes, hashes + n_words - reach, reach * sizeof(uint32_t))
        work.n_words = reach
        return self.add_ids(work, n_ids)

    cdef int add_tokens(self, Work* work, TokenCache cache, const uint8_t* window, Py_ssize_t n_tokens,
                        bint ends_at_token) except -1 nogil:
        """Add the tokens that were looked up, and their word n-grams. Return whether one of them ended the text."""
        cdef Py_ssize_t n_earlier = work.n_words
        cdef uint32_t* hashes = <uint32_t*>room_in(&work.word_hashes, (n_earlier + n_tokens) * sizeof(uint32_t))
        cdef int width = self.rows.width
        cdef Py_ssize_t n_words = n_earlier
        cdef Py_ssize_t n_sums = 0
        cdef int64_t n_rows = 0
        cdef bint has_ended = False
        cdef Token* token
        cdef Py_ssize_t i
        for i in range(n_tokens):
            token = work.tokens[i]
            if seldom(kind_of(token) == UNCACHED):
                self.add_uncached(work, token, window + work.edges[2 * i], work.edges[2 * i + 1] - work.edges[2 * i])
            elif width == 1:
                work.sums[n_sums] = &token.first
                n_sums += 1
                n_rows += token.n_rows
            else:
                work.sums[n_sums] = cache.arena + token.place
                prefetch(work.sums[n_sums])
                n_sums += 1
                n_rows += token.n_rows
            if seldom(kind_of(token) == LABEL):
                continue
            hashes[n_words] = token.word_hash
            n_words += 1
            if seldom(kind_of(token) == END_OF_LINE) and ends_at_token:
                has_ended = True
                break
        work.n_rows += n_rows
        if self.word_ngrams > 1:
            work.n_words = n_words
            self.add_word_ngrams(work, n_earlier)
        add_up_from_memory(work.sums, n_sums, n_sums, width, work.total)
        return has_ended

    cdef inline Py_ssize_t add_giant(self, Work* work, TokenCache cache, const uint8_t* text,
                                     Py_ssize_t size) except -1 nogil:
        """Add a token that is longer than a window, and return its size."""
        cdef Py_ssize_t end = WINDOW_BYTES
        while end < size and not is_space(text[end]):
            end += 1
        work.edges[0] = 0
        work.edges[1] = min(end, LONGEST_WORD)
        work.keys[0].kind_and_reuse = UNCACHED
        work.tokens[0] = &work.keys[0]
        self.add_tokens(work, cache, text, 1, False)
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
                size = 1 if is_space(text.data[0]) else self.add_giant(work, session.cache, text.data, text.size)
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
            n_missing = self.look_up(work, session.cache, n_tokens)
            while n_missing and not self.learn_missing(work, session.cache, n_missing):
                with gil:
                    self.renew_cache(session)
                n_missing = self.look_up(work, session.cache, n_tokens)
            if self.add_tokens(work, session.cache, work.window, n_tokens, text.ends_at_token):
                break
        cdef float share = 1 / <float>max(work.n_rows, 1)
        for k in range(self.rows.width):
            work.total[k] *= share
        return 0

    cdef renew_cache(self, Session session):
        if session.cache is self.cache:  # otherwise another thread has done it
            self.cache = session.cache.successor()
        session.cache = self.cache
