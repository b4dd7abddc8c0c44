# What is known of the tokens that texts have held so far: each one's hash, and the sum of its word and n-gram rows.
#
# The tokens lie one after another in an arena, in the order in which they came, so the frequent ones lie together.
# A small table of slots leads to them. Threads share a cache without locks, so a fork cannot leave one locked, and they
# only add to it. When it is full, the tokens that were used again are kept and the others are dropped.

cdef enum:
    SHORT_TOKEN = 16            # bytes that a Token holds itself
    LONGEST_CACHED = 64         # longer tokens, such as addresses and Chinese clauses, seldom come again
    MOST_PROBES = 16            # so that no text can make the search long
    SLOTS_PER_TOKEN = 2
    GROWTH = 8                  # of the capacity, from one cache to the next
    MOST_CAPACITY = 1 << 19
    UNIT = 32                   # of the arena, in bytes
    # A slot is 0, or holds a token's place in units, and above that some bits of its hash, which settle most probes.
    PLACE_BITS = 23
    PLACE_MASK = (1 << PLACE_BITS) - 1

cdef enum:
    WORD
    END_OF_LINE
    LABEL
    UNCACHED
    REUSED = 128                # a bit beside the kind


cdef struct Token:              # in the arena its sum follows it, and then its bytes if it is not short
    uint64_t head               # the first eight bytes
    uint64_t tail               # the next eight or, if there are more, a hash of all the rest
    uint32_t word_hash          # fastText's
    uint16_t n_rows
    uint8_t size
    uint8_t kind_and_reuse


cdef inline uint8_t kind_of(const Token* token) noexcept nogil:
    return token.kind_and_reuse & (REUSED - 1)


cdef inline float* sum_of(const Token* token) noexcept nogil:
    return <float*>(token + 1)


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


cdef inline uint64_t hash_of(const Token* key) noexcept nogil:
    return (key.head ^ key.tail * 0xD1B54A32D192ED03ULL) * 0x9E3779B97F4A7C15ULL


cdef inline int64_t units_for(Py_ssize_t size, int width) noexcept nogil:
    """The room that a token takes in the arena."""
    cdef size_t n_bytes = sizeof(Token) + width * sizeof(float)
    if size > SHORT_TOKEN:
        n_bytes += size
    return (n_bytes + UNIT - 1) // UNIT


cdef struct Table:              # passed by value, so that loops keep it in registers
    uint32_t* slots
    uint8_t* arena              # its first unit is no token, and stays zero
    int shift                   # takes a hash to a slot
    int width                   # of a sum


cdef inline uint32_t* home_of(Table table, uint64_t hash) noexcept nogil:
    return table.slots + (hash >> table.shift)


cdef inline uint32_t tag_of(uint64_t hash) noexcept nogil:
    return <uint32_t>(hash >> 35) << PLACE_BITS  # the bits just under those that choose a slot


cdef inline Token* token_at(Table table, size_t place) noexcept nogil:
    return <Token*>(table.arena + UNIT * place)


cdef inline uint32_t* slot_for(Table table, uint64_t hash, uint32_t* content) noexcept nogil:
    """Return the first slot that is free or has the hash's tag or, failing that, the last that may be tried."""
    cdef uint32_t* slot = home_of(table, hash)
    cdef uint32_t* last = slot + MOST_PROBES
    content[0] = atomic_load(slot, ACQUIRE)
    while seldom(content[0] ^ tag_of(hash) > PLACE_MASK) and content[0] != 0 and slot < last:
        slot += 1
        content[0] = atomic_load(slot, ACQUIRE)
    return slot


cdef inline Token* candidate(Table table, uint64_t hash) noexcept nogil:
    """Return the one token that may have this hash, without reading it."""
    cdef uint32_t content
    slot_for(table, hash, &content)
    return token_at(table, content & PLACE_MASK)


cdef inline bint is_same(Table table, const Token* token, const Token* key, const uint8_t* text) noexcept nogil:
    if (token.head ^ key.head) | (token.tail ^ key.tail) | (token.size ^ key.size):
        return False
    return key.size <= SHORT_TOKEN or memcmp(sum_of(token) + table.width, text, key.size) == 0


