# From the mean of a text's rows to probabilities, and to the likeliest labels.

cdef enum:
    SOFTMAX
    TREE
    SIGMOID

cdef enum:
    PANEL = 4                   # vectors of labels that are scored together
    PANEL_LABELS = PANEL * LANES
    LEAST_REFINED = 4           # labels that get exact scores after a coarse pass
    MOST_REFINED = 24           # with more, the exact pass is quicker
    # Compatibility quirk: fastText looks its sigmoid up in a table.
    SIGMOID_RANGE = 8
    SIGMOID_STEPS = 32          # for each unit of a score

cdef int32_t NO_LABEL = annotation.NO_LABEL
cdef double FASTTEXT_BONUS = 1e-5   # compatibility quirk: fastText adds this to each probability
cdef float MOST_COARSE_ERROR = 2e-3  # a bound on that of a score; the usual error is a fifteenth of the bound
cdef float STEPPED_SIGMOID[2 * SIGMOID_RANGE * SIGMOID_STEPS + 1]
STEPPED_SIGMOID[:] = 1 / (1 + np.exp(np.linspace(SIGMOID_RANGE, -SIGMOID_RANGE, 2 * SIGMOID_RANGE * SIGMOID_STEPS + 1)))


cdef struct Question:
    Py_ssize_t k
    float threshold
    bint like_fasttext


cdef struct Ranking:            # one thread's room
    float* probabilities        # of every label, with room for whole panels
    float* best                 # k + 1 of each
    int64_t* best_labels
    int32_t* stack              # for the tree
    float* stack_probabilities


cdef inline vec exponential(vec x) noexcept nogil:
    """For x up to 80, to 3e-7. As 2^t: the integer nearest t goes into the exponent, and a polynomial does the rest."""
    cdef vec t = greater(x, splat(-80)) * splat(1.44269504)
    cdef vec rounded = t + splat(12582912)  # 1.5 x 2^23 leaves no room for a fraction
    cdef vec f = t - (rounded - splat(12582912))
    cdef vec power = splat(1.5403530e-4)    # Taylor's series of 2^f
    power = power * f + splat(1.3333558e-3)
    power = power * f + splat(9.6181291e-3)
    power = power * f + splat(5.5504109e-2)
    power = power * f + splat(2.4022651e-1)
    power = power * f + splat(6.9314718e-1)
    return shift_exponent(power * f + splat(1), rounded)


cdef inline float greatest_lane(vec x) noexcept nogil:
    cdef float greatest = (<float*>&x)[0]
    cdef int lane
    for lane in range(1, LANES):
        greatest = max(greatest, (<float*>&x)[lane])
    return greatest


cdef inline Py_ssize_t vectors_for(Py_ssize_t n_floats) noexcept nogil:
    return (n_floats + LANES - 1) // LANES


cdef inline Py_ssize_t panels_for(Py_ssize_t n_labels) noexcept nogil:
    return (n_labels + PANEL_LABELS - 1) // PANEL_LABELS


cdef bint are_finite(const float* values, Py_ssize_t n_values) noexcept nogil:
    cdef int any_is_not = 0
    cdef Py_ssize_t i
    for i in range(n_values):
        any_is_not |= not fabsf(values[i]) <= FLT_MAX
    return not any_is_not


cdef void softmax(float* scores, Py_ssize_t n_labels) noexcept nogil:
    cdef vec* vectors = <vec*>scores
    cdef Py_ssize_t n_vectors = vectors_for(n_labels)
    cdef vec greatest = splat(-FLT_MAX)
    cdef vec total = splat(0)
    cdef Py_ssize_t i
    for i in range(n_labels, n_vectors * LANES):
        scores[i] = -FLT_MAX
    for i in range(n_vectors):
        greatest = greater(vectors[i], greatest)
    greatest = splat(greatest_lane(greatest))
    for i in range(n_vectors):
        vectors[i] = exponential(vectors[i] - greatest)
        total += vectors[i]
    total = splat(1 / sum_of_quad(as_quad(total)))
    for i in range(n_vectors):
        vectors[i] *= total


cdef void sigmoids(float* scores, Py_ssize_t n_labels) noexcept nogil:
    cdef vec* vectors = <vec*>scores
    cdef Py_ssize_t i
    for i in range(vectors_for(n_labels)):
        vectors[i] = splat(1) / (splat(1) + exponential(lesser(-vectors[i], splat(80))))


