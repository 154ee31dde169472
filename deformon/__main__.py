"""The `deformon` process, which `python -m deformon` starts too."""

import gc
import os


def run() -> None:
    # numpy and scipy each bring an OpenBLAS, whose idle threads otherwise spin on the cores that
    # the other one needs. It reads this when it loads.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Importing pandas makes many objects and no garbage. Looking for some, then and at exit,
    # takes longer than comparing a small network.
    gc.set_threshold(200_000)
    from deformon.cli import main

    try:
        main(prog_name="deformon")
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
