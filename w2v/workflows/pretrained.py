"""The pretrained vectors that have names, and their copies in the cache.

The files are those of the gensim-data project, and the figures are from its list.
"""

import os
from dataclasses import dataclass
from pathlib import Path

from w2v.downloads import Published, cache_folder, fetch, sole_writer
from w2v.vectors.loading import load_vectors

RELEASES = "https://github.com/RaRe-Technologies/gensim-data/releases/download"


@dataclass(frozen=True)
class Origin:
    """Who made some vectors, from what text, and on what terms they may be used."""

    text: str
    credit: str
    license: str


@dataclass(frozen=True)
class VectorSet:
    """A set of vectors: how many keys and dimensions it has, and the size and the checksum of its packed file."""

    name: str
    origin: Origin
    n_keys: int
    dimension: int
    size: int
    md5: str

    @property
    def file(self) -> Published:
        """Its file, in word2vec's text or binary format."""
        return Published(f"{RELEASES}/{self.name}/{self.name}.gz", self.size, f"md5:{self.md5}")


_WIKI = Origin("Wikipedia 2014 and Gigaword 5, in lower case", "Pennington et al. 2014", "PDDL 1.0")
_TWITTER = Origin("Tweets, in lower case", "Pennington et al. 2014", "PDDL 1.0")
_NEWS = Origin("Google News, with phrases", "Mikolov et al. 2013", "not stated")
_WIKI_NEWS = Origin("Wikipedia 2017, UMBC and statmt.org news", "Mikolov et al. 2017", "CC BY-SA 3.0")
_CONCEPTNET = Origin(
    "ConceptNet and other vectors, in many languages",
    "Speer et al. 2017",
    "https://github.com/commonsense/conceptnet-numberbatch/blob/master/LICENSE.txt",
)
_RUSSIAN = Origin("The Russian National Corpus, as tagged lemmas", "RusVectores", "CC BY 4.0")

_SETS = [
    VectorSet("glove-wiki-gigaword-50", _WIKI, 400_000, 50, 69_182_535, "c289bc5d7f2f02c6dc9f2f9b67641813"),
    VectorSet("glove-wiki-gigaword-100", _WIKI, 400_000, 100, 134_300_434, "40ec481866001177b8cd4cb0df92924f"),
    VectorSet("glove-wiki-gigaword-200", _WIKI, 400_000, 200, 264_336_934, "59652db361b7a87ee73834a6c391dfc1"),
    VectorSet("glove-wiki-gigaword-300", _WIKI, 400_000, 300, 394_362_229, "29e9329ac2241937d55b852e8284e89b"),
    VectorSet("glove-twitter-25", _TWITTER, 1_193_514, 25, 109_885_004, "50db0211d7e7a2dcd362c6b774762793"),
    VectorSet("glove-twitter-50", _TWITTER, 1_193_514, 50, 209_216_938, "c168f18641f8c8a00fe30984c4799b2b"),
    VectorSet("glove-twitter-100", _TWITTER, 1_193_514, 100, 405_932_991, "b04f7bed38756d64cf55b58ce7e97b15"),
    VectorSet("glove-twitter-200", _TWITTER, 1_193_514, 200, 795_373_100, "e52e8392d1860b95d5308a525817d8f9"),
    VectorSet("word2vec-google-news-300", _NEWS, 3_000_000, 300, 1_743_563_840, "a5e5354d40acb95f9ec66d5977d140ef"),
    VectorSet("word2vec-ruscorpora-300", _RUSSIAN, 184_973, 300, 208_427_381, "9bdebdc8ae6d17d20839dd9b5af10bc4"),
    VectorSet(
        "fasttext-wiki-news-subwords-300", _WIKI_NEWS, 999_999, 300, 1_005_007_116, "de2bb3a20c46ce65c9c131e1ad9a77af"
    ),
    VectorSet(
        "conceptnet-numberbatch-17-06-300",
        _CONCEPTNET,
        1_917_247,
        300,
        1_225_497_562,
        "fd642d457adcd0ea94da0cd21b150847",
    ),
]
VECTOR_SETS = {vector_set.name: vector_set for vector_set in _SETS}


def vector_set_named(name: str) -> VectorSet:
    """Return a set of vectors, or raise a ValueError that lists the names."""
    if name not in VECTOR_SETS:
        raise ValueError(
            f"no pretrained vectors are called {name!r}; the names are {', '.join(VECTOR_SETS)}. "
            "Corpora such as text8 come from gensim.downloader, which works under `w2v run`"
        )
    return VECTOR_SETS[name]


def packed_file(vector_set: VectorSet, quiet: bool) -> Path:
    """Return the path of the file as it was published: gensim's copy if it has downloaded one, or else ours."""
    gensims_folder = Path(os.environ.get("GENSIM_DATA_DIR", "~/gensim-data")).expanduser()
    gensims_copy = gensims_folder / vector_set.name / vector_set.file.name
    if vector_set.file.matches(gensims_copy):
        return gensims_copy
    return fetch(vector_set.file, quiet)


def mappable_file(vector_set: VectorSet, quiet: bool) -> Path:
    """Return the path of the vectors as a `.w2v` file. A download that served only to make it is removed."""
    path = cache_folder() / f"{vector_set.name}.w2v"
    if path.exists():
        return path
    with sole_writer(path):
        if path.exists():
            return path
        download = cache_folder() / vector_set.file.name
        was_there = download.exists()
        load_vectors(packed_file(vector_set, quiet)).save(path)
        if not was_there:
            download.unlink(missing_ok=True)
    return path
