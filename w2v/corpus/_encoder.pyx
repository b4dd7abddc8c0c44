"""Interning: text, token lists and integers go in, and dense ids come out, numbered by first appearance."""

import operator

import numpy as np

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING
from cpython.exc cimport PyErr_CheckSignals
from cpython.list cimport PyList_GET_ITEM, PyList_GET_SIZE
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.stdint cimport UINT64_MAX, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memcmp, memcpy

from w2v.kernels._bits cimport end_bit, id_of
from w2v.kernels._simd cimport prefetch


cdef extern from "Python.h":
    int PyByteArray_Resize(object array, Py_ssize_t size) except -1
    # These take borrowed references, since counting one would write to each token's memory.
    bint PyUnicode_CheckExact(PyObject* token)
    bint PyUnicode_IS_COMPACT_ASCII(PyObject* token)
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject* token)
    void* PyUnicode_DATA(PyObject* token)

cdef enum:
    INTEGER = 0x7FFFFFFF    # in place of a length: `head` is the integer itself
    OBJECT = 0x7FFFFFFE     # in place of a length: `head` is an index into `objects`
    MAX_KEYS = 0x7FFFFFFF
    FIRST_CAPACITY = 1024
    TOKENS_BETWEEN_PAUSES = 50_000
    TOKENS_AHEAD = 24       # how far ahead in a list the tokens are fetched from memory
    STRING_HEADER = 48      # about where the text of a string starts
    TAB = 9
    LF = 10
    CR = 13
    SPACE = 32

cdef uint64_t ONES = 0x0101010101010101ULL  # 1 in each byte


cdef inline uint64_t load(const char* text, size_t size) noexcept nogil:
    cdef uint64_t value = 0
    memcpy(&value, text, size)
    return value


cdef inline uint64_t head_of(const char* text, size_t length) noexcept nogil:
    """Loads of a fixed size, which may overlap, beat a copy of a variable size."""
    if length >= 8:
        return load(text, 8)
    if length >= 4:
        return load(text, 4) | load(text + length - 4, 4) << 8 * (length - 4)
    if not length:
        return 0
    return load(text, 1) | load(text + length // 2, 1) << 8 * (length // 2) | (
        load(text + length - 1, 1) << 8 * (length - 1))


cdef inline bint is_long(uint32_t length) noexcept nogil:
    return 8 < length < OBJECT


cdef inline uint64_t stir(uint64_t x) noexcept nogil:
    x *= 0x9E3779B97F4A7C15ULL
    return x ^ x >> 32


cdef inline uint64_t hash_of(const char* text, uint64_t head, uint32_t length) noexcept nogil:
    cdef uint64_t value = stir(head + length)
    cdef uint32_t at = 8
    if is_long(length):
        while at + 8 < length:
            value = stir(value ^ load(text + at, 8))
            at += 8
        value = stir(value ^ load(text + length - 8, 8))
    return stir(value)


cdef inline bint same_tail(const char* text, const Key* key) noexcept nogil:
    return load(text + key.length - 8, 8) == load(key.text + key.length - 8, 8) and (
        key.length <= 16 or not memcmp(text, key.text, key.length))


cdef inline Key integer_key(int64_t value) noexcept nogil:
    return Key(NULL, value, hash_of(NULL, value, INTEGER), INTEGER, 0)


cdef inline bint is_space(uint8_t byte) noexcept nogil:
    return byte == SPACE or TAB <= byte <= CR


cdef inline void expect_token(PyObject* token) noexcept:
    prefetch(token)
    prefetch(<char*>token + STRING_HEADER)


cdef inline void expect_sentence(list sentences, Py_ssize_t number) noexcept:
    """Start to fetch the first tokens of a sentence, if there is such a list."""
    cdef Py_ssize_t i
    if number >= PyList_GET_SIZE(sentences):
        return
    sentence = sentences[number]
    if type(sentence) is list:
        for i in range(min(PyList_GET_SIZE(sentence), TOKENS_AHEAD)):
            expect_token(PyList_GET_ITEM(sentence, i))


cdef void* grown(void* memory, size_t size) except NULL nogil:
    memory = realloc(memory, size)
    if not memory:
        with gil:
            raise MemoryError("not enough memory for the corpus's distinct tokens")
    return memory


