# What is known of the tokens that texts have held so far: each one's hash, and the sum of its word and n-gram rows.
#
# Threads share a cache without locks, so a fork cannot leave one locked. Entries are only ever added. A full cache
# is replaced by a new one, which starts with the tokens that were used again.

cdef enum:
    SHORT_TOKEN = 16            # bytes that a Token holds itself
    LONGEST_CACHED = 64         # longer tokens, such as addresses and Chinese clauses, seldom come again
    MOST_PROBES = 16            # a token that finds no slot within so many is not kept
    SLOTS_PER_TOKEN = 2
    GROWTH = 8                  # of the capacity, from one cache to the next
    FREE = 0                    # in place of a size
    CLAIMED = 255               # in place of a size, while a thread fills the slot

cdef enum:
    WORD
    END_OF_LINE
    LABEL
    UNCACHED


cdef struct Token:              # two to a cache line
    uint64_t head               # the first eight bytes
    uint64_t tail               # the next eight or, if there are more, a hash of all the rest
    uint32_t word_hash          # fastText's
    uint32_t place              # of its sum in the arena; the bytes of a token that is not short follow the sum
    float first                 # the sum's first number, which is all of it for two labels
    uint16_t n_rows
    uint8_t size
    uint8_t kind_and_reuse      # the kind, with the bit REUSED once the token was found again

cdef enum:
    REUSED = 128


cdef inline uint8_t kind_of(const Token* token) noexcept nogil:
    return token.kind_and_reuse & (REUSED - 1)


cdef uint64_t HEAD_MASKS[SHORT_TOKEN + 1]
cdef uint64_t TAIL_MASKS[SHORT_TOKEN + 1]
HEAD_MASKS[:] = [(1 << 8 * min(size, 8)) - 1 for size in list(range(SHORT_TOKEN + 1))]
TAIL_MASKS[:] = [(1 << 8 * max(size - 8, 0)) - 1 for size in list(range(SHORT_TOKEN + 1))]


cdef inline uint64_t eight_bytes(const uint8_t* text) noexcept nogil:
    cdef uint64_t value
    memcpy(&value, text, 8)
    return value


cdef inline void describe(Token* key, const uint8_t* text, Py_ssize_t size) noexcept nogil:
    """Fill in what a token is looked up by. SHORT_TOKEN bytes must be readable, however short it is."""
    cdef Py_ssize_t at
    if size <= SHORT_TOKEN:
        key.head = eight_bytes(text) & HEAD_MASKS[size]
        key.tail = eight_bytes(text + 8) & TAIL_MASKS[size]
        key.size = size
        return
    key.head = eight_bytes(text)
    key.tail = eight_bytes(text + size - 8)
    key.size = min(size, LONGEST_CACHED + 1)
    for at in range(8, key.size - 8, 8):
        key.tail = mix(key.tail) ^ eight_bytes(text + at)


cdef inline bint has_key(const Token* slot, const Token* key) noexcept nogil:
    """For a token that is not short, the bytes remain to be compared."""
    cdef uint8_t size = atomic_load_byte(<uint8_t*>&slot.size, ACQUIRE)
    return size == key.size and slot.head == key.head and slot.tail == key.tail


cdef inline size_t floats_for(Py_ssize_t size, int width) noexcept nogil:
    """The room that a token takes in the arena. Sums that are whole cache lines stay aligned to them."""
    cdef size_t unit = LINE_FLOATS if width % LINE_FLOATS == 0 else 1
    cdef size_t unit_bytes = unit * sizeof(float)
    if size <= SHORT_TOKEN:
        return width
    return width + (size + unit_bytes - 1) // unit_bytes * unit


