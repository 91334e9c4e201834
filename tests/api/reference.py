"""Writes the reference: docs/reference.md, and a page in docs/reference/ for each area."""

import re
import textwrap
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from areas import AREA_BY_RULE, AREAS, FOR_EVERYONE, FOR_EXTENDING, Area, rule_for
from comments import as_markdown, lines_of
from declarations import USES, Declaration

NOTICE = "<!-- scripts/update-api generates this page from the headers. -->"
ENTRY = Path(__file__).with_name("reference.md.in")

# The declarations under each heading of a page.
Sections = dict[str, list[Declaration]]


def without_attributes(text: str) -> str:
    return re.sub(r"\[\[.*?\]\]\s*|\binline ", "", text, flags=re.DOTALL)


def signature(declaration: Declaration) -> str:
    """Its lines are laid out anew, since the header aligns them with what is left out here."""
    text = without_attributes(declaration.text)
    if declaration.is_function or declaration.is_class:
        *heads, last = re.split(r"(?<=[>)])\n *(?!requires)|\n(?= *requires)",
                                re.sub(r"(?<=,)\s+", " ", re.sub(r"\(\s+", "(", text)))
        lines = [re.sub(r"^ (?=requires)", "  ", re.sub(r"\s+", " ", line))
                 for line in [*heads, last]]
        text = "\n".join(broken_at_commas(line) for line in lines)
    return text


def broken_at_commas(line: str) -> str:
    unbreakable = re.sub("(?<!,) ", "\0", line)
    return textwrap.fill(unbreakable, 96, subsequent_indent="    ", break_long_words=False,
                         break_on_hyphens=False).replace("\0", " ")


def synopsis(declaration: Declaration, more_members: str = "") -> str:
    text = signature(declaration)
    if declaration.is_class:
        members = "\n".join([*map(commented_synopsis, declaration.members), more_members]).strip()
        label = " public:\n" if re.search(r"^class ", text, re.MULTILINE) else ""
        text += " {\n" + label + textwrap.indent(members, "  ") + "\n}" if members else " {}"
    samples = [f"\n// {fact}" for sample in declaration.samples for fact in sample.in_words(USES)]
    return text + ";" + "".join(samples)


def commented_synopsis(member: Declaration) -> str:
    lines = lines_of(member.comment)
    if member.comment.startswith("///<"):
        return f"{synopsis(member)}  // {' '.join(lines)}"
    return "".join(f"// {line}".rstrip() + "\n" for line in lines) + synopsis(member)


def sharing_a_comment(declarations: list[Declaration]) -> list[list[Declaration]]:
    """A comment also covers the declarations that follow its own without a gap or a comment."""
    groups: list[list[Declaration]] = []
    for each in declarations:
        last = groups[-1][-1] if groups else None
        if (last and not lines_of(each.comment) and last.header == each.header
                and (each.first_line == last.last_line + 1 or each.name == last.name)
                and last.is_function == each.is_function and not each.is_class):
            groups[-1].append(each)
        else:
            groups.append([each])
    return groups


def has_own_heading(member: Declaration) -> bool:
    is_named = not re.match(r"~|operator\b|[A-Z]", member.name)
    return member.is_function and is_named and bool(lines_of(member.comment))


def describe(group: list[Declaration]) -> list[str]:
    return ["```c++\n" + "\n".join(map(synopsis, group)) + "\n```", *as_markdown(group[0].comment)]


def describe_class(type_: Declaration) -> list[str]:
    """First the class with what needs few words, and then each function that has a comment."""
    brief: list[Declaration] = []
    sections: Sections = defaultdict(list)
    for group in sharing_a_comment(type_.members):
        (sections[group[0].full_name] if has_own_heading(group[0]) else brief).extend(group)
    names = dict.fromkeys(member.name for members in sections.values() for member in members)
    more = textwrap.fill(", ".join(names), 96, initial_indent="\n// Described below: ",
                         subsequent_indent="// ")
    blocks = [f"```c++\n{synopsis(replace(type_, members=brief), more)}\n```",
              *as_markdown(type_.comment)]
    for heading, members in sections.items():
        blocks.append(f"### `{heading}`")
        blocks += [block for group in sharing_a_comment(members) for block in describe(group)]
    return blocks


def by_page(declarations: list[Declaration]) -> dict[str, Sections]:
    pages: dict[str, Sections] = {area.page: defaultdict(list) for area in AREAS}
    entries: dict[str, list[tuple[str, Declaration]]] = {rule: [] for rule in AREA_BY_RULE}
    # A class comes before its specializations, whichever header was included first.
    for declaration in sorted(declarations, key=lambda each: f"struct {each.name}<" in each.text):
        kept = []
        for group in sharing_a_comment(declaration.members):
            name = group[0].full_name
            if name in entries:
                entries[name] += [(name, member) for member in group]
            else:
                kept += group
        entry = (declaration.full_name, replace(declaration, members=kept))
        entries[rule_for(declaration)].append(entry)
    for rule, area in AREA_BY_RULE.items():
        for heading, declaration in entries[rule]:
            pages[area.page][heading].append(declaration)
    return pages


def area_page(area: Area, sections: Sections) -> str:
    blocks = [f"# {area.title}", NOTICE,
              f"The reference for {area.about}.\nThe [manual](../{area.guide}.md) explains the "
              "subject.\nSee also [how to read an entry](../reference.md#how-to-read-an-entry)."]
    for name in sections:
        headers = dict.fromkeys(f"`<{each.header}>`" for each in sections[name])
        blocks += [f"## `{name}`", textwrap.fill(f"In {', '.join(headers)}.", 120)]
        for group in sharing_a_comment(sections[name]):
            blocks += describe_class(group[0]) if group[0].is_class else describe(group)
    return "\n\n".join(blocks) + "\n"


def table_of(areas: list[Area]) -> str:
    rows = [f"| [{area.title}](reference/{area.page}.md) | {area.about} |" for area in areas]
    return "\n".join(["| Page | About |", "| --- | --- |", *rows])


def reference_pages(declarations: list[Declaration]) -> dict[str, str]:
    """The text of each page, by its path under docs/."""
    sections = by_page(declarations)
    entry = ENTRY.read_text(encoding="utf-8").format(
        notice=NOTICE, for_everyone=table_of(FOR_EVERYONE), for_extending=table_of(FOR_EXTENDING))
    return {"reference.md": entry} | {
        f"reference/{area.page}.md": area_page(area, sections[area.page]) for area in AREAS}