cdef void stepped_sigmoids(float* scores, Py_ssize_t n_labels) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n_labels):
        if scores[i] < -SIGMOID_RANGE:
            scores[i] = 0
        elif scores[i] > SIGMOID_RANGE:
            scores[i] = 1
        else:
            scores[i] = STEPPED_SIGMOID[<int>((scores[i] + SIGMOID_RANGE) * SIGMOID_STEPS)]


cdef inline void clear_heap(Ranking* ranking, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(size):
        ranking.best[i] = -FLT_MAX
        ranking.best_labels[i] = NO_LABEL


cdef void keep_likeliest(Ranking* ranking, Py_ssize_t n_labels, Py_ssize_t size, float threshold) noexcept nogil:
    """Offer the probabilities to the heap. Of equal ones, the earlier label wins."""
    cdef const float* probabilities = ranking.probabilities
    cdef Py_ssize_t panel, start, label
    cdef float worst
    cdef int any_better
    for panel in range(panels_for(n_labels)):
        start = panel * PANEL_LABELS
        if start > 0:  # most panels hold nothing better; without a branch, this test is vectorised
            worst = ranking.best[0]
            any_better = 0
            for label in range(start, start + PANEL_LABELS):
                any_better |= -(probabilities[label] > worst)
            if not any_better:
                continue
        for label in range(start, min(start + PANEL_LABELS, n_labels)):
            if probabilities[label] > ranking.best[0] and probabilities[label] >= threshold:
                replace_worst(ranking.best, ranking.best_labels, size, probabilities[label], label)


cdef in_panels(matrix, dtype):
    """Return a flat, aligned copy in which each panel of labels lies column by column."""
    n_labels, dim = matrix.shape
    padded = np.zeros((padded_width(n_labels, PANEL_LABELS), dim), dtype)
    padded[:n_labels] = matrix
    panels = aligned_zeros(padded.size, dtype)
    panels.reshape(-1, dim, PANEL_LABELS)[:] = padded.reshape(-1, PANEL_LABELS, dim).transpose(0, 2, 1)
    return panels


@cython.final
cdef class Outputs:
    """The output layer. Any number of threads may share it.

    `weights` has a row for each label or, for the loss `hs`, for each node of the labels' `tree`, which is a
    `LabelTree`. Without `weights` the rows were folded, and a text's mean, of `dim` numbers, is its scores.
    `coarse` is None, or what `coarse_weights` returns for a softmax.
    """

    cdef int loss
    cdef int dim
    cdef Py_ssize_t n_labels
    cdef bint is_folded
    cdef const float[::1] weights       # the nodes' rows, or panels of (dim, PANEL_LABELS)
    cdef const int32_t[::1] coarse_weights  # panels of (dim / 2, PANEL_LABELS)
    cdef const float[::1] coarse_scales
    cdef float coarse_error             # the most that a coarse weight is wrong by
    cdef bint has_coarse
    cdef const int32_t[::1] links
    cdef const int32_t[:, ::1] children
    cdef const int64_t[::1] fasttext_order  # in which it visits the labels

    def __cinit__(self, str loss, Py_ssize_t n_labels, int dim, weights, tree, coarse):
        self.loss = {"softmax": SOFTMAX, "hs": TREE}.get(loss, SIGMOID)
        self.n_labels = n_labels
        self.dim = dim
        self.is_folded = weights is None
        self.fasttext_order = np.arange(n_labels, dtype=np.int64)
        if self.loss == TREE:
            self.links = tree.links
            self.children = tree.children
            self.fasttext_order = tree.leaves
        if self.is_folded:
            return
        if weights.shape != (n_labels, dim):
            raise ValueError("the weights do not fit the labels and the inputs")
        if self.loss == TREE:
            self.weights = new_matrix(n_labels, dim, weights).ravel()
        else:
            self.weights = in_panels(weights, np.float32)
        if coarse is not None:
            pairs, scales = coarse
            if pairs.shape != (n_labels, dim // 2) or len(scales) != n_labels or self.loss != SOFTMAX:
                raise ValueError("the coarse weights do not fit the exact ones")
            self.coarse_weights = in_panels(pairs, np.int32)
            self.coarse_scales = in_panels(scales[:, None] / 2**16, np.float32)
            self.coarse_error = scales.max() / 2
            self.has_coarse = True

    cdef void score_labels(self, const float* mean, float* scores) noexcept nogil:
        cdef const vec* weights
        cdef vec sums[PANEL]
        cdef Py_ssize_t panel
        cdef int k, i
        if self.is_folded:  # where the last label of a softmax always scores 0
            scores[self.n_labels - 1] = 0
            for k in range(min(self.dim, self.n_labels)):
                scores[k] = mean[k]
            return
        weights = <const vec*>&self.weights[0]
        for panel in range(panels_for(self.n_labels)):
            for i in range(PANEL):
                sums[i] = splat(0)
            for k in range(self.dim):
                for i in range(PANEL):
                    sums[i] += weights[i] * splat(mean[k])
                weights += PANEL
            for i in range(PANEL):
                (<vec*>scores)[panel * PANEL + i] = sums[i]

    cdef void score_coarsely(self, const float* mean, float* scores) noexcept nogil:
        cdef const int32_t* pairs = &self.coarse_weights[0]
        cdef const float* scales = &self.coarse_scales[0]
        cdef float sums[PANEL_LABELS]
        cdef float even, odd
        cdef Py_ssize_t panel
        cdef int k, i
        for panel in range(panels_for(self.n_labels)):
            for i in range(PANEL_LABELS):
                sums[i] = 0
            for k in range(self.dim // 2):
                even = mean[2 * k]
                odd = mean[2 * k + 1]
                for i in range(PANEL_LABELS):
                    sums[i] += <float>pairs[i] * even + <float><int32_t>(<uint32_t>pairs[i] << 16) * odd
                pairs += PANEL_LABELS
            for i in range(PANEL_LABELS):
                scores[panel * PANEL_LABELS + i] = sums[i] * scales[panel * PANEL_LABELS + i]

    cdef inline float score_label(self, const float* mean, size_t label) noexcept nogil:
        cdef size_t in_panel = label % PANEL_LABELS
        cdef const float* weights = &self.weights[(label - in_panel) * self.dim + in_panel]
        cdef float score = 0
        cdef int k
        for k in range(self.dim):
            score += weights[k * PANEL_LABELS] * mean[k]
        return score

    cdef bint find_pruned_softmax(self, const float* mean, Ranking* ranking, Py_ssize_t k) noexcept nogil:
        """Do what `find_probabilities` does, with exact scores only for labels that may be among the k likeliest.

        Reading the weights is most of the work, and the coarse ones are half the size. Return False if they won't do.
        """
        cdef float* scores = ranking.probabilities
        cdef Py_ssize_t n_best = max(k, LEAST_REFINED)
        cdef Py_ssize_t n_contenders = 0
        cdef Py_ssize_t label
        cdef float error = 0
        cdef float least
        if not self.has_coarse or 2 * n_best > min(MOST_REFINED, self.n_labels):
            return False
        for label in range(self.dim):
            error += fabsf(mean[label])
        error *= self.coarse_error
        if not error <= MOST_COARSE_ERROR:
            return False
        self.score_coarsely(mean, scores)
        clear_heap(ranking, n_best)
        keep_likeliest(ranking, self.n_labels, n_best, -FLT_MAX)
        least = ranking.best[0] - 2 * error
        for label in range(self.n_labels):
            n_contenders += scores[label] >= least
        if n_contenders > MOST_REFINED:
            return False
        for label in range(self.n_labels):
            if seldom(scores[label] >= least):
                scores[label] = self.score_label(mean, label)
        softmax(scores, self.n_labels)
        return True

    cdef inline float score_node(self, const float* mean, size_t node) noexcept nogil:
        if self.is_folded:
            return mean[node]
        return dot(mean, &self.weights[node * self.dim], self.dim)

    cdef float probability_in_tree(self, const float* mean, Py_ssize_t label, float bonus) noexcept nogil:
        cdef int32_t link = self.links[label]
        cdef float probability = 1
        cdef float score
        while link >= 0:
            score = self.score_node(mean, link // 2)
            probability *= 1 / (1 + expf(-score if link % 2 else score)) + bonus
            link = self.links[self.n_labels + link // 2]
        return probability

    cdef void search_tree(self, const float* mean, Ranking* ranking, Py_ssize_t size, float least,
                          float bonus) noexcept nogil:
        """Offer the heap the labels whose probability is at least `least`. Hopeless branches are not entered.

        With a `size` of 0 there is no heap, and the probabilities are written down. With a `bonus`, the heap's last
        place is only for a label that ties with the one before.
        """
        cdef Py_ssize_t height = 1
        cdef int32_t node
        cdef float probability, score, odds, likelier
        cdef int likelier_branch
        ranking.stack[0] = 0
        ranking.stack_probabilities[0] = 1
        while height:
            height -= 1
            node = ranking.stack[height]
            probability = ranking.stack_probabilities[height]
            if probability < least or size and not probability > ranking.best[0]:
                continue
            if node < 0 and size:
                replace_worst(ranking.best, ranking.best_labels, size, probability, ~node)
                if bonus:  # the second worst of a heap is a child of its worst
                    least = max(least, min(ranking.best[1], ranking.best[min(2, size - 1)]) * SAME_LOGARITHM)
            elif node < 0:
                ranking.probabilities[~node] = probability
            else:
                score = self.score_node(mean, node)
                odds = expf(-fabsf(score))
                likelier = 1 / (1 + odds)
                likelier_branch = score > 0
                # The likelier branch goes on the stack last, so that it comes off first.
                ranking.stack[height] = self.children[node, 1 - likelier_branch]
                ranking.stack_probabilities[height] = probability * (odds * likelier + bonus)
                ranking.stack[height + 1] = self.children[node, likelier_branch]
                ranking.stack_probabilities[height + 1] = probability * (likelier + bonus)
                height += 2

    cdef void find_probabilities(self, const float* mean, Ranking* ranking, bint like_fasttext) noexcept nogil:
        """Leave every label's in `ranking.probabilities`. They lack the part of the bonus that `last_bonus` gives."""
        cdef float* values = ranking.probabilities
        cdef Py_ssize_t label
        if self.loss == TREE:
            self.search_tree(mean, ranking, 0, 0, FASTTEXT_BONUS if like_fasttext else 0)
            return
        self.score_labels(mean, values)
        if not are_finite(values, self.n_labels):
            for label in range(self.n_labels):
                values[label] = NAN
        elif self.loss == SOFTMAX:
            softmax(values, self.n_labels)
        elif like_fasttext:
            stepped_sigmoids(values, self.n_labels)
        else:
            sigmoids(values, self.n_labels)

    cdef inline double last_bonus(self, bint like_fasttext) noexcept nogil:
        """A tree has had its bonus at each branch."""
        return FASTTEXT_BONUS if like_fasttext and self.loss != TREE else 0

    cdef Py_ssize_t rank(self, const float* mean, Ranking* ranking, Question question) noexcept nogil:
        """Leave the likeliest labels in `ranking`, from the best, and return how many there are.

        Unless the loss is a tree, `ranking.probabilities` is then as after `find_probabilities`.
        """
        cdef double bonus = self.last_bonus(question.like_fasttext)
        cdef float tree_bonus = FASTTEXT_BONUS if question.like_fasttext and self.loss == TREE else 0
        cdef float least = question.threshold + tree_bonus
        cdef Py_ssize_t size = question.k + 1 if question.like_fasttext else question.k  # one more shows any tie
        cdef Py_ssize_t n_found = 0
        cdef Py_ssize_t i
        if self.loss != TREE and not self.find_pruned_softmax(mean, ranking, question.k):
            self.find_probabilities(mean, ranking, question.like_fasttext)
        clear_heap(ranking, size)
        if self.loss == TREE:
            self.search_tree(mean, ranking, size, least, tree_bonus)
        else:
            keep_likeliest(ranking, self.n_labels, size, least)
        sort_heap(ranking.best, ranking.best_labels, size)
        while n_found < size and ranking.best_labels[n_found] != NO_LABEL:
            n_found += 1

        if question.like_fasttext and may_tie(ranking.best, n_found, bonus):
            if self.loss == TREE:
                self.find_probabilities(mean, ranking, True)
            n_found = rank_as_fasttext(ranking, &self.fasttext_order[0], self.n_labels, question.k, least, bonus)
        n_found = min(n_found, question.k)
        for i in range(n_found):
            ranking.best[i] += bonus
        return n_found

    cdef float probability_after_rank(self, const float* mean, Ranking* ranking, Question question,
                                      Py_ssize_t label) noexcept nogil:
        """Return one label's probability, for a text to which `rank` has just given a label."""
        if ranking.best_labels[0] == label:
            return ranking.best[0]
        if self.loss == TREE:
            return self.probability_in_tree(mean, label, FASTTEXT_BONUS if question.like_fasttext else 0)
        return ranking.probabilities[label] + self.last_bonus(question.like_fasttext)
