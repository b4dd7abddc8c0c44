# What the models that learn from windows of text have in common.


# The windows around ROWS neighbouring positions. Window r is from low[r] to high[r], less its centre.
cdef struct Band:
    quad lows, highs, centres
    int low[ROWS]
    int high[ROWS]
    int start, stop         # the positions in any of them
    bint is_whole           # all have the full radius on both sides

cdef inline int next_radius(State* s) noexcept nogil:
    """Radii go round in strides from a random start: uniform at each position, and easy on the branch predictor."""
    s.phase += s.stride - (s.window if s.phase + s.stride >= s.window else 0)
    return min(1 + s.phase if s.shrink_windows else s.window, s.chunk.reach)


cdef inline void want_position(State* s, int input_at, int target_at) noexcept nogil:
    if s.pooled:
        want_input(s, s.chunk.words + input_at)
    else:
        want(&s.tile, s.input_rows[0][input_at])
    if s.negatives.per_target:
        want(&s.tile, s.output_rows[target_at])
    if s.hierarchical:
        want_path(&s.tile, &s.tree, s.chunk.words + target_at)


cdef inline void find_band(State* s, Band* band, int at, int count) noexcept nogil:
    """Draw the windows of `count` positions from `at`. Any other windows are empty."""
    cdef int radius = next_radius(s), r
    for r in range(ROWS):
        band.low[r] = max(at + r - radius, s.chunk.first[at + r]) if r < count else at + r
        band.high[r] = min(at + r + radius, s.chunk.last[at + r]) if r < count else at + r
    band.lows = make_quad(band.low[0], band.low[1], band.low[2], band.low[3])
    band.highs = make_quad(band.high[0], band.high[1], band.high[2], band.high[3])
    band.centres = same(at) + make_quad(0, 1, 2, 3)
    band.start, band.stop = band.low[0], band.high[count - 1] + 1
    band.is_whole = (count == ROWS) & (s.chunk.first[at + 3] <= at - radius) & (s.chunk.last[at] >= at + 3 + radius)


cdef inline quad band_of(const Band* band, int position) noexcept nogil:
    """1 for each window that holds this position."""
    return between(position, band.lows, band.highs) - between(position, band.centres, band.centres)
