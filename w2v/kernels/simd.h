/* Vector types and the few things Cython cannot say. Needs the vector extensions of GCC or Clang. */
#pragma once
#include <stdint.h>

#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
#define REGISTERS 32
#else
#define REGISTERS 16
#endif

#define SMALL static inline __attribute__((always_inline))
/* Register blocks are written as `cdef inline` functions of a size that is constant only once they are inlined. */
#undef CYTHON_INLINE
#define CYTHON_INLINE inline __attribute__((always_inline, unused))

typedef float vec __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));
typedef int32_t ivec __attribute__((vector_size(4 * LANES)));
typedef uint32_t uvec __attribute__((vector_size(4 * LANES)));
typedef int32_t iquad __attribute__((vector_size(16)));

SMALL vec splat(float x) { return x - (vec){0}; }
SMALL quad make_quad(float a, float b, float c, float d) { return (quad){a, b, c, d}; }

/* Keeps GCC from loading a value again for each use, which would make loops wait on loads. */
SMALL vec in_register(vec x) {
#if defined(__x86_64__)
    __asm__("" : "+v"(x));
#endif
    return x;
}

/* row + offset. Keeps GCC from setting aside a register for every constant that is added to it afterwards. */
SMALL vec *from_offset(vec *row, int offset) {
    row += offset;
    __asm__("" : "+r"(row));
    return row;
}

/* 1 in each lane where low <= x <= high, else 0. */
SMALL quad between(float x, quad low, quad high) {
    return (quad)((low <= x) & (x <= high) & (iquad)make_quad(1, 1, 1, 1));
}

/* x in the lanes where `mask` has all its bits set, and 0 in the others, even if x is not finite there. */
SMALL vec masked(vec x, vec mask) { return (vec)((ivec)x & (ivec)mask); }

/* Both give b where a is NaN. */
#if defined(__AVX2__)
SMALL vec lesser(vec a, vec b) { __asm__("vminps %2, %1, %0" : "=v"(a) : "v"(a), "v"(b)); return a; }
SMALL vec greater(vec a, vec b) { __asm__("vmaxps %2, %1, %0" : "=v"(a) : "v"(a), "v"(b)); return a; }
#else
SMALL vec lesser(vec a, vec b) { ivec m = a < b; return (vec)((m & (ivec)a) | (~m & (ivec)b)); }
SMALL vec greater(vec a, vec b) { ivec m = a > b; return (vec)((m & (ivec)a) | (~m & (ivec)b)); }
#endif

/* x times 2^n, where the integer n sits in the low bits of `exponent`. */
SMALL vec shift_exponent(vec x, vec exponent) { return (vec)((uvec)x + ((uvec)exponent << 23)); }

/* 1 / sqrt(x) to 0.2%: halving the exponent gives a guess, and one step of Newton's method improves it. */
SMALL vec inverse_root(vec x) {
    vec guess = (vec)(0x5F3759DF - ((uvec)x >> 1));
    return guess * (1.5f - 0.5f * x * guess * guess);
}

/* x with its lowest byte replaced, so that the least of several such values tells which it was. */
SMALL vec tagged(vec x, int tag) { return (vec)(((ivec)x & ~255) | tag); }

#if defined(__clang__)
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (ivec){__VA_ARGS__})
#endif
#define LIST(...) __VA_ARGS__
/* Makes n vectors of the first 2n in v, each the sum of two shuffles of a pair. */
#define HALVE(v, n, first, second) \
    for (int i = 0; i < n; i++) v[i] = SHUFFLE(v[2 * i], v[2 * i + 1], first) + SHUFFLE(v[2 * i], v[2 * i + 1], second)

/* Lane i of the result is the sum of the lanes of v[i]. Overwrites v.
   The rounds are spelled out, because GCC leaves a loop over them rolled up, and v in memory. */