cdef inline void publish(Table table, const Token* token) noexcept nogil:
    """Let every thread find a token of the arena that is complete. One that loses its slot is only worked out again."""
    cdef uint64_t hash = hash_of(token)
    cdef uint32_t place = (<const uint8_t*>token - table.arena) // UNIT
    cdef uint32_t content
    atomic_store(slot_for(table, hash, &content), tag_of(hash) | place, RELEASE)


@cython.final
cdef class TokenCache:
    """Room for `capacity` tokens, a power of two, or for as many as `most_bytes` allow. It always holds a window's."""

    cdef object slot_memory, arena_memory
    cdef Table table
    cdef int64_t capacity, most_units, most_bytes
    cdef bint is_largest
    cdef int64_t n_tokens, n_units  # reserved so far, which may be more than there is room for
    cdef int64_t n_users            # sessions; changed only under the GIL

    def __cinit__(self, int64_t capacity, int width, int64_t most_bytes):
        cdef int64_t token_bytes = SLOTS_PER_TOKEN * sizeof(uint32_t) + UNIT * units_for(0, width)
        cdef int64_t window_units = WINDOW_TOKENS * units_for(LONGEST_CACHED, width)
        while capacity > FIRST_CAPACITY and (capacity > MOST_CAPACITY or capacity // 2 * token_bytes > most_bytes):
            capacity //= 2
        self.capacity = capacity
        self.is_largest = capacity == MOST_CAPACITY or capacity * token_bytes > most_bytes
        self.table.width = width
        self.most_bytes = most_bytes
        self.table.shift = 64 - trailing_zeros(SLOTS_PER_TOKEN * capacity)
        self.slot_memory = aligned_zeros(SLOTS_PER_TOKEN * capacity + MOST_PROBES, np.uint32)
        self.most_units = min(capacity * (units_for(0, width) + 1), (most_bytes - self.slot_memory.nbytes) // UNIT)
        self.most_units = min(max(self.most_units, 2 * window_units + 2), PLACE_MASK)
        if 2 * window_units >= PLACE_MASK:
            raise ValueError(f"rows of {width:,} numbers are too long to classify with")
        self.arena_memory = aligned_zeros(self.most_units * UNIT, np.uint8)
        self.table.slots = <uint32_t*>address_of(self.slot_memory)
        self.table.arena = <uint8_t*>address_of(self.arena_memory)
        self.n_units = 1  # so that no slot of a token is 0

    cdef inline int64_t reserve(self, int64_t n_tokens, int64_t n_units) noexcept nogil:
        """Return the place of room for these tokens, or -1 if the cache is full."""
        cdef int64_t place = fetch_add(&self.n_units, n_units)
        if fetch_add(&self.n_tokens, n_tokens) + n_tokens > self.capacity or place + n_units > self.most_units:
            return -1
        return place

    cdef TokenCache successor(self):
        """Return a cache to go on with, which is at most half full: this one, if no other thread is using it."""
        cdef TokenCache target = self
        cdef uint8_t[::1] is_published = bytearray(self.most_units)
        if not self.is_largest or self.n_users > 1:
            target = TokenCache(self.capacity * GROWTH, self.table.width, self.most_bytes)
        cdef Py_ssize_t n_slots = SLOTS_PER_TOKEN * self.capacity + MOST_PROBES
        cdef Py_ssize_t i
        for i in range(n_slots):
            is_published[atomic_load(self.table.slots + i, ACQUIRE) & PLACE_MASK] = True
        if target is self:
            memset(self.table.slots, 0, n_slots * sizeof(uint32_t))
            self.n_tokens = 0
            self.n_units = 1
        for i in range(1, self.most_units):
            if is_published[i] and (not self.is_largest or token_at(self.table, i).kind_and_reuse & REUSED):
                target.take_over(token_at(self.table, i))
        return target

    cdef inline void take_over(self, const Token* token) noexcept:
        cdef int64_t n_units = units_for(token.size, self.table.width)
        cdef Token* moved = token_at(self.table, self.n_units)
        if 2 * self.n_tokens >= self.capacity or 2 * (self.n_units + n_units) > self.most_units:
            return
        if moved != token:
            memmove(moved, token, UNIT * n_units)
        moved.kind_and_reuse = kind_of(moved)
        self.n_tokens += 1
        self.n_units += n_units
        publish(self.table, moved)