@cython.final
cdef class Encoder:
    """Collects tokens until `take` hands them over; ids keep their meaning from then on. For one thread at a time."""

    def __cinit__(self):
        self.buffer = bytearray()
        self.objects = []
        self.object_numbers = {}
        self.translation = bytearray()
        self.escaped = {}
        self.rehash(FIRST_CAPACITY)

    def __dealloc__(self):
        free(self.slots)
        free(self.entries)
        free(self.arena)

    def __len__(self):
        return self.n_keys

    cdef inline Key key_of(self, size_t number) noexcept nogil:
        cdef Entry* entry = &self.entries[number]
        cdef const char* text = self.arena + entry.start
        return Key(text, entry.head, hash_of(text, entry.head, entry.length), entry.length, 0)

    cdef int rehash(self, size_t capacity) except -1 nogil:
        cdef size_t number
        cdef Key key
        self.entries = <Entry*>grown(self.entries, (capacity // 2 + 1) * sizeof(Entry))
        cdef Slot* slots = <Slot*>calloc(capacity, sizeof(Slot))
        if not slots:
            with gil:
                raise MemoryError("not enough memory for the corpus's distinct tokens")
        free(self.slots)
        self.slots = slots
        self.mask = capacity - 1
        for number in range(self.n_keys):
            key = self.key_of(number)
            self.probe(&key)[0] = Slot(key.head, key.length, number + 1)
        return 0

    cdef inline Slot* probe(self, const Key* key) noexcept nogil:
        """The key's slot, or the free one where it belongs."""
        cdef size_t at = key.hash
        cdef Slot* slot
        while True:
            slot = &self.slots[at & self.mask]
            if not slot.number:
                return slot
            if slot.head == key.head and slot.length == key.length:
                if not is_long(key.length) or same_tail(self.arena + self.entries[slot.number - 1].start, key):
                    return slot
            at += 1

    cdef int64_t insert(self, const Key* key) except -1 nogil:
        cdef size_t size = key.length if key.length < OBJECT else 0
        cdef size_t capacity
        if self.n_keys == MAX_KEYS:
            with gil:
                raise ValueError("the corpus has more than 2,147,483,647 distinct tokens")
        if 2 * self.n_keys > self.mask:
            self.rehash(2 * (self.mask + 1))
        if self.arena_size + size >= self.arena_capacity:
            capacity = 2 * (self.arena_size + size) + 64
            self.arena = <char*>grown(self.arena, capacity)
            self.arena_capacity = capacity
        if size:
            memcpy(self.arena + self.arena_size, key.text, size)
        self.entries[self.n_keys] = Entry(key.head, self.arena_size, key.length)
        self.arena_size += size
        self.n_keys += 1
        self.probe(key)[0] = Slot(key.head, key.length, self.n_keys)
        return self.n_keys

    cdef inline int64_t intern(self, const Key* key) except -1 nogil:
        cdef int64_t number = self.probe(key).number
        if not number:
            number = self.insert(key)
        return number - 1

    cdef int flush(self) except -1 nogil:
        cdef int count = self.batched
        cdef int i
        cdef uint32_t* tokens = self.tokens + self.n_tokens
        self.batched = 0
        for i in range(count):
            tokens[i] = self.intern(&self.batch[i]) | self.batch[i].flag
        self.n_tokens += count
        return 0

    cdef inline int push(self, Key key) except -1 nogil:
        """Append a token, for which room must be reserved. Its text must live until the next flush."""
        if self.batched == BATCH:
            self.flush()
        prefetch(&self.slots[key.hash & self.mask])
        cdef Key* place = &self.batch[self.batched]  # field by field: a wide copy would wait for the narrow stores
        place.text = key.text
        place.head = key.head
        place.hash = key.hash
        place.length = key.length
        place.flag = 0
        self.batched += 1
        return 0

    cdef inline void end_sentence(self) noexcept nogil:
        if self.batched:
            self.batch[self.batched - 1].flag = end_bit()
        elif self.n_tokens:
            self.tokens[self.n_tokens - 1] |= end_bit()
        else:
            self.ends_earlier = True

    cdef int reserve(self, Py_ssize_t more) except -1:
        self.batched = 0  # anything still here was left by an error
        if 4 * (self.n_tokens + more) > len(self.buffer):
            PyByteArray_Resize(self.buffer, 4 * (self.n_tokens + more + self.n_tokens // 4))
        self.tokens = <uint32_t*>PyByteArray_AS_STRING(self.buffer)
        return 0

    def add_text(self, const uint8_t[::1] block):
        """Scan UTF-8 text. ASCII white space separates tokens, and LF or CR ends a sentence."""
        cdef Py_ssize_t size = block.shape[0]
        cdef Py_ssize_t at = 0
        cdef Py_ssize_t length
        cdef uint64_t head, stops, before_stop
        cdef const char* text
        self.reserve(size // 2 + 1)
        with nogil:
            while at < size:
                if is_space(block[at]):
                    if block[at] == LF or block[at] == CR:
                        self.end_sentence()
                    at += 1
                    continue
                text = <const char*>&block[at]
                length = 0
                head = 0
                if at + 8 < size:  # count the bytes before the first space or control character, eight at once
                    head = load(text, 8)
                    stops = (head - (SPACE + 1) * ONES) & ~head & (0x80 * ONES)  # the top bit of the first is set
                    before_stop = ((stops & -stops) >> 7) - 1  # all the bits of the bytes before it
                    length = ((before_stop & ONES) * ONES) >> 56
                    head &= before_stop
                if at + length < size and text[length] != SPACE:
                    while at + length < size and not is_space(text[length]):
                        length += 1
                    head = head_of(text, length)
                self.push(Key(text, head, hash_of(text, head, length), length, 0))
                at += length
                if at < size and text[length] == SPACE:
                    at += 1
            self.flush()

    cdef Key describe_escaped(self, token, bint remember) except *:
        """A string with surrogate escapes is the bytes that `keys` decodes to it. Other surrogates make an object."""
        cdef bytes raw
        cdef uint64_t head
        try:
            raw = token.encode("utf-8", "surrogateescape")
        except UnicodeEncodeError:
            return self.describe_object(token, remember)
        if len(raw) >= OBJECT or raw.decode("utf-8", "surrogateescape") != token:
            return self.describe_object(token, remember)
        raw = self.escaped.setdefault(token, raw)
        head = head_of(raw, len(raw))
        return Key(raw, head, hash_of(raw, head, len(raw)), len(raw), 0)

    cdef Key describe_object(self, token, bint remember) except *:
        cdef uint64_t head = self.object_numbers.get(token, len(self.objects))
        if remember and head == <uint64_t>len(self.objects):
            self.object_numbers[token] = head
            self.objects.append(token)
        return Key(NULL, head, hash_of(NULL, head, OBJECT), OBJECT, 0)

    cdef inline Key describe(self, token, bint remember) except *:
        cdef Py_ssize_t length
        cdef const char* text
        cdef uint64_t head
        try:
            if isinstance(token, str):
                text = PyUnicode_AsUTF8AndSize(token, &length)
                if length < OBJECT:
                    head = head_of(text, length)
                    return Key(text, head, hash_of(text, head, length), length, 0)
            elif type(token) is int or isinstance(token, np.integer):
                return integer_key(token if type(token) is int else operator.index(token))
        except (UnicodeEncodeError, OverflowError):
            pass  # huge integers are kept as objects
        if isinstance(token, str):
            return self.describe_escaped(token, remember)
        return self.describe_object(token, remember)

    cdef int find_batch(self, list keys, Py_ssize_t start, int64_t* ids) except -1:
        """The ids, or -1, of up to BATCH keys from `start`. Returns how many."""
        cdef Key wanted[BATCH]
        cdef list held = keys[start:start + BATCH]
        cdef int count = len(held)
        cdef int i
        for i in range(count):
            wanted[i] = self.describe(held[i], False)
            prefetch(&self.slots[wanted[i].hash & self.mask])
        for i in range(count):
            ids[i] = <int64_t>self.probe(&wanted[i]).number - 1
        return count

    cdef int64_t text_id(self, const char* text, uint32_t length) noexcept nogil:
        cdef uint64_t head = head_of(text, length)
        cdef Key key = Key(text, head, hash_of(text, head, length), length, 0)
        return <int64_t>self.probe(&key).number - 1

    cdef int64_t add_text_id(self, const char* text, uint32_t length) except -1 nogil:
        cdef uint64_t head = head_of(text, length)
        cdef Key key = Key(text, head, hash_of(text, head, length), length, 0)
        return self.intern(&key)

    cdef void find_tokens(self, const char* text, const int32_t* edges, Py_ssize_t count, int32_t* ids) noexcept nogil:
        """The id, or -1, of each text[edges[2i]:edges[2i + 1]]. Eight bytes must be readable from each one's start.

        This changes nothing, so several threads may call it at once.
        """
        cdef Key wanted[BATCH]
        cdef Key* key
        cdef Py_ssize_t done = 0
        cdef Py_ssize_t size, i
        while done < count:
            size = min(count - done, BATCH)
            for i in range(size):
                key = &wanted[i]
                key.text = text + edges[2 * (done + i)]
                key.length = edges[2 * (done + i) + 1] - edges[2 * (done + i)]
                key.head = load(key.text, 8) & UINT64_MAX >> 8 * (8 - min(key.length, 8))
                key.hash = hash_of(key.text, key.head, key.length)
                prefetch(&self.slots[key.hash & self.mask])
            for i in range(size):
                ids[done + i] = <int32_t>self.probe(&wanted[i]).number - 1
            done += size

    cdef void expect_integer(self, int64_t value) noexcept nogil:
        prefetch(&self.slots[integer_key(value).hash & self.mask])

    cdef int64_t integer_id(self, int64_t value, bint add) except -2 nogil:
        cdef Key key = integer_key(value)
        return self.intern(&key) if add else <int64_t>self.probe(&key).number - 1

    cdef int push_strings(self, list words) except -1:
        """Append a list of ordinary strings without copying it, which is safe as no Python code runs meanwhile.

        Returns 0, and appends nothing, if it holds anything else.
        """
        cdef Py_ssize_t size = PyList_GET_SIZE(words)
        cdef Py_ssize_t tokens_before = self.n_tokens
        cdef Py_ssize_t i, length
        cdef PyObject* token
        cdef const char* text
        cdef uint64_t head
        self.reserve(size)
        for i in range(size):
            if i + TOKENS_AHEAD < size:
                expect_token(PyList_GET_ITEM(words, i + TOKENS_AHEAD))
            token = PyList_GET_ITEM(words, i)
            if not PyUnicode_CheckExact(token):
                break
            if PyUnicode_IS_COMPACT_ASCII(token):
                text = <const char*>PyUnicode_DATA(token)
                length = PyUnicode_GET_LENGTH(token)
            else:
                try:
                    text = PyUnicode_AsUTF8AndSize(<object>token, &length)
                except UnicodeEncodeError:
                    break
            if length >= OBJECT:
                break
            head = head_of(text, length)
            self.push(Key(text, head, hash_of(text, head, length), length, 0))
        else:
            return 1
        self.batched = 0
        self.n_tokens = tokens_before
        return 0

    def add_sentences(self, sentences, list ends=None, pause=None):
        """Encode an iterable of token sequences, and return how many there were. `ends` gets the offset after each.

        `pause` is called now and then between sentences.
        """
        cdef Py_ssize_t count = 0
        cdef Py_ssize_t pause_at = 0
        cdef tuple words
        for sentence in sentences:
            count += 1
            if type(sentences) is list:
                expect_sentence(sentences, count)
            if type(sentence) is not list or not self.push_strings(sentence):
                words = tuple(sentence) if type(sentence) is list else as_tuple(sentence, count)
                self.reserve(len(words))
                try:
                    for token in words:
                        self.push(self.describe(token, True))
                except TypeError as error:
                    raise TypeError(f"sentence {count} holds {token!r:.60}, which cannot be a token ({error}); "
                                    "a corpus is a list of sentences, and a sentence a flat list of tokens") from None
            self.end_sentence()
            self.flush()
            if ends is not None:
                ends.append(self.n_tokens)
            if self.n_tokens + count >= pause_at:
                if pause is not None:
                    pause()
                pause_at = self.n_tokens + count + TOKENS_BETWEEN_PAUSES
                PyErr_CheckSignals()
                with nogil:  # let other threads run
                    pass
        return count

    def add_integers(self, const int64_t[::1] values):
        """Append integer tokens, without ending any sentence."""
        cdef Py_ssize_t i
        self.reserve(values.shape[0])
        with nogil:
            for i in range(values.shape[0]):
                self.push(integer_key(values[i]))
            self.flush()

    def absorb(self, Encoder scanner not None):
        """Move here the text that a scanner has scanned. A scanner serves one encoder only."""
        cdef Py_ssize_t known = 0
        cdef Py_ssize_t i
        cdef Key key
        if scanner.generation == self.generation:
            known = len(scanner.translation) // sizeof(uint32_t)
        scanner.generation = self.generation
        PyByteArray_Resize(scanner.translation, 4 * scanner.n_keys)
        cdef uint32_t* translation = <uint32_t*>PyByteArray_AS_STRING(scanner.translation)
        self.reserve(scanner.n_tokens)
        cdef uint32_t* source = scanner.tokens
        cdef uint32_t* target = self.tokens + self.n_tokens
        with nogil:
            if scanner.ends_earlier:
                self.end_sentence()
            for i in range(known, <Py_ssize_t>scanner.n_keys):
                key = scanner.key_of(i)
                translation[i] = self.intern(&key)
            for i in range(scanner.n_tokens):
                target[i] = translation[id_of(source[i])] | (source[i] & end_bit())
        self.n_tokens += scanner.n_tokens
        scanner.n_tokens = 0
        scanner.ends_earlier = False

    def renumber(self, uint32_t[::1] tokens):
        """A new encoder of just the keys in `tokens`, which are changed to its ids."""
        cdef Encoder fresh = Encoder()
        cdef int64_t[::1] new_ids = np.full(self.n_keys, -1, np.int64)
        cdef Py_ssize_t i, number
        cdef Key key
        fresh.objects = self.objects
        fresh.object_numbers = self.object_numbers
        for i in range(tokens.shape[0]):
            number = id_of(tokens[i])
            if number >= new_ids.shape[0]:
                raise IndexError("a token's id is out of range")
            if new_ids[number] < 0:
                key = self.key_of(number)
                new_ids[number] = fresh.intern(&key)
            tokens[i] = new_ids[number] | (tokens[i] & end_bit())
        return fresh

    def ids(self, keys):
        """The id of each key, adding those that are new. No tokens may be waiting."""
        self.add_sentences([keys])
        return (self.take() & 0x7FFFFFFF).astype(np.int64)

    def __reduce__(self):
        return from_keys, (self.keys(np.arange(self.n_keys)),)

    def take(self):
        """Hand over the tokens collected so far."""
        buffer = self.buffer
        self.buffer = bytearray()
        PyByteArray_Resize(buffer, 4 * self.n_tokens)
        self.n_tokens = 0
        self.ends_earlier = False
        return np.frombuffer(buffer, np.uint32)

    def clear(self):
        """Forget all keys and tokens."""
        self.take()
        self.n_keys = 0
        self.arena_size = 0
        self.objects = []
        self.object_numbers = {}
        self.generation += 1
        self.escaped = {}
        self.rehash(self.mask + 1)

    def keys(self, ids):
        """The token that each id stands for. Bytes that are not UTF-8 become surrogate escapes."""
        cdef Entry* entry
        cdef int64_t number
        cdef const int64_t[::1] wide_ids = np.ascontiguousarray(ids, np.int64)
        keys = []
        for number in wide_ids:
            if not 0 <= number < <int64_t>self.n_keys:
                raise IndexError(f"no token has the id {number}")
            entry = &self.entries[number]
            if entry.length == INTEGER:
                keys.append(<int64_t>entry.head)
            elif entry.length == OBJECT:
                keys.append(self.objects[entry.head])
            else:
                keys.append(PyUnicode_DecodeUTF8(self.arena + entry.start, entry.length, "surrogateescape"))
        return keys

    def find(self, keys):
        """The id of each token, or -1."""
        cdef list listed = list(keys)
        cdef int64_t[::1] ids = np.empty(len(listed), np.int64)
        cdef Py_ssize_t done = 0
        while done < ids.shape[0]:
            done += self.find_batch(listed, done, &ids[done])
        return np.asarray(ids)


def from_keys(keys):
    """An encoder that numbers these keys in order."""
    encoder = Encoder()
    encoder.ids(keys)
    return encoder


cdef tuple as_tuple(sentence, Py_ssize_t number):
    if isinstance(sentence, (str, bytes)):
        raise TypeError(f"sentence {number} is the string {sentence!r:.60}, not a list of tokens; "
                        "tokenise it first, for example with text.split()")
    if isinstance(sentence, np.ndarray) and sentence.ndim:
        return tuple(sentence.tolist())
    try:
        tokens = iter(sentence)
    except TypeError:
        raise TypeError(f"sentence {number} is {sentence!r:.60}, not a list of tokens") from None
    return tuple(tokens)


def tally(const uint32_t[::1] tokens, int64_t[::1] counts, Py_ssize_t open_length):
    """Add to each id's count. `open_length` tokens of the first sentence came before these.

    Returns the number of sentences that end, the length of the longest, and the next `open_length`.
    """
    cdef Py_ssize_t start = -open_length
    cdef Py_ssize_t sentences = 0
    cdef Py_ssize_t longest = 0
    cdef Py_ssize_t i
    cdef bint ends
    with nogil:
        for i in range(tokens.shape[0]):
            if id_of(tokens[i]) >= counts.shape[0]:
                with gil:
                    raise IndexError("a token's id is out of range")
            counts[id_of(tokens[i])] += 1
            ends = tokens[i] >= end_bit()
            longest = max(longest, i + 1 - start)
            # Selections and not a branch, which would be mispredicted at every end of a sentence.
            sentences += 1 if ends else 0
            start = i + 1 if ends else start
    return sentences, longest, tokens.shape[0] - start
