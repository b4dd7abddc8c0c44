include "scorer.pxi"
