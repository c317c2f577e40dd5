"""The main job: cluster ten songs, then a million generated rows. It needs no extra."""

import time

import numpy as np
from ten_songs import FEATURES, GENRES

import fastcluster_py as fc

print("The first run compiles the kernels, which takes some seconds. Later runs load them from disk.\n")
print("Ten songs, by single linkage:")
labels = fc.fcluster(fc.linkage(FEATURES, "single"), 2, "maxclust")
for cluster in 1, 2:
    print(f"  cluster {cluster}:", ", ".join(np.compress(labels == cluster, GENRES)))

rng = np.random.default_rng(0)
X = rng.normal(size=(1_000_000, 2)) + 8 * rng.integers(2, size=(1_000_000, 2))
jobs = {
    "Ward": lambda rows: fc.cut_tree(fc.linkage(rows, "ward"), 4).ravel(),
    "k-means": lambda rows: fc.kmeans(rows, 4, random_state=0).labels,
}
for name, job in jobs.items():
    job(X[:30_000])  # so that the clock does not count compiling
    started = time.perf_counter()
    labels = job(X)
    print(f"\n{name} on {len(X):,} rows took {time.perf_counter() - started:.2f} s:")
    print(fc.profile(X, labels))
