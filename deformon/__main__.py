"""The `deformon` process, which `python -m deformon` starts too."""

import gc


def run() -> None:
    # Importing pandas makes many objects and no garbage. Looking for some, then and at exit,
    # takes longer than comparing a small network.
    gc.set_threshold(1_000_000)
    from deformon.cli import main

    try:
        main(prog_name="deformon")
    finally:
        gc.freeze()


if __name__ == "__main__":
    run()
