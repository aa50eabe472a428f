"""The demo's slides. Every figure in their sentences comes from the story."""

from statistics import fmean

from owl_core.ui.show import drawing
from owl_core.ui.show.story import Answer, Ending, Opening
from owl_core.utils.text import counted


def seen_classes(opening: Opening) -> None:
    sizes = opening.class_sizes
    drawing.headline(
        f"A help desk sorts its tickets into {counted(len(sizes), 'class')}",
        f"OWL and an ordinary closed-world classifier, a logistic regression, get the same {sum(sizes.values())} "
        "model-written examples and the same vectors.",
    )
    drawing.classes(sizes)


def arrival(opening: Opening) -> None:
    unsure = sum(answer.open_world.outcome == "unsure" for answer in opening.rejected)
    doubts = f", and it is unsure of {unsure}" if unsure else ""
    drawing.headline(
        f"{counted(len(opening.stream), 'text')} arrive, and OWL rejects {len(opening.rejected)}",
        f"{len(opening.rejected) - unsure} fit none of its classes{doubts}. "
        "The closed-world classifier has to file every one somewhere.",
    )
    drawing.stream(opening.stream)
    drawing.comparison(opening.stream)


def grouping(opening: Opening) -> None:
    drawing.headline(
        f"The rejected texts form {counted(len(opening.proposals), 'group')}",
        f"Nobody said how many to look for. One click makes “{opening.chosen.name}” a class.",
    )
    drawing.groups(opening.proposals, opening.chosen)


def same_texts(opening: Opening, ending: Ending) -> None:
    drawing.headline(
        f"A new class in {ending.seconds * 1000:,.0f} ms, with no training",
        f"The same texts again: {_taken(opening, ending.same)} now go to “{opening.chosen.name}”. "
        "The other classifier must be retrained.",
    )
    drawing.comparison(ending.same, misfiled=True)


def fresh_texts(opening: Opening, ending: Ending) -> None:
    chances = [answer.closed_world.probability for answer in ending.fresh]
    drawing.headline(
        f"Fresh texts, never stored: OWL recognises {_taken(opening, ending.fresh)}",
        f"The closed-world classifier misfiles all {len(chances)}. "
        f"It is {fmean(chances):.0%} sure on average, and up to {max(chances):.0%}.",
    )
    drawing.comparison(ending.fresh, misfiled=True)


def _taken(opening: Opening, answers: list[Answer]) -> str:
    return f"{sum(answer.open_world.label == opening.chosen.name for answer in answers)} of {len(answers)}"
