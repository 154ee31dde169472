"""`deformon example`: list the example sites, or copy one out."""

from pathlib import Path

import click

from deformon.cli import options
from deformon.language import Phrase, printable
from deformon.report.files import whole_file
from deformon.survey.errors import DeformonError, check_choice

_PACKAGE = Path(__file__).parents[1]


@click.command("example")
@click.argument("name", required=False)
@click.argument("folder", metavar="[DIR]", required=False, type=options.FILE)
def command(name: str | None, folder: Path | None) -> None:
    """List the simulated examples, or copy one to DIR (by default ./NAME)."""
    # A wheel carries the examples inside the package; a checkout has them beside it.
    homes = (home / "survey_examples" for home in (_PACKAGE, _PACKAGE.parent))
    readmes = sorted(next(filter(Path.is_dir, homes)).glob("*/README.md"))
    examples = {readme.parent.name: readme.read_text(encoding="utf-8") for readme in readmes}
    if name is None:
        for example, readme in examples.items():
            click.echo(f"{example:19}{readme.splitlines()[0].removeprefix('# ')}")
        click.echo("\nAll are simulated. Copy one with: deformon example NAME [DIR]")
        return
    check_choice(Phrase.of("error.example_name"), name, examples)
    source, folder = readmes[0].parents[1] / name, folder or Path(name)
    copies = {
        file: folder / file.relative_to(source) for file in source.rglob("*") if file.is_file()
    }
    try:
        for file, copy in copies.items():
            if copy.exists() and copy.read_bytes() != file.read_bytes():
                raise DeformonError("example_would_overwrite", file=copy)
        for file, copy in copies.items():
            if not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                with whole_file(copy) as stream:
                    stream.write(file.read_bytes())
    except OSError as error:
        raise DeformonError(
            "example_not_copied", file=error.filename, cause=error.strerror
        ) from None
    click.echo(f"Copied to {printable(str(folder))}. Try:")
    for line in examples[name].splitlines():
        if line.startswith("$ deformon") and not line.startswith("$ deformon example"):
            click.echo("  " + printable(line[2:].replace(f" {name}/", f" {folder}/")))
