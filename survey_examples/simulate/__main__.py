"""Make the examples' data again: python -m survey_examples.simulate"""

from pathlib import Path

from survey_examples.simulate import EXAMPLES

for name, write in EXAMPLES.items():
    write(Path(__file__).parents[1] / name)
