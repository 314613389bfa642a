"""MkDocs hooks. The site has the repository's layout, so that a link works in both."""

import contextlib
import io
import re
from collections.abc import Iterator
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from nbconvert import MarkdownExporter

from fogline.cli.main import command_names, main
from fogline.training.settings.presets import PRESETS

ROOT = Path(__file__).parents[2]
PAGES = ("*.md", "docs/**/*.md", "docs/images/*", "docs/site/*.css", "examples/**/*.*", "envs/mods/*.py")
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))


def on_config(config: MkDocsConfig) -> None:
    section = next(entry for entry in config.nav if "Notebooks" in entry)
    section["Notebooks"] = [f"notebooks/{path.stem}.md" for path in NOTEBOOKS]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    of_theme = [file for file in files if file.src_dir != config.docs_dir]
    paths = sorted(path for pattern in PAGES for path in ROOT.glob(pattern) if "__pycache__" not in path.parts)
    pages = [File(path.relative_to(ROOT).as_posix(), str(ROOT), config.site_dir, False) for path in paths]
    return Files([*of_theme, *pages, *(file for path in NOTEBOOKS for file in _notebook(path, config))])


def on_page_markdown(markdown: str, **_: object) -> str:
    markdown = re.sub(r"(\]\([^)]+)\.ipynb\)", r"\1.md)", markdown)
    markdown = re.sub(r"`make docs` fills this page [^.]*\.", "", markdown)
    parts = {"commands": map(_help, command_names()), "presets": map(_preset, PRESETS)}
    return re.sub(r"<!-- (commands|presets) -->", lambda marker: "\n".join(parts[marker[1]]), markdown)


def _notebook(path: Path, config: MkDocsConfig) -> Iterator[File]:
    """Its page, and its pictures."""
    text, resources = MarkdownExporter().from_filename(str(path), {"output_files_dir": path.stem})
    for name, content in {f"{path.stem}.md": text, **resources["outputs"]}.items():
        file = File(f"notebooks/{name}", None, config.site_dir, False)
        file.content_bytes = content if isinstance(content, bytes) else content.encode()
        yield file


def _preset(name: str) -> str:
    return f"### {name}\n\n```toml\n{PRESETS[name].read_text(encoding='utf-8')}```\n"


def _help(command: str) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        main([command, "--help"])
    return f"## {command}\n\n```text\n{printed.getvalue()}```\n"
