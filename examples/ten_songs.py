"""Spotify's audio features of ten songs, as printed in a textbook's worked example of cluster analysis.

The example's own distances and clusters leave tempo out, and so does this table.
"""

GENRES = [
    "RnB",
    "trance",
    "psytrance",
    "Underground Rap",
    "Dark Trap",
    "Hiphop",
    "techhouse",
    "hardstyle",
    "Rap",
    "techhouse",
]
# danceability, energy, key, loudness, mode, speechiness, acousticness, instrumentalness, liveness, valence
FEATURES = [
    [0.767, 0.611, 5, -5.173, 0, 0.0983, 0.15700, 0.01160, 0.0836, 0.110],
    [0.628, 0.873, 0, -6.680, 1, 0.0634, 0.00202, 0.57000, 0.5390, 0.128],
    [0.570, 0.868, 1, -5.760, 0, 0.0573, 0.00466, 0.49200, 0.3350, 0.159],
    [0.709, 0.633, 2, -7.612, 1, 0.3000, 0.01030, 0.00000, 0.0710, 0.575],
    [0.525, 0.651, 8, -9.845, 0, 0.0551, 0.14400, 0.00181, 0.1070, 0.323],
    [0.544, 0.812, 1, -6.431, 1, 0.3930, 0.01850, 0.00000, 0.4810, 0.678],
    [0.698, 0.965, 10, -5.616, 0, 0.1120, 0.01120, 0.01470, 0.1110, 0.499],
    [0.480, 0.959, 2, -5.165, 0, 0.1980, 0.00179, 0.03230, 0.5330, 0.239],
    [0.742, 0.711, 10, -4.658, 1, 0.2370, 0.06140, 0.00623, 0.1240, 0.294],
    [0.803, 0.574, 6, -11.681, 1, 0.0808, 0.00205, 0.93300, 0.1120, 0.333],
]
