"""Unpacks Parquet from standard input to pickled batches on standard output.

It runs as a process of its own: on some damaged files arro3 aborts, which would close the window.
"""

import pickle

# A script, since multiprocessing would run a caller's unguarded program a second time.
ARGUMENTS = ["-P", __file__]


def main() -> None:
    from arro3.io import read_parquet

    # By number, since a window on Windows may have no sys.stdin.
    with open(0, "rb") as file, open(1, "wb") as pipe:
        for batch in read_parquet(file):
            pickle.dump({name: batch.column(name).to_pylist() for name in batch.column_names}, pipe)


if __name__ == "__main__":
    main()
