from libc.stdint cimport int64_t, uint64_t


cdef extern from "simd.h" nogil:
    # Declared as floats so that they take ordinary operators.
    ctypedef float vec
    ctypedef float quad
    enum: LANES
    enum: REGISTERS

    vec splat(float x)
    vec in_register(vec x)
    vec* from_offset(vec* row, int offset)
    quad make_quad(float a, float b, float c, float d)
    quad between(float x, quad low, quad high)
    vec masked(vec x, vec mask)
    vec lesser(vec a, vec b)
    vec greater(vec a, vec b)
    vec shift_exponent(vec x, vec exponent)
    vec inverse_root(vec x)
    vec tagged(vec x, int tag)
    vec totals(vec* vectors)
    void in_spans(void (*function)(void*, int, int) noexcept nogil, void* data, int width)
    bint seldom(bint condition)
    int leading_zeros(uint64_t x)
    void prefetch(const void* address)
    void prefetch_to_write(const void* address)
    int64_t fetch_add(int64_t* counter, int64_t n)
    int64_t load_acquire(int64_t* counter)
    void give_way()
    bint has_avx2()
    bint has_avx512()
