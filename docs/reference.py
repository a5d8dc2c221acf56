"""Write the API reference in python.md from the docstrings: ``python docs/reference.py``."""

import re
from pathlib import Path
from typing import Any

import griffe
from griffe import Class, Function, Object, Parameter, ParameterKind

PAGE = Path(__file__).with_name("python.md")
MARK = "<!-- docs/reference.py writes the rest of this page from the docstrings. -->\n"

# Members that other modules of Ramura use, and that are not promised to users.
INTERNAL = {
    "Confidence": "of_layers",
    "Sentence": "extras treebank column main_column main_tags",
    "StudyResult": "unfinished",
    "Table": "text_columns",
    "TrainingResult": "read",
    "Tree": "of_chains found_in chains keep_words walk",
}


def public_objects() -> list[Any]:
    """What each name in ``ramura/__init__.pyi`` stands for. The source is read, and not run."""
    package = griffe.load("ramura", search_paths=[PAGE.parents[1] / "src"])
    names = re.findall(r" as (\w+)$", package.filepath.with_suffix(".pyi").read_text("utf-8"), re.M)
    return [package[name].final_target for name in sorted(names)]


def public_members(kind: Class) -> list[Any]:
    """A class's own members, and those that it inherits from a private class."""
    owners = [kind, *(base for base in kind.mro() if base.name.startswith("_"))]
    hidden = INTERNAL.get(kind.name, "").split()
    return [
        member
        for owner in owners
        for name, member in owner.members.items()
        if name == "__call__" or not (name.startswith("_") or name in hidden)
    ]


def arguments(function: Function) -> list[Parameter]:
    return [one for one in function.parameters if one.name not in ("self", "cls")]


def parsed(item: Object) -> tuple[str, dict[str, str]]:
    """A docstring's prose, and its description of each argument or attribute."""
    prose, described = [], {}
    for section in item.docstring.parse("google", warnings=False) if item.docstring else ():
        if isinstance(section.value, str):
            prose.append(section.value)
        elif section.kind.value in ("parameters", "attributes"):
            described |= {one.name.lstrip("*"): one.description for one in section.value}
        else:
            raise ValueError(f"{item.path}: the reference cannot show '{section.kind.value}'")
    return "\n\n".join(prose), described


def description(member: Object, kind: Class) -> str:
    """From the member's docstring, its class's, or that of the member that it overrides."""
    overridden = (base.members[member.name] for base in kind.mro() if member.name in base.members)
    texts = [parsed(member)[0], parsed(kind)[1].get(member.name)]
    return next(filter(None, [*texts, *(parsed(one)[0] for one in overridden)]), "")


def undocumented(item: Any) -> list[str]:
    """The names in a public function or class that its docstrings do not explain."""
    prose, described = parsed(item)
    if item.is_function:
        names = (one.name for one in arguments(item))
        missing = [name for name in names if name not in described and f"``{name}``" not in prose]
    else:
        members = public_members(item)
        missing = [one.name for one in members if not description(one, item)]
        missing += [name for one in members if one.is_function for name in undocumented(one)]
    return [f"{item.name}.{name}" for name in missing]


def signature(function: Function) -> str:
    parts, starred = [], False
    for one in arguments(function):
        if one.kind is ParameterKind.var_positional:
            parts.append(f"*{one.name}")
            starred = True
            continue
        if one.kind is ParameterKind.var_keyword:
            parts.append(f"**{one.name}")
            continue
        if one.kind is ParameterKind.keyword_only and not starred:
            parts.append("*")
            starred = True
        # A default that is a constant's name would mean nothing to a reader.
        default = re.sub(r"^[\w.]*[A-Z_]{4,}$", "...", str(one.default))
        parts.append(one.name if one.default is None else f"{one.name}={default}")
    return f"{function.name}({', '.join(parts)}) -> {function.returns}"


def table(header: tuple[str, str], rows: list[tuple[str, str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    cells = ([" ".join(cell.split()).replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells) if rows else ""


def function_blocks(function: Function, prose: str) -> list[str]:
    rows = [(f"`{name}`", text) for name, text in parsed(function)[1].items()]
    return [f"`{signature(function)}`", prose, table(("argument", "meaning"), rows)]


def class_blocks(kind: Class) -> list[str]:
    bases = [base.name for base in kind.mro() if not base.name.startswith("_")]
    base = f"A subclass of [`{bases[-1]}`](#{bases[-1].lower()})." if bases else ""
    members, rows, methods = public_members(kind), [], []
    for member in members:
        text = description(member, kind)
        if member.is_function and parsed(member)[1]:
            methods += [f"#### {kind.name}.`{member.name}`", *function_blocks(member, text)]
        else:
            rows.append((f"`{signature(member) if member.is_function else member.name}`", text))
    return [parsed(kind)[0], base, table(("member", "meaning"), rows), *methods]


def page(objects: list[Any]) -> str:
    """The page's own introduction, and then the reference."""
    blocks = ["## Functions"]
    for one in (one for one in objects if one.is_function):
        blocks += [f"### {one.name}", *function_blocks(one, parsed(one)[0])]
    blocks.append("## Classes")
    for one in (one for one in objects if one.is_class):
        blocks += [f"### {one.name}", *class_blocks(one)]
    reference = "\n\n".join(filter(None, blocks)).replace("``", "`")
    return f"{PAGE.read_text('utf-8').split(MARK)[0]}{MARK}\n{reference}\n"


if __name__ == "__main__":
    PAGE.write_text(page(public_objects()), "utf-8")
