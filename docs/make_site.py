"""Build the manual into site/ with Zensical. A broken link or docstring fails the build.

The navigation, the list of recipes and the API reference follow from the files and the code, so
that no list is kept twice. They are added to a temporary copy of docs/.
"""

import importlib
import inspect
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

DOCS = Path(__file__).resolve().parent
ROOT = DOCS.parent
PUBLIC_MODULES = [
    "ireval",
    "ireval.classification",
    "ireval.raters",
    "ireval.plots",
    "ireval.trec_eval",
    "ireval.typing",
]

# Links that suit the repository, and what each becomes on the site.
SITE_LINKS = {
    "](recipes/)": "](recipes/index.md)",
    "](../CONTRIBUTING.md": "](CONTRIBUTING.md",
    "](docs/": "](",
}


def main():
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        write_pages(project / "docs")
        write_config(project / "mkdocs.yml")
        build(project)
        shutil.rmtree(ROOT / "site", ignore_errors=True)
        shutil.copytree(project / "site", ROOT / "site")
    print(f"Built {ROOT / 'site/index.html'}")


def build(project):
    command = [sys.executable, "-m", "zensical", "build", "--strict"]
    done = subprocess.run(command, cwd=project, capture_output=True, encoding="utf-8")
    output = done.stdout + done.stderr
    # Even --strict lets through what mkdocstrings and its parser say about a docstring.
    if done.returncode != 0 or re.search(r"^(griffe|mkdocstrings)", output, re.MULTILINE):
        sys.exit(f"{output}The manual did not build.")


def write_pages(folder):
    shutil.copytree(DOCS, folder, ignore=shutil.ignore_patterns("*.py", "site.yml", "__pycache__"))
    shutil.copy(ROOT / "CONTRIBUTING.md", folder)
    for page in folder.rglob("*.md"):
        text = read(page)
        for in_repository, on_site in SITE_LINKS.items():
            text = text.replace(in_repository, on_site)
        write(page, text)
    write(folder / "recipes/index.md", list_of_recipes())
    for module in PUBLIC_MODULES:
        write(folder / f"reference/{module}.md", reference_page(module))


def write_config(path):
    config = yaml.safe_load(read(DOCS / "site.yml"))
    config["nav"] = navigation()
    config["plugins"]["mkdocstrings"]["handlers"]["python"]["paths"] = [str(ROOT)]
    write(path, yaml.safe_dump(config, sort_keys=False))


def navigation():
    """The pages in the order of the first page's table, and then any others."""
    recipes = [f"recipes/{path.name}" for path in recipe_files()]
    reference = [{module: f"reference/{module}.md"} for module in PUBLIC_MODULES]
    sections = {
        "recipes/": {"Recipes": ["recipes/index.md", *recipes]},
        "api.md": {"Python API": [{"Overview": "api.md"}, *reference]},
    }
    contents = read(DOCS / "index.md").partition("## Where to go next")[2]
    linked = re.findall(r"\]\(([\w-]+\.md|recipes/)\)", contents)
    others = sorted(path.name for path in DOCS.glob("*.md"))
    pages = dict.fromkeys(["index.md", *linked, *others, "CONTRIBUTING.md"])
    return [sections.get(page, page) for page in pages]


def reference_page(module_name):
    """A page on which mkdocstrings describes each name in the module's `__all__`."""
    module = importlib.import_module(module_name)
    if not hasattr(module, "__all__"):
        return f"::: {module_name}\n    options:\n      heading_level: 1\n"
    parts = [f"# {module_name}", inspect.getdoc(module)]
    for name in module.__all__:
        if not name.startswith("_") and not inspect.ismodule(getattr(module, name)):
            parts.append(f"::: {module_name}.{name}")
    return "\n\n".join(parts)


def list_of_recipes():
    lines = ["# Recipes", "", "Each recipe is a whole program, and runs as a test.", ""]
    for path in recipe_files():
        title = read(path).splitlines()[0].removeprefix("# ")
        lines.append(f"- [{title}]({path.name})")
    return "\n".join(lines)


def recipe_files():
    return sorted((DOCS / "recipes").glob("*.md"))


def read(path):
    return path.read_text(encoding="utf-8")


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
