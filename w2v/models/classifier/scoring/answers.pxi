# Answers in the shapes that the `fasttext` package gives them. A call may be for a few words, so it does little else.

cdef object new_array = np.empty
cdef object FLOAT32 = np.dtype(np.float32)


cdef struct ArrayStart:  # fixed by NumPy's binary interface; the buffer protocol would cost as much as a short text
    PyObject header
    void* data


cdef inline void* data_of(array) noexcept:
    return (<ArrayStart*><void*>array).data


@cython.final
cdef class Answerer:
    """Predicts as fastText does, with a `Scorer` that was made for `predictor`.

    `attributes` is the dictionary of the classifier. `names` has each label as a string or, if it is not UTF-8, as
    bytes, which are decoded as `errors` says. `stamp` is the loans' `lasting_stamp` from before the scorer was made.
    """

    cdef Scorer scorer
    cdef list names
    cdef dict attributes
    cdef object predictor, loans, stamp
    cdef object words, labels           # the predictor's lists, which a program could lengthen or shorten in place
    cdef Py_ssize_t n_words

    def __cinit__(self, Scorer scorer not None, list names not None, dict attributes not None, predictor, stamp):
        if len(names) != scorer.outputs.n_labels:
            raise ValueError("each label needs one name")
        self.scorer = scorer
        self.names = names
        self.attributes = attributes
        self.predictor = predictor
        self.loans = predictor.loans
        self.stamp = stamp
        self.words = predictor.words
        self.labels = predictor.labels
        self.n_words = len(self.words)

    cpdef bint is_current(self) except -1:
        """Return whether the classifier still has the weights that this was made for."""
        if len(self.words) != self.n_words or len(self.labels) != len(self.names):
            return False
        return self.attributes.get("_learnt") is self.predictor and self.loans.stamp is self.stamp

    cdef inline object name_of(self, int64_t label, errors):
        name = self.names[label]
        if type(name) is bytes:
            return name.decode(errors=errors)
        return name

    cdef inline Py_ssize_t rank_one(self, Session session, given, Py_ssize_t k, float threshold, int ending) except -1:
        cdef Question question = self.scorer.question_of(k, threshold, True)
        cdef Text text
        cdef Py_ssize_t n_found
        owner = view_text(&text, given)
        self.scorer.find_end(&text, ending, True)
        owner = self.scorer.prepared(&text, 1, owner, True)
        with nogil:
            n_found = self.scorer.rank_text(session, text, question)
        return n_found

    cdef inline list names_in(self, Session session, Py_ssize_t n_found, errors):
        cdef Py_ssize_t i
        return [self.name_of(session.ranking.best_labels[i], errors) for i in range(n_found)]

    def quick_answer(self, text, Py_ssize_t k, float threshold, errors):
        """Return what the model's `predict` does for one text or a list of one, or None if more is to be done."""
        if not self.is_current():
            return None
        if isinstance(text, (str, bytes)):
            return self.for_line(text, k, threshold, errors)
        if type(text) is list and len(<list>text) == 1:
            return self.for_list_of_one((<list>text)[0], k, threshold, errors, AS_ONE_LINE)
        return None

    cpdef tuple for_line(self, text, Py_ssize_t k, float threshold, errors):
        """Return a tuple of labels and a float64 array, for a text without line feeds."""
        cdef Session session = self.scorer.open_session()
        cdef Py_ssize_t n_found = self.rank_one(session, text, k, threshold, AS_ONE_LINE)
        array = new_array(n_found)
        cdef double* probabilities = <double*>data_of(array)
        cdef Py_ssize_t i
        for i in range(n_found):
            probabilities[i] = session.ranking.best[i]
        labels = tuple(self.names_in(session, n_found, errors))
        self.scorer.close_session(session)
        return labels, array

    def for_raw_text(self, text, Py_ssize_t k, float threshold, errors):
        """Return (probability, label) pairs, for a text that ends at its first line feed."""
        cdef Session session = self.scorer.open_session()
        cdef Py_ssize_t n_found = self.rank_one(session, text, k, threshold, AT_LINE_FEED)
        cdef Py_ssize_t i
        cdef Ranking* ranking = &session.ranking
        pairs = [(ranking.best[i], self.name_of(ranking.best_labels[i], errors)) for i in range(n_found)]
        self.scorer.close_session(session)
        return pairs

    cdef tuple for_list_of_one(self, text, Py_ssize_t k, float threshold, errors, int ending):
        cdef Session session = self.scorer.open_session()
        cdef Py_ssize_t n_found = self.rank_one(session, text, k, threshold, ending)
        array = new_array(n_found, FLOAT32)
        memcpy(data_of(array), session.ranking.best, n_found * sizeof(float))
        labels = self.names_in(session, n_found, errors)
        self.scorer.close_session(session)
        return [labels], [array]

    def for_list(self, list texts not None, Py_ssize_t k, float threshold, errors, bint raw):
        """Return a list of lists of labels, and one of float32 arrays. A `raw` text ends at its first line feed."""
        cdef int ending = AT_LINE_FEED if raw else AS_ONE_LINE
        if len(texts) == 1:
            return self.for_list_of_one(texts[0], k, threshold, errors, ending)
        cdef Question question = self.scorer.question_of(k, threshold, True)
        cdef Batch batch = self.scorer.batch_of(texts, ending, True)
        label_array, probability_array, _ = self.scorer.rank_batch(batch, question, NO_LABEL)
        cdef const int32_t* labels = <const int32_t*>address_of(label_array)
        cdef list label_lists = []
        cdef list arrays = list(probability_array)
        cdef Py_ssize_t i, place, n_found
        for i in range(batch.size):
            n_found = question.k
            while n_found and labels[n_found - 1] == NO_LABEL:
                n_found -= 1
            label_lists.append([self.name_of(labels[place], errors) for place in range(n_found)])
            if n_found < question.k:
                arrays[i] = arrays[i][:n_found]
            labels += question.k
        return label_lists, arrays
