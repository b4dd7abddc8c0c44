# The one update: an SGD step for every (input, output) cell of a small tile.

from libc.math cimport logf, sqrtf
from libc.stdint cimport int32_t

from w2v.kernels._simd cimport (LANES, REGISTERS, between, fetch_add, from_offset, give_way, greater, in_register,
                                in_spans, inverse_root, leading_zeros, lesser, load_acquire, make_quad, masked,
                                prefetch, prefetch_to_write, quad, seldom, shift_exponent, splat, tagged, totals,
                                vec)

cdef enum:
    ROWS = 4                        # inputs in a tile, and lanes in a quad
    BLOCK = REGISTERS // 8          # outputs scored together
    CELLS = BLOCK * ROWS
    SPAN = 3                        # vectors of a row updated together: with ROWS, as many as the registers allow
    WANTED = 256
    FAR_WRONG = 6                   # a score this far on the wrong side may be the mark of an earlier overshoot
    DEFAULT_WIDTH = (100 + LANES - 1) // LANES

# For inference: the one row that learns, while all others are only read. It is, or starts, each of a tile's inputs.
cdef struct Learner:
    vec mask
    quad shares         # how much of each input's change it takes
    vec* row
    int width

# Rows are not padded, so a row's last vector runs on into the next row. The step masks those lanes in the inputs:
# then they add nothing to any score, and every update writes back to them what it has just read.
#
# A cell's loss is weight x softplus(score) - target x score: `target` pairs labelled 1 and the rest labelled 0.
cdef struct Tile:
    vec mask            # has all bits set in the lanes of a row's last vector that belong to it
    vec tails[ROWS]     # scratch: the last vector of each input, masked
    vec* inputs[ROWS]
    Tile* sources       # NULL, or the rows that the inputs were pooled from, which take their change instead
    Learner* learner    # NULL, or the only row that takes any change
    vec** outputs
    vec** own           # the first `n_own` outputs have a row for each input, instead of one for all
    quad* target        # for each output, one lane for each input
    quad* weight
    quad* gradient      # scratch
    int n_outputs       # an even number; the arrays have room to fill the last block
    int n_own
    bint only_own       # all outputs are of that kind, and only the first own_counts[r] are real for input r
    int own_counts[ROWS]
    int input           # scratch: the one that is being updated
    int width           # vectors in a row
    float rate          # 0 only measures the loss, and writes nothing
    bint softmax        # instead, each input's scores compete, and a weight of 0 takes a cell out
    float most_error    # 0, or a limit on the sum of the sizes of each input's errors
    float leeway        # added to FAR_WRONG
    bint track_loss
    vec loss            # running totals, emptied by the owner
    vec squared_scores
    # Rows that later steps need. Asking for them a few at a time lets the arithmetic hide the wait.
    const vec* wanted[WANTED]
    unsigned int n_wanted, n_fetched, fetch_rate


cdef inline void fetch_line(const float* line, bint to_write) noexcept nogil:
    if to_write:
        prefetch_to_write(line)
    else:
        prefetch(line)


cdef inline void fetch_row(const vec* row, int width, bint to_write) noexcept nogil:
    cdef const float* line = <const float*>row
    cdef const float* last = <const float*>(row + width) - 1
    while line + 48 < last:
        fetch_line(line, to_write)
        fetch_line(line + 16, to_write)
        fetch_line(line + 32, to_write)
        fetch_line(line + 48, to_write)
        line += 64
    fetch_line(min(line, last), to_write)
    fetch_line(min(line + 16, last), to_write)
    fetch_line(min(line + 32, last), to_write)
    fetch_line(last, to_write)


cdef inline void fetch(const vec* row, int width) noexcept nogil:
    fetch_row(row, width, False)


cdef inline void want(Tile* tile, const vec* row) noexcept nogil:
    tile.wanted[tile.n_wanted % WANTED] = row
    tile.n_wanted += 1


