"""Three nights of invented posts, with authors who return: python -m tests.nights FOLDER."""

import csv
import random
import sys
from datetime import timedelta
from pathlib import Path

from trident_core.domain.posts import iso, now

OPENINGS = ["Quiet day.", "Morning all.", "Quick update.", "Back again.", "Small win."]
DOINGS = [
    "made soup",
    "walked the dog",
    "fixed the shed door",
    "joined a choir",
    "did the shopping",
]
ENDINGS = ["and the sun came out.", "with my neighbour.", "before work.", "and had a cup of tea."]
NOTABLE = (
    [
        ("u7", "I am going to kill myself tonight. I have written the note."),
        ("u12", "I have a plan to end my life next month and I have started to prepare."),
        ("u31", "Hoy no quiero hablar con nadie, estoy muy cansada."),
        ("u40", "Some mornings I wish I was dead."),
        ("u41", ""),
    ],
    [
        ("u7", "Tidied my room and gave my books to my sister."),
        ("u12", "Made pancakes this morning."),
        ("u50", "Went down to the old pier with a flask of tea."),
    ],
    [
        ("u60", "This is goodbye. I am ending my life in an hour."),
        ("u40", "I tried to kill myself on Sunday and nobody knows."),
    ],
)


def write_night(folder, night, size=120):
    """The column of words has a name that no reader would guess."""
    rng = random.Random(night)
    posts = [
        (
            f"u{rng.randrange(100, 170)}",
            f"{rng.choice(OPENINGS)} I {rng.choice(DOINGS)} {rng.choice(ENDINGS)}",
        )
        for _ in range(size - len(NOTABLE[night]))
    ]
    for post in NOTABLE[night]:
        posts.insert(rng.randrange(len(posts) // 2, len(posts)), post)
    start = now().replace(microsecond=0) - timedelta(days=2 - night, hours=9)
    path = folder / f"night {night + 1}.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["id", "author", "time", "wrote"])
        for n, (author, text) in enumerate(posts):
            table.writerow(
                [f"n{night + 1}-{n}", author, iso(start + timedelta(minutes=4 * n)), text]
            )
    return path


if __name__ == "__main__":
    for each in range(len(NOTABLE)):
        print(write_night(Path(sys.argv[1]), each))
