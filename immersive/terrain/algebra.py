"""Products of three-vectors, for kernels."""

from immersive.geometry import triples
from immersive.terrain.compiled import helper

dot, cross = helper(triples.dot), helper(triples.crossed)
