"""wmscout concepts: look at the concept tree, extend it, and settle the spider's suggestions."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from catalog.errors import InvalidParameter, NotFound
from catalog.text.plurals import counted
from wmscout.context import current_settings, open_catalog
from wmscout.terminal import emit, emit_json, plain, say

if TYPE_CHECKING:
    from catalog.concepts.tree import ConceptTree
    from catalog.store.concepts import Concepts

app = typer.Typer(help="Show and extend the subjects that search knows.", no_args_is_help=True)

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Term = Annotated[str, typer.Argument(help="A suggested term.", show_default=False)]


@app.command("list")
def list_concepts(
    under: Annotated[str | None, typer.Argument(help="A concept's id or label.")] = None,
    language: Annotated[str, typer.Option(help="Of the labels, such as de.")] = "en",
    as_json: AsJson = False,
) -> None:
    """Print the tree, or the part under one concept."""
    with _concepts() as concepts:
        tree = concepts.tree()
    tops = [id for id, concept in tree.items() if not any(map(tree.get, concept.broader))]
    rows = list(_outline(tree, _named(tree, under) if under else tops))
    if as_json:
        return emit_json([_body(tree, id) for id, _ in rows])
    for id, depth in rows:
        emit(f"{'  ' * depth}{plain(tree[id].label(language))}  [{id}]")
    return None


@app.command()
def show(
    name: Annotated[str, typer.Argument(help="A concept's id, or a label in any language.")],
    as_json: AsJson = False,
) -> None:
    """Print a concept's labels and its broader and narrower concepts."""
    with _concepts() as concepts:
        tree = concepts.tree()
    bodies = [_body(tree, id) for id in _named(tree, name)]
    if as_json:
        return emit_json(bodies)
    for body in bodies:
        emit(f"{body['id']} ({body['source']})")
        related = {key: body[key] for key in ("broader", "narrower")}
        for key, values in (related | body["labels"]).items():
            if values:
                emit(f"  {key:<9}{plain(', '.join(values))}")
    return None


@app.command("import")
def import_skos(
    files: Annotated[list[Path], typer.Argument(help="RDF/XML or Turtle, plain or .gz.")],
    name: Annotated[str | None, typer.Option(help="Default: the first file's name.")] = None,
    language: Annotated[list[str] | None, typer.Option(help="Keep only these; repeat it.")] = None,
) -> None:
    """Import a SKOS thesaurus, replacing an earlier one of the same name."""
    from catalog.concepts.model import BUILT_IN, slug
    from catalog.concepts.skos import read_skos
    from catalog.concepts.tree import builtin_tree
    from catalog.store.concepts import OWN

    source = slug(name or files[0].name.partition(".")[0])
    if source in ("", OWN, BUILT_IN):
        raise InvalidParameter("name", f"{source!r} can't name a thesaurus; give another --name")
    languages = [code.strip().lower() for each in language or () for code in each.split(",")]
    imported = read_skos(files, source, languages)
    with _concepts() as concepts:
        concepts.replace_source(source, imported)
    joined = sum(concept.id in builtin_tree() for concept in imported)
    say(f"Imported {counted(len(imported), 'concept')} as {source}; {joined:,} join built-in ones.")
    _say_what_follows()


@app.command()
def sources() -> None:
    """List the imported thesauri."""
    with _concepts() as concepts:
        for source, count in concepts.sources().items():
            emit(f"{source}  {counted(count, 'concept')}")


@app.command()
def add(
    labels: Annotated[list[str], typer.Argument(help="Each as LANGUAGE:LABEL, like de:Alphütte.")],
    id: Annotated[str | None, typer.Option(help="That of a known concept extends it.")] = None,
    broader: Annotated[list[str] | None, typer.Option(help="The broader concept's id.")] = None,
    category: Annotated[bool, typer.Option("--category", help="Make it a category.")] = False,
) -> None:
    """Add a concept of your own, or labels to a known one."""
    by_language: dict[str, list[str]] = {}
    for each in labels:
        language, colon, label = each.partition(":")
        if not colon:
            raise InvalidParameter("labels", f"{plain(each, 60)!r} needs a language, as in en:hut")
        by_language.setdefault(language, []).append(label)
    with _concepts() as concepts:
        emit(concepts.add(by_language, id=id, broader=broader or (), is_category=category).id)
    _say_what_follows()


@app.command()
def remove(
    name: Annotated[str, typer.Argument(help="A thesaurus's name, or an id that you added to.")],
) -> None:
    """Remove an imported thesaurus, or what you added to a concept."""
    with _concepts() as concepts:
        if name in concepts.sources():
            concepts.remove_source(name)
        else:
            concepts.remove(name)
    _say_what_follows()


@app.command()
def suggestions(
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="The most to print.")] = 50,
    as_json: AsJson = False,
) -> None:
    """List unknown terms that were frequent on pages that led to map servers."""
    with _concepts() as concepts:
        waiting = concepts.suggestions(limit=limit)
    if as_json:
        return emit_json(list(map(vars, waiting)))
    for each in waiting:
        emit(f"{counted(each.pages, 'page'):>12}  {plain(each.term)}  {plain(each.example_url)}")
    return None if waiting else say("No suggestions are waiting.")


@app.command()
def accept(
    term: Term,
    concept: Annotated[str | None, typer.Option(help="Make it a synonym of this id.")] = None,
    broader: Annotated[str | None, typer.Option(help="Put it under this id.")] = None,
    language: Annotated[str | None, typer.Option(help="Default: a guess.")] = None,
) -> None:
    """Take a suggested term into the tree."""
    with _concepts() as concepts:
        emit(concepts.accept(term, concept=concept, broader=broader, language=language).id)
    _say_what_follows()


@app.command()
def reject(term: Term) -> None:
    """Drop a suggested term for good."""
    with _concepts() as concepts:
        concepts.reject(term)


@contextmanager
def _concepts() -> Iterator["Concepts"]:
    from catalog.store.concepts import Concepts

    with open_catalog(current_settings()) as catalog:
        yield Concepts(catalog.store.database)


def _say_what_follows() -> None:
    say("The index is rebuilt by a running wmscout or the next harvest, or now by: wmscout reindex")


def _named(tree: "ConceptTree", name: str) -> list[str]:
    if not (ids := sorted(tree.named(name))):
        raise NotFound(f"No concept has the id or label {plain(name, 80)!r}")
    return ids


def _outline(tree: "ConceptTree", tops: list[str]) -> Iterator[tuple[str, int]]:
    """Each concept once, under its first broader one if that is shown."""
    shown = set(tops).union(*map(tree.descendants, tops))
    waiting, seen = [(id, 0) for id in reversed(tops)], set(tops)
    while waiting:
        id, depth = waiting.pop()
        yield id, depth
        for child in reversed(tree.narrower(id)):
            home = tree[child].broader[0]
            if child not in seen and (
                home == id or home not in shown or child in tree.ancestors(home)
            ):
                seen.add(child)
                waiting.append((child, depth + 1))


def _body(tree: "ConceptTree", id: str) -> dict[str, Any]:
    concept = tree[id]
    return {
        "id": id,
        "source": concept.source,
        "broader": [parent for parent in concept.broader if parent in tree],
        "narrower": tree.narrower(id),
        "labels": {language: concept.synonyms(language) for language in concept.labels},
    }