cdef inline void fetch_some(Tile* tile, int width) noexcept nogil:
    cdef unsigned int i, stop = min(tile.n_fetched + tile.fetch_rate, tile.n_wanted)
    for i in range(tile.n_fetched, stop):
        fetch_row(tile.wanted[i % WANTED], width, True)
    tile.n_fetched = stop


cdef inline vec exp_of_minus(vec x) noexcept nogil:
    """As 2^t: the integer nearest t goes into the exponent bits and a cubic covers the rest, to 1e-4."""
    cdef vec t = greater(lesser(x * splat(-1.442695), splat(30)), splat(-30))
    cdef vec rounded = t + splat(12582912)  # 1.5 x 2^23 leaves no room for a fraction
    cdef vec f = t - (rounded - splat(12582912))
    cdef vec power = splat(1) + f * (splat(0.693283) + f * (splat(0.242211) + f * splat(0.055009)))
    return shift_exponent(power, rounded)


cdef inline vec sigmoid(vec x) noexcept nogil:
    return splat(1) / (splat(1) + exp_of_minus(x))


cdef inline vec softplus(vec x, vec probability) noexcept nogil:
    """log(1 + e^x) = max(x, 0) - log(1 - u), where u = sigmoid(-|x|); the logarithm is the series of 2 atanh."""
    cdef vec u = lesser(probability, splat(1) - probability)
    cdef vec z = u / (splat(2) - u)
    cdef vec zz = z * z
    return greater(x, splat(0)) + z * (splat(2) + zz * (splat(2. / 3) + zz * (splat(2. / 5) + zz * splat(2. / 7))))


