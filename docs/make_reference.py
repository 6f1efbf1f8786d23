"""Write docs/reference.md from the docstrings: `make reference`.

It reads the source and imports none of it, so the page is the same on every machine.
"""

import ast
import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).parent.parent
PAGE = CHECKOUT / "docs" / "reference.md"
MODULES = ["engine", "engine.dice", "games", "games.go", "workers"]
INTRODUCTION = """# Reference

Every public name, with its docstring. `make reference` writes this page from the source. For worked
examples, start at [your own problem](your-own-problem.md), [bandits and
optimisers](bandits-and-optimisers.md) or [Go from Python](go-library.md)."""
WIDTH = 96


class Definition(NamedTuple):
    module: str
    name: str
    node: ast.stmt


@functools.cache
def source(module: str) -> str:
    path = CHECKOUT.joinpath(*module.split("."))
    return (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text("utf-8")


@functools.cache
def statements(module: str) -> list[ast.stmt]:
    """Those at the top level, or under `if TYPE_CHECKING`."""
    body = ast.parse(source(module)).body
    return [each for node in body for each in (node.body if isinstance(node, ast.If) else [node])]


def name_of(node: ast.stmt) -> str:
    match node:
        case ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)):
            return name
    return getattr(node, "name", "")


def find(module: str, name: str) -> Definition | None:
    """Follow imports to where a name is defined; None if that is outside the package."""
    for node in statements(module):
        if name_of(node) == name:
            return Definition(module, name, node)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("optimistree."):
            for alias in node.names:
                if (alias.asname or alias.name) == name:
                    return find(node.module.removeprefix("optimistree."), alias.name)
    return None


def public(module: str) -> list[Definition]:
    """What `__all__` lists, or else all that the module defines without a leading underscore."""
    listed = find(module, "__all__")
    names = ast.literal_eval(listed.node.value) if listed else map(name_of, statements(module))
    return [find(module, name) for name in sorted(names, key=str.casefold) if name[:1].isalpha()]


def ancestors(definition: Definition) -> Iterator[Definition]:
    """The package's own base classes, nearest first."""
    for base in getattr(definition.node, "bases", ()):
        if parent := find(definition.module, ast.unparse(base)):
            yield parent
            yield from ancestors(parent)


def docstring(definition: Definition) -> str:
    """For a constant or a field, the comment at the end of its line, or else the one above it."""
    node = definition.node
    if isinstance(node, ast.ClassDef | ast.FunctionDef):
        return ast.get_docstring(node) or ""
    above, line = source(definition.module).splitlines()[node.lineno - 2 : node.lineno]
    comment = re.search(r"  # (.*)", line) or re.match(r" *# (.*)", above)
    return comment[1] if comment else ""


def members(definition: Definition) -> list[Definition]:
    body = definition.node.body if isinstance(definition.node, ast.ClassDef) else []
    return [Definition(definition.module, name_of(node), node) for node in body]


def signature(name: str, function: ast.FunctionDef) -> str:
    """On one line if it fits, and else with a line for each argument."""
    arguments = re.sub(r"^(self|cls)\b(, )?", "", ast.unparse(function.args))
    arguments = re.sub(r"(?<=\S)=", " = ", arguments).replace(" ** ", "**").replace("'", '"')
    returns = "" if function.name == "__init__" else f" -> {ast.unparse(function.returns)}"
    if len(name + arguments + returns) > WIDTH:
        arguments = "\n    " + re.sub(r", (?=\*|\w+:)", ",\n    ", arguments) + "\n"
    return f"{name}({arguments})" + returns.replace("'", "")


def declaration(definition: Definition) -> str:
    """A function's signature, or a class's constructor. A class of fields has none."""
    inherited = (each for kind in (definition, *ancestors(definition)) for each in members(kind))
    for node in (definition.node, *(each.node for each in inherited if each.name == "__init__")):
        if isinstance(node, ast.FunctionDef):
            return f"```\n{signature(definition.name, node)}\n```"
    return ""


def row(member: Definition) -> str:
    node = member.node
    if not isinstance(node, ast.FunctionDef):
        text = re.sub(r" = field\(.*", "", ast.unparse(node))
    elif any("property" in ast.unparse(each) for each in node.decorator_list):
        text = f"{member.name}: {ast.unparse(node.returns)}"
    else:
        text = signature(member.name, node).replace("(\n    ", "(").replace("\n)", ")")
    return "| `{}` | {} |".format(
        *(" ".join(cell.split()).replace("|", r"\|") for cell in (text, docstring(member)))
    )


def is_shown(member: Definition, owner: Definition) -> bool:
    """Not private names, class constants, or overrides with nothing to add."""
    inherited = {each.name for parent in ancestors(owner) for each in members(parent)}
    is_enum = any("Enum" in ast.unparse(base) for base in owner.node.bases)
    if not member.name[:1].isalpha() or (member.name.isupper() and not is_enum):
        return False
    return member.name not in inherited or bool(docstring(member))


def paragraphs(text: str) -> Iterator[str]:
    """One with aligned columns keeps its layout."""
    for paragraph in text.split("\n\n"):
        yield f"```\n{paragraph}\n```" if re.search(r"\S  ", paragraph) else paragraph


@functools.cache
def sections() -> dict[str, list[Definition]]:
    """Each heading's definitions. A name that two modules export is under the first."""
    listed = {f"optimistree.{module}": public(module) for module in MODULES}
    bases = {base for names in listed.values() for each in names for base in ancestors(each)}
    listed["Base classes"] = sorted(bases, key=lambda base: (base.name, base.module))
    found: dict[str, list[Definition]] = {}
    for heading, names in listed.items():
        found[heading] = [each for each in names if not any(each in old for old in found.values())]
    return found


def link(definition: Definition) -> str:
    """Anchors ignore case, so of `RULES` and `Rules` the second is `#rules-1`."""
    anchor = definition.name.lower()
    alike = [each for names in sections().values() for each in names if each.name.lower() == anchor]
    place = alike.index(definition)
    return f"[`{definition.name}`](#{anchor}{f'-{place}' if place else ''})"


def entry(definition: Definition) -> Iterator[str]:
    yield f"### {definition.name}"
    yield declaration(definition)
    yield from paragraphs(docstring(definition))
    if parents := list(ancestors(definition)):
        yield f"It inherits from {' and '.join(map(link, parents))}."
    if rows := [row(each) for each in members(definition) if is_shown(each, definition)]:
        yield "\n".join(["| member | meaning |", "|---|---|", *rows])


def blocks() -> Iterator[str]:
    yield INTRODUCTION
    for heading, definitions in sections().items():
        yield f"## {heading}"
        module = heading.removeprefix("optimistree.")
        yield ", ".join(map(link, public(module) if module in MODULES else definitions))
        for definition in definitions:
            yield from entry(definition)


def reference() -> str:
    return "\n\n".join(filter(None, blocks())) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8", newline="\n")
