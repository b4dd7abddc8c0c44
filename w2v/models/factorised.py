from w2v.models.lsa import LSA  # noqa: F401  # TRANSITIONAL
from w2v.models.ppmi_svd import PpmiSvd  # noqa: F401  # TRANSITIONAL