@cython.final
cdef class TokenCache:
    """Room for `capacity` tokens, a power of two, or as many as `most_bytes` allow. It always holds a window's."""

    cdef object slot_memory, arena_memory
    cdef Token* slots
    cdef float* arena
    cdef int width
    cdef int shift              # takes a hash to a slot
    cdef int64_t capacity, arena_capacity
    cdef int64_t n_tokens, n_floats  # reserved so far, which may be more than there is room for
    cdef size_t most_bytes

    def __cinit__(self, int64_t capacity, int width, size_t most_bytes):
        cdef int64_t slot_bytes = SLOTS_PER_TOKEN * sizeof(Token)
        cdef int64_t token_floats = width + SHORT_TOKEN // sizeof(float)  # a guess at the mean
        cdef int64_t window_floats = WINDOW_TOKENS * width + WINDOW_BYTES
        # The last doubling may leave the arena less room than the slots could use.
        while capacity > FIRST_CAPACITY and capacity * (slot_bytes + token_floats * sizeof(float) // 2) > most_bytes:
            capacity //= 2
        self.capacity = capacity
        self.width = width
        self.most_bytes = most_bytes
        self.shift = 64 - trailing_zeros(SLOTS_PER_TOKEN * capacity)
        self.arena_capacity = min(capacity * token_floats, (<int64_t>most_bytes - capacity * slot_bytes) // 4)
        self.arena_capacity = max(self.arena_capacity, 2 * window_floats)
        self.slot_memory = aligned_zeros(capacity * slot_bytes + MOST_PROBES * sizeof(Token), np.uint8)
        self.arena_memory = aligned_zeros(self.arena_capacity, np.float32)
        self.slots = <Token*>address_of(self.slot_memory)
        self.arena = <float*>address_of(self.arena_memory)

    cdef inline Token* home_of(self, const Token* key) noexcept nogil:
        return self.slots + (((key.head ^ key.tail * 0xD1B54A32D192ED03ULL) * 0x9E3779B97F4A7C15ULL) >> self.shift)

    cdef inline bint holds(self, const Token* slot, const Token* key, const uint8_t* text) noexcept nogil:
        if not has_key(slot, key):
            return False
        return key.size <= SHORT_TOKEN or memcmp(self.arena + slot.place + self.width, text, key.size) == 0

    cdef inline Token* find(self, Token* home, const Token* key, const uint8_t* text) noexcept nogil:
        cdef int i
        for i in range(MOST_PROBES):
            if self.holds(home + i, key, text):
                return home + i
            if home[i].size == FREE:
                break
        return NULL

    cdef inline int64_t reserve(self, int64_t n_tokens, int64_t n_floats) noexcept nogil:
        """Return the place in the arena of room for these tokens, or -1 if the cache is full."""
        cdef int64_t place = fetch_add(&self.n_floats, n_floats)
        if fetch_add(&self.n_tokens, n_tokens) + n_tokens > self.capacity or place + n_floats > self.arena_capacity:
            return -1
        return place

    cdef void publish(self, const Token* token) noexcept nogil:
        """Let every thread find a token whose part of the arena is complete."""
        cdef Token* slot = self.home_of(token)
        cdef const uint8_t* text = <const uint8_t*>(self.arena + token.place + self.width)
        cdef uint8_t expected
        for _ in range(MOST_PROBES):
            expected = FREE
            if slot.size == FREE and compare_and_swap(&slot.size, &expected, CLAIMED, False, ACQUIRE, ACQUIRE):
                slot.head = token.head
                slot.tail = token.tail
                slot.word_hash = token.word_hash
                slot.place = token.place
                slot.first = token.first
                slot.n_rows = token.n_rows
                slot.kind_and_reuse = kind_of(token)
                atomic_store_byte(&slot.size, token.size, RELEASE)
                return
            if self.holds(slot, token, text):
                return
            slot += 1

    cdef TokenCache successor(self):
        """Return a cache to take this one's place, at most half full."""
        cdef TokenCache fresh = TokenCache(self.capacity * GROWTH, self.width, self.most_bytes)
        cdef bint is_larger = fresh.capacity > self.capacity
        cdef Token token
        cdef size_t n_floats
        cdef Py_ssize_t i
        for i in range(SLOTS_PER_TOKEN * self.capacity):
            if atomic_load_byte(&self.slots[i].size, ACQUIRE) in (FREE, CLAIMED):
                continue
            token = self.slots[i]
            n_floats = floats_for(token.size, self.width)
            if 2 * fresh.n_tokens >= fresh.capacity or 2 * (fresh.n_floats + n_floats) > fresh.arena_capacity:
                break
            if is_larger or token.kind_and_reuse & REUSED:
                memcpy(fresh.arena + fresh.n_floats, self.arena + token.place, n_floats * sizeof(float))
                token.place = fresh.n_floats
                fresh.n_tokens += 1
                fresh.n_floats += n_floats
                fresh.publish(&token)
        return fresh
