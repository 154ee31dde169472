"""`python -m deformon` is the `deformon` command."""

from deformon.cli import main

if __name__ == "__main__":
    main()
