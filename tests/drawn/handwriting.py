"""Pen strokes for the ten digits in several styles. They are model-made: no person wrote them."""

import numpy as np

# Points that a pen passes through, in a box 100 high with y downwards. "|" lifts the pen, and "/"
# is a sharp corner.
STYLES = {
    0: [
        "35,0 8,22 3,65 30,100 60,75 64,25 35,0",
        "45,2 15,25 2,75 20,100 50,70 58,18 38,4",
        "40,0 5,25 5,75 42,100 80,70 76,22 48,6",
    ],
    1: ["30,0 30,100", "45,0 32,50 15,100", "18,14 32,0 / 32,0 31,100"],
    2: [
        "5,22 30,0 58,20 42,58 3,100 / 3,100 68,100",
        "10,15 38,0 58,28 42,75 15,100 2,85 22,70 48,85 72,98",
        "5,5 35,0 60,8 / 60,8 30,55 5,98 / 5,98 40,94 75,96",
    ],
    3: [
        "6,12 32,0 56,20 26,47 / 26,47 60,68 38,100 3,88",
        "5,0 58,0 / 58,0 25,40 / 25,40 58,58 48,92 5,95",
        "15,6 45,0 58,22 22,45 / 22,45 52,56 50,85 22,100 0,92",
    ],
    4: [
        "10,0 4,55 / 4,55 68,55 | 54,0 52,100",
        "50,0 0,65 / 0,65 72,65 | 50,0 50,100",
        "18,2 4,42 25,54 58,44 | 64,0 55,50 46,100",
    ],
    5: [
        "60,0 12,0 / 12,0 8,45 / 8,45 38,38 62,65 38,100 3,90",
        "18,4 12,42 / 12,42 45,46 54,78 28,100 2,86 | 18,4 72,0",
        "66,2 30,6 14,28 45,50 52,82 22,100 0,88",
    ],
    6: [
        "52,0 18,28 4,70 28,100 58,78 38,52 6,68",
        "35,0 10,40 8,85 38,100 62,72 42,56 22,92",
        "58,8 35,0 8,35 6,80 32,100 60,76 36,48 6,62",
    ],
    7: [
        "0,0 65,0 / 65,0 22,100",
        "2,4 62,0 / 62,0 28,100 | 22,54 68,52",
        "2,22 5,2 / 5,2 62,2 / 62,2 48,50 40,100",
    ],
    8: [
        "55,12 32,0 8,20 32,48 58,76 32,100 5,78 32,48 55,12",
        "32,45 10,22 32,0 54,22 32,45 | 32,45 4,72 32,100 60,72 32,45",
        "56,8 34,2 18,22 40,60 36,94 10,96 8,72 40,42 66,12",
    ],
    9: [
        "56,12 30,0 4,24 26,48 57,22 / 57,10 54,100",
        "58,15 32,0 5,25 28,50 58,25 / 58,15 58,65 38,98 8,92",
        "62,8 35,2 8,30 25,46 60,16 / 62,8 45,55 28,100",
    ],
}


def _smooth(points):
    """A Catmull-Rom curve through the points."""
    padded = np.vstack([points[:1], points, points[-1:]])
    t = np.linspace(0, 1, 3, endpoint=False)[:, None]
    pieces = [
        b + t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))) / 2
        for a, b, c, d in zip(padded, padded[1:], padded[2:], padded[3:], strict=False)
    ]
    return np.vstack([*pieces, points[-1:]])


def written(style, size=0.7, centre=(0.5, 0.5), slant=0.0, width=1.0, shake=0.0, seed=0):
    """Strokes on the unit square, with y upwards."""
    random, strokes = np.random.default_rng(seed), []
    for stroke in style.split("|"):
        parts = [
            np.array([point.split(",") for point in part.split()], float)
            for part in stroke.split("/")
        ]
        path = np.vstack([_smooth(part + random.normal(0, shake, part.shape)) for part in parts])
        x, y = (path[:, 0] - 35) / 100 * width, 0.5 - path[:, 1] / 100
        strokes.append((np.column_stack([x + slant * y, y]) * size + centre).tolist())
    return strokes