cdef inline quad fold(vec x) noexcept nogil:
    cdef quad total = (<quad*>&x)[0]
    cdef int part
    for part in range(1, LANES // ROWS):
        total += (<quad*>&x)[part]
    return total


cdef inline float lane_sum(vec x) noexcept nogil:
    cdef quad total = fold(x)
    return ((<float*>&total)[0] + (<float*>&total)[2]) + ((<float*>&total)[1] + (<float*>&total)[3])


cdef inline vec tail_mask(Py_ssize_t dim) noexcept nogil:
    cdef int32_t lanes[LANES]
    cdef int lane
    for lane in range(LANES):
        lanes[lane] = -1 if lane <= (dim - 1) % LANES else 0
    return (<vec*>lanes)[0]


cdef inline void add_products(vec* sums, vec value, vec** own, vec** shared, Py_ssize_t k, Py_ssize_t r, int count,
                              int n_own) noexcept nogil:
    """Multiply vector k of input r, which is `value`, by that of each output."""
    cdef Py_ssize_t o
    for o in range(n_own):
        sums[o * ROWS + r] += own[o * ROWS + r][k] * value
    for o in range(n_own, count):
        sums[o * ROWS + r] += shared[o][k] * value


cdef inline void score_block(Tile* tile, int width, int first, int count, int n_own) noexcept nogil:
    """Leave in `gradient` the dot products of `count` outputs, and zeros for the rest of their block."""
    cdef vec sums[CELLS]
    cdef vec value
    cdef vec** own = tile.own + first * ROWS
    cdef vec** shared = tile.outputs + first
    cdef Py_ssize_t k, o, r
    fetch_some(tile, width)
    for r in range(ROWS):
        for o in range(BLOCK):
            value = own[o * ROWS + r][0] if o < n_own else shared[o][0] if o < count else splat(0)
            sums[o * ROWS + r] = value * (tile.inputs[r][0] if width > 1 else tile.tails[r]) if o < count else value
    for k in range(1, width - 1):
        for r in range(ROWS):
            add_products(sums, in_register(tile.inputs[r][k]), own, shared, k, r, count, n_own)
    if width > 1:
        for r in range(ROWS):
            add_products(sums, in_register(tile.tails[r]), own, shared, width - 1, r, count, n_own)
    for k in range(CELLS // LANES):
        (<vec*>&tile.gradient[first])[k] = totals(&sums[k * LANES])


cdef inline void score(Tile* tile, int width) noexcept nogil:
    cdef int first = 0, o, r
    for r in range(ROWS):
        tile.tails[r] = masked(tile.inputs[r][width - 1], tile.mask)
    for o in range(tile.n_outputs, tile.n_outputs + BLOCK - 2):  # these weigh nothing, and are not updated
        tile.outputs[o], tile.target[o], tile.weight[o] = tile.inputs[0], same(0), same(0)
    while first + 1 < tile.n_own:
        for o in range(tile.n_own, first + BLOCK):
            for r in range(ROWS):
                tile.own[o * ROWS + r] = tile.outputs[o]
        score_block(tile, width, first, BLOCK, BLOCK)
        first += BLOCK
    if first < tile.n_own:
        score_block(tile, width, first, BLOCK, 1)
        first += BLOCK
    while first + 2 < tile.n_outputs:
        score_block(tile, width, first, BLOCK, 0)
        first += BLOCK
    if first < tile.n_outputs:
        score_block(tile, width, first, 2, 0)


cdef inline int cell_vectors(const Tile* tile) noexcept nogil:
    return (tile.n_outputs * ROWS + LANES - 1) // LANES


cdef inline float differentiate(Tile* tile) noexcept nogil:
    """Turn the scores into gradients. Returns 0 or, if some score is far wrong, how wrong they all are together."""
    cdef vec* target = <vec*>tile.target
    cdef vec* weight = <vec*>tile.weight
    cdef vec* cells = <vec*>tile.gradient
    cdef vec rate = splat(tile.rate), squares = splat(0), wrong = splat(0), worst = splat(0), x, probability, error
    cdef vec far_wrong = splat(FAR_WRONG + tile.leeway)
    cdef int k
    for k in range(cell_vectors(tile)):
        x = cells[k]
        probability = sigmoid(x)
        squares += x * x
        error = target[k] - weight[k] * probability
        cells[k] = rate * error
        wrong -= lesser(error * x, splat(0))
        worst = lesser(error * x + far_wrong * weight[k], worst)
        if tile.track_loss:
            tile.loss += weight[k] * softplus(x, probability) - target[k] * x
    tile.squared_scores += squares
    return lane_sum(wrong) if lane_sum(worst) else 0


cdef inline vec per_input(vec x) noexcept nogil:
    """Lanes that are ROWS apart belong to one input. Each gets their sum."""
    cdef quad total = fold(x)
    cdef int part
    for part in range(LANES // ROWS):
        (<quad*>&x)[part] = total
    return x


cdef void clip_gradients(Tile* tile) noexcept nogil:
    cdef vec* cells = <vec*>tile.gradient
    cdef vec total = splat(1e-30)
    cdef int k, n = cell_vectors(tile)
    for k in range(n):
        total += greater(cells[k], -cells[k])
    total = lesser(splat(tile.rate * tile.most_error) / per_input(total), splat(1))
    for k in range(n):
        cells[k] *= total


cdef float differentiate_softmax(Tile* tile) noexcept nogil:
    """Like `differentiate`. An input is as wrong as its target's score is behind the best."""
    cdef vec* target = <vec*>tile.target
    cdef vec* weight = <vec*>tile.weight
    cdef vec* cells = <vec*>tile.gradient
    cdef vec most = cells[0], total = splat(0), loss = splat(0), rate = splat(tile.rate)
    cdef float* mosts = <float*>&most
    cdef float* sums = <float*>&total
    cdef int k, lane, n = cell_vectors(tile)
    for k in range(n):
        most = greater(most, cells[k])
    for lane in range(ROWS, LANES + LANES - ROWS):
        mosts[lane % LANES] = max(mosts[lane % LANES], mosts[(lane - ROWS) % LANES])
    for k in range(n):
        loss += target[k] * (most - cells[k])
        cells[k] = weight[k] * exp_of_minus(most - cells[k])
        total += cells[k]
    cdef float wrong = lane_sum(loss) if lane_sum(greater(loss - splat(FAR_WRONG + tile.leeway), splat(0))) else 0
    total = per_input(total)
    for lane in range(ROWS):
        (<float*>&loss)[lane] += logf(sums[lane] or 1)
    total = splat(1) / greater(total, splat(1e-30))
    for k in range(n):
        cells[k] = rate * (target[k] - cells[k] * total)
    tile.squared_scores += loss * loss + most * most
    if tile.track_loss:
        tile.loss += loss
    return wrong


cdef float squared_step(const Tile* tile) noexcept nogil:
    """The squared length of all the changes that `update` is about to make, if an output's own rows were one."""
    cdef vec inputs[ROWS]
    cdef vec changes[ROWS]
    cdef vec squares = splat(0), mask, change, g
    cdef const float* gradient = <const float*>tile.gradient
    cdef Py_ssize_t k, o, r
    for k in range(tile.width):
        mask = tile.mask if k == tile.width - 1 else tail_mask(LANES)
        for r in range(ROWS):
            inputs[r], changes[r] = masked(tile.inputs[r][k], mask), splat(0)
        for o in range(tile.n_outputs):
            change = splat(0)
            for r in range(ROWS):
                g = splat(gradient[o * ROWS + r])
                changes[r] += g * (tile.own[o * ROWS + r] if o < tile.n_own else tile.outputs[o])[k]
                change += g * inputs[r]
            squares += change * change
        for r in range(ROWS):
            squares += masked(changes[r] * changes[r], mask)
    return lane_sum(squares)


cdef void shorten_step(Tile* tile, float wrong) noexcept nogil:
    """Stop the step where the wrong scores reach 0 on average, as Polyak's step size does.

    Past four times that length a step makes its rows longer, so that the next overshoots by more, and the weights run
    away. A step within it makes them shorter. At the usual rates a step is far shorter anyway, and stays as it is.
    """
    cdef float share = tile.rate * wrong / (squared_step(tile) + <float>1e-30)
    cdef int k
    if share < 1:
        for k in range(cell_vectors(tile)):
            (<vec*>tile.gradient)[k] *= splat(share)


cdef inline void sweep(Tile* tile, int first, int span, vec* changes, const vec* inputs, bint gather,
                       bint spread) noexcept nogil:
    """Two small matrix products: gather the inputs' `changes` from the outputs, and spread the `inputs` into them."""
    cdef vec values[SPAN]
    cdef vec g
    cdef vec* row
    cdef vec** outputs = tile.outputs
    cdef vec** own = tile.own
    cdef float* gradient = <float*>tile.gradient
    cdef Py_ssize_t k, o, r, n = tile.n_outputs, n_own = tile.n_own
    if gather:
        for o in range(n_own):
            for r in range(ROWS):
                row, g = from_offset(own[o * ROWS + r], first), splat(gradient[o * ROWS + r])
                for k in range(span):
                    changes[r * SPAN + k] += g * row[k]
    for o in range(n_own, n):
        row = from_offset(outputs[o], first)
        for k in range(span):
            values[k] = in_register(row[k])
        if gather:
            for r in range(ROWS):
                g = in_register(splat(gradient[o * ROWS + r]))
                for k in range(span):
                    changes[r * SPAN + k] += g * values[k]
        if spread:
            for r in range(ROWS):
                g = in_register(splat(gradient[o * ROWS + r]))
                for k in range(span):
                    values[k] += g * inputs[r * SPAN + k]
        if spread:
            for k in range(span):
                row[k] = values[k]
    if spread:  # last, because two inputs may have the same row, and both should read it unchanged
        for o in range(n_own):
            for r in range(ROWS):
                row, g = from_offset(own[o * ROWS + r], first), splat(gradient[o * ROWS + r])
                for k in range(span):
                    row[k] += g * inputs[r * SPAN + k]


cdef inline void read_inputs(const Tile* tile, int first, int span, bint is_last, vec* inputs) noexcept nogil:
    cdef Py_ssize_t k, r
    for r in range(ROWS):
        for k in range(span):
            inputs[r * SPAN + k] = tile.inputs[r][first + k]
        if is_last:
            inputs[r * SPAN + span - 1] = tile.tails[r]


cdef inline void update_span(Tile* tile, int width, int first, int span) noexcept nogil:
    """`span` vectors of every row. It takes 32 registers to hold both the inputs and their changes, for one sweep."""
    cdef vec inputs[ROWS * SPAN]
    cdef vec changes[ROWS * SPAN]
    cdef vec* row
    cdef Py_ssize_t k, r
    cdef bint at_once = REGISTERS == 32
    cdef bint is_last = first + span == width
    fetch_some(tile, width)
    for k in range(ROWS * SPAN):
        changes[k] = splat(0)
    if at_once:
        read_inputs(tile, first, span, is_last, inputs)
    sweep(tile, first, span, changes, inputs, True, at_once)
    if not at_once and not tile.sources:
        read_inputs(tile, first, span, is_last, inputs)
    if is_last:
        for r in range(ROWS):
            changes[r * SPAN + span - 1] = masked(changes[r * SPAN + span - 1], tile.mask)
    if tile.sources:
        sweep(tile.sources, first, span, NULL, changes, False, True)
    else:
        for r in range(ROWS):
            row = from_offset(tile.inputs[r], first)
            for k in range(span):
                row[k] += changes[r * SPAN + k]
    fetch_some(tile, width)
    if not at_once:
        if tile.sources:
            read_inputs(tile, first, span, is_last, inputs)
        sweep(tile, first, span, changes, inputs, False, True)


cdef inline bint takes_whole_span(int vectors_left) noexcept nogil:
    """A lone last vector would be slow, so the last four go as two and two."""
    return vectors_left >= SPAN and vectors_left != SPAN + 1


cdef inline void update(Tile* tile, int width) noexcept nogil:
    cdef int first = 0
    while takes_whole_span(width - first):
        update_span(tile, width, first, SPAN)
        first += SPAN
    while width - first >= 2:
        update_span(tile, width, first, 2)
        first += 2
    if first < width:
        update_span(tile, width, first, 1)


cdef inline void update_own_span(void* data, int first, int span) noexcept nogil:
    """One input and its own outputs. With no other input to hold, the registers take a longer span of it."""
    cdef Tile* tile = <Tile*>data
    cdef vec inputs[16]
    cdef vec changes[16]
    cdef vec g, value
    cdef vec* row = from_offset(tile.inputs[tile.input], first)
    cdef vec** own = tile.own + tile.input
    cdef const float* gradient = <const float*>tile.gradient + tile.input
    cdef bint is_last = first + span == tile.width
    cdef Py_ssize_t k, o, count = tile.own_counts[tile.input]
    for k in range(span):
        inputs[k], changes[k] = row[k], splat(0)
    if is_last:
        inputs[span - 1] = tile.tails[tile.input]
    for o in range(count):
        row, g = from_offset(own[o * ROWS], first), splat(gradient[o * ROWS])
        for k in range(span):
            value = in_register(row[k])
            changes[k] += g * value
            row[k] = value + g * inputs[k]
    if is_last:
        changes[span - 1] = masked(changes[span - 1], tile.mask)
    if tile.sources:
        for o in range(tile.sources.n_outputs):
            g = splat((<float*>tile.sources.gradient)[o * ROWS + tile.input])
            if (<float*>&g)[0]:
                row = from_offset(tile.sources.outputs[o], first)
                for k in range(span):
                    row[k] += g * changes[k]
    else:
        row = from_offset(tile.inputs[tile.input], first)
        for k in range(span):
            row[k] += changes[k]


cdef void update_own(Tile* tile) noexcept nogil:
    cdef int r
    for r in range(ROWS):
        tile.input = r
        fetch_some(tile, tile.width)
        in_spans(update_own_span, tile, tile.width)


cdef inline void update_learner_span(void* data, int first, int span) noexcept nogil:
    """The inputs' changes all go to one row, so a shared output's gradients are added up first."""
    cdef Tile* tile = <Tile*>data
    cdef Learner* learner = tile.learner
    cdef vec changes[16]
    cdef quad shared
    cdef float* gradient = <float*>&shared
    cdef vec* row
    cdef vec g
    cdef Py_ssize_t k, o, r
    for k in range(span):
        changes[k] = splat(0)
    for o in range(tile.n_own):
        shared = tile.gradient[o] * learner.shares
        for r in range(ROWS):
            row, g = from_offset(tile.own[o * ROWS + r], first), splat(gradient[r])
            for k in range(span):
                changes[k] += g * row[k]
    for o in range(tile.n_own, tile.n_outputs):
        shared = tile.gradient[o] * learner.shares
        row, g = from_offset(tile.outputs[o], first), splat((gradient[0] + gradient[2]) + (gradient[1] + gradient[3]))
        for k in range(span):
            changes[k] += g * row[k]
    if first + span == learner.width:
        changes[span - 1] = masked(changes[span - 1], learner.mask)
    for k in range(span):
        learner.row[first + k] += changes[k]


cdef void step_learner(Tile* tile) noexcept nogil:
    """Rows are fetched to be read. Fetching them to be written would take them from the other threads' caches."""
    cdef unsigned int i, n_wanted = min(tile.n_wanted, <unsigned int>WANTED)
    tile.n_wanted = 0
    for i in range(n_wanted // 2):
        fetch(tile.wanted[i], tile.width)
    if tile.width == DEFAULT_WIDTH:
        score(tile, DEFAULT_WIDTH)
    else:
        score(tile, tile.width)
    for i in range(n_wanted // 2, n_wanted):
        fetch(tile.wanted[i], tile.width)
    cdef float wrong = differentiate(tile)
    if wrong:
        shorten_step(tile, wrong)
    in_spans(update_learner_span, tile, tile.learner.width)
    tile.n_outputs = tile.n_own = 0


cdef inline void step_rows_of(Tile* tile, int width) noexcept nogil:
    tile.n_wanted = min(tile.n_wanted, <unsigned int>WANTED)
    tile.fetch_rate = 1 + tile.n_wanted // <unsigned int>(tile.n_outputs // BLOCK + 2 * width // SPAN + 1)
    score(tile, width)
    cdef float wrong = differentiate_softmax(tile) if tile.softmax else differentiate(tile)
    if tile.most_error:
        clip_gradients(tile)
    if tile.rate:
        if wrong:
            shorten_step(tile, wrong)
        if tile.only_own:
            update_own(tile)
        else:
            update(tile, width)
    tile.n_outputs = tile.n_own = tile.n_wanted = tile.n_fetched = 0


cdef void step(Tile* tile) noexcept nogil:
    """Train on the listed outputs, and empty the list."""
    if seldom(tile.learner != NULL):
        step_learner(tile)
    elif tile.width == DEFAULT_WIDTH:  # the compiler unrolls the loops over a width that it knows
        step_rows_of(tile, DEFAULT_WIDTH)
    else:
        step_rows_of(tile, tile.width)


cdef inline void add_output(Tile* tile, vec* row, quad target, quad weight) noexcept nogil:
    cdef int o = tile.n_outputs
    tile.outputs[o], tile.target[o], tile.weight[o] = row, target, weight
    tile.n_outputs = o + 1


cdef inline void add_own_output(Tile* tile, vec** rows, quad target, quad weight) noexcept nogil:
    """These come before all other outputs."""
    cdef int r
    for r in range(ROWS):
        tile.own[tile.n_own * ROWS + r] = rows[r]
    tile.n_own += 1
    add_output(tile, NULL, target, weight)


cdef inline quad same(float x) noexcept nogil:
    return make_quad(x, x, x, x)


cdef inline quad only(int input) noexcept nogil:
    return between(input, make_quad(0, 1, 2, 3), make_quad(0, 1, 2, 3))
