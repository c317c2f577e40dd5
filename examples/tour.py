"""Split ten songs between the two days of a tour, and draw the tree as tour.png. Needs the plot extra."""

import matplotlib.pyplot as plt
import numpy as np
from ten_songs import FEATURES, GENRES

import fastcluster_py as fc

Z = fc.linkage(FEATURES, "single")
days = fc.fcluster(Z, 2, "maxclust")
for day in 1, 2:
    print(f"Day {day}:", ", ".join(np.compress(days == day, GENRES)))

figure, ax = plt.subplots(figsize=(7, 3), layout="constrained")
fc.dendrogram(Z, k=2, labels=GENRES, orientation="right", ax=ax)
ax.set(title="Ten songs, two days", xlabel="Euclidean distance, single linkage")
figure.savefig("tour.png")