SMALL vec totals(vec *v) {
#if LANES == 16 /* the early rounds, which are most of the work, stay within quads, where shuffles are quick */
#define WITHIN_QUADS(v, n)                                                         \
    HALVE(v, n, LIST(0, 2, 16, 18, 4, 6, 20, 22, 8, 10, 24, 26, 12, 14, 28, 30), \
          LIST(1, 3, 17, 19, 5, 7, 21, 23, 9, 11, 25, 27, 13, 15, 29, 31))
#define ACROSS_QUADS(v, n)                                                         \
    HALVE(v, n, LIST(0, 1, 2, 3, 8, 9, 10, 11, 16, 17, 18, 19, 24, 25, 26, 27), \
          LIST(4, 5, 6, 7, 12, 13, 14, 15, 20, 21, 22, 23, 28, 29, 30, 31))
    WITHIN_QUADS(v, 8);
    WITHIN_QUADS(v, 4);
    ACROSS_QUADS(v, 2);
    ACROSS_QUADS(v, 1);
#elif LANES == 8
    HALVE(v, 4, LIST(0, 2, 8, 10, 4, 6, 12, 14), LIST(1, 3, 9, 11, 5, 7, 13, 15));
    HALVE(v, 2, LIST(0, 2, 8, 10, 4, 6, 12, 14), LIST(1, 3, 9, 11, 5, 7, 13, 15));
    HALVE(v, 1, LIST(0, 1, 2, 3, 12, 13, 14, 15), LIST(4, 5, 6, 7, 8, 9, 10, 11));
#else
    HALVE(v, 2, LIST(0, 2, 4, 6), LIST(1, 3, 5, 7));
    HALVE(v, 1, LIST(0, 2, 4, 6), LIST(1, 3, 5, 7));
#endif
    return v[0];
}

/* Calls f(data, first, span) over [0, width) with `span` a constant, so that f can hold that many vectors in registers. */
#define SPAN(f, data, n) case n: f(data, first_, n); break;
#define in_spans(f, data, width)                                                                   \
    for (int first_ = 0, left_ = width; left_ > 0; first_ += 13, left_ -= 13)                      \
        switch (left_ < 13 ? left_ : 13) {                                                         \
            SPAN(f, data, 1) SPAN(f, data, 2) SPAN(f, data, 3) SPAN(f, data, 4) SPAN(f, data, 5)   \
            SPAN(f, data, 6) SPAN(f, data, 7) SPAN(f, data, 8) SPAN(f, data, 9) SPAN(f, data, 10)  \
            SPAN(f, data, 11) SPAN(f, data, 12) SPAN(f, data, 13)                                  \
        }

#define seldom(condition) __builtin_expect(condition, 0)
#define leading_zeros(x) __builtin_clzll(x)
#define prefetch(address) __builtin_prefetch(address)
#define prefetch_to_write(address) __builtin_prefetch(address, 1)
#define fetch_add(counter, n) __atomic_fetch_add(counter, n, __ATOMIC_ACQ_REL)
#define load_acquire(counter) __atomic_load_n(counter, __ATOMIC_ACQUIRE)

#if defined(_WIN32)
__declspec(dllimport) int __stdcall SwitchToThread(void);
#define give_way() SwitchToThread()
#else
#include <sched.h>
#define give_way() sched_yield()
#endif

#if defined(__x86_64__)
/* Whether the CPU has these extended features besides FMA, and the system saves these registers. */
SMALL int has_features(uint32_t features, uint32_t registers) {
    const uint32_t fma_and_xgetbv = 1 << 12 | 1 << 27;
    uint32_t a, b, c, d;
    __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(1), "c"(0));
    if ((c & fma_and_xgetbv) != fma_and_xgetbv) return 0;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    if ((a & registers) != registers) return 0;
    __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(7), "c"(0));
    return (b & features) == features;
}
#define has_avx2() has_features(1 << 5, 0x06)
#define has_avx512() has_features(1 << 5 | 1 << 16 | 1 << 17 | 1u << 31, 0xE6) /* with F, DQ and VL */
#else
#define has_avx2() 0
#define has_avx512() 0
#endif
