"""The sections that explain one text's answer. `why.show` lays them out."""

import re
from collections.abc import Iterable, Sequence
from html import escape

import streamlit as st

from owl_core.charts import probability_bars, standing_strip
from owl_core.decision.explanation import ClassScore, Explanation, Neighbour, WordEffect
from owl_core.preparation import Passage
from owl_core.ui.components import display
from owl_core.utils.text import counted, has_letter, shortened

_FEW_BARS = 6
MANY_BARS = 50
_CARDS = 3
_TEXT_LENGTH, _QUESTION_LENGTH = 240, 600
_RIVALS_NEIGHBOURS = 3
_PASSAGES, _READ_LENGTH, _IGNORED_LENGTH = 60, 600, 200
_SLIGHT = 0.01  # A word that moves the probability less than this is left unmarked.


def question(text: str, should_be: str | None) -> None:
    """Show the text at the top of a dialog, since the dialog covers the table that the text came from."""
    display.notice(shortened(text, _QUESTION_LENGTH), lead="Text")
    if should_be is not None:
        display.notice(should_be, lead="Should be")


def verdict(explanation: Explanation) -> None:
    display.notice(explanation.reason, explanation.prediction.outcome)


def phrases(explanation: Explanation) -> None:
    """Show which part of the text speaks for each class that it is given."""
    given = [score for score in explanation.scores if score.label in explanation.prediction.labels and score.phrase]
    if given:
        st.subheader("What speaks for each class", anchor=False)
        display.cards(
            display.Card((each.label, f"{each.probability:.0%}"), [(shortened(f"{each.phrase}", _TEXT_LENGTH), "")])
            for each in given
        )


def rivals(explanation: Explanation) -> None:
    """For an unsure text, show the two likeliest classes side by side, each with its nearest examples."""
    if explanation.rivals:
        st.subheader(
            "The two likeliest classes",
            anchor=False,
            help="Each has its nearest examples, with their similarity to the text: 1 is the same, 0 unrelated.",
        )
        display.cards(_card(score, _RIVALS_NEIGHBOURS) for score in explanation.rivals)


def ignored(explanation: Explanation) -> None:
    """Show the text with what was ignored greyed out, if anything was."""
    passages = explanation.passages
    if not any(passage.ignored for passage in passages):
        return
    st.subheader(
        "What was read",
        anchor=False,
        help="Greetings, signatures, quoted replies, disclaimers, links and the like decide nothing. "
        "The text is still stored and exported as it came.",
    )
    shown = "".join(map(_passage, passages[:_PASSAGES]))
    st.html(f'<div class="owl-passages" role="group" aria-label="What was read" tabindex="0">{shown}</div>')
    rest = f" Not shown: {counted(len(passages) - _PASSAGES, 'more passage')}." if passages[_PASSAGES:] else ""
    display.note(f"What is grey and struck out was ignored.{rest}")


def probabilities(explanation: Explanation, total: int) -> None:
    """Draw a bar for each of the likeliest classes. `total` is the number of classes in all."""
    more = f"Show all {total} classes" if total <= MANY_BARS else f"Show the {MANY_BARS} likeliest of {total:,} classes"
    bars = st.container()
    expanded = total > _FEW_BARS and st.toggle(more, key="more-bars")
    with bars:
        display.chart(probability_bars(explanation, MANY_BARS if expanded else _FEW_BARS), "Probability of each class")


def neighbours(explanation: Explanation) -> None:
    st.subheader(
        "Nearest examples",
        anchor=False,
        help="The closest examples of the likeliest classes, with their similarity to the text: "
        "1 is the same, 0 unrelated.",
    )
    cards(explanation.scores[: max(_CARDS, len(explanation.prediction.labels))])


def cards(scores: Iterable[ClassScore]) -> None:
    display.cards(map(_card, scores))


def standing(explanation: Explanation) -> None:
    """Show how well the text fits its best class, compared with that class's own examples."""
    st.subheader("Among the class's examples", anchor=False)
    label, place = explanation.prediction.best_label, explanation.standing
    if place is not None and not place.class_size:
        display.note(f"“{label}” has no examples yet, so OWL goes by its name and description.")
        return
    if place is None or not place.members:
        display.note(f"“{label}” has too few examples, so it has no usual range yet.")
        return
    fit = {0.0: "worse than all", 1.0: "better than all"}.get(place.rank, f"better than {place.rank:.0%}")
    display.note(f"Each dot is an example of “{label}”. The text fits {fit} of them.")
    display.chart(standing_strip(place, explanation.prediction.outcome), "The text among the class's examples")


def words(explanation: Explanation, effects: Sequence[WordEffect], label: str) -> None:
    """Highlight the words that raise or lower the probability of `label`."""
    text = explanation.read_as or " ".join(passage.text for passage in explanation.passages if not passage.ignored)
    st.subheader(
        "Words that matter",
        anchor=False,
        help="Each word is left out in turn, or in a long text each passage. Its figure is how many points of "
        "probability it adds or takes away.",
    )
    strongest = max((abs(word.effect) for word in effects), default=0)
    if len(text.split(maxsplit=1)) < 2 or not has_letter(text):
        display.note("This takes a text of two words or more.")
    elif not effects:
        display.note("This text is too long to take apart. To see which words matter, try a passage of it.")
    elif strongest < _SLIGHT:
        display.note(f"No one part of the text changes the probability of “{label}” by as much as a point.")
    else:
        display.note(f"▲ pulls towards “{label}”, and ▼ away from it.")
        st.html(f'<div class="owl-words">{" ".join(_word(word, strongest) for word in effects)}</div>')


def _word(word: WordEffect, strongest: float) -> str:
    text, size = escape(shortened(word.word, _TEXT_LENGTH)), abs(word.effect)
    if size < _SLIGHT:
        return text
    direction, arrow = ("towards", "▲") if word.effect > 0 else ("away", "▼")
    figure = f"<data>{arrow}{100 * size:.0f}</data>"
    return f'<mark class="{direction}" style="--pull: {size / strongest:.2f}">{text} {figure}</mark>'


def _passage(passage: Passage) -> str:
    """Return a passage as HTML, struck out if it was ignored. A long passage is shortened in the middle."""
    text, half = passage.text, (_IGNORED_LENGTH if passage.ignored else _READ_LENGTH) // 2
    if len(text) > 2 * half:
        text = f"{text[:half]} […] {text[-half:]}"
    text = escape(re.sub(r"\s*\n\s*", "\n", text))
    struck = text.rstrip()
    return f"<s>{struck}</s>{text[len(struck) :]}" if passage.ignored else text


def _example(near: Neighbour) -> str:
    return shortened(near.text, _TEXT_LENGTH) + ("" if near.checked else " (not checked yet)")


def _card(score: ClassScore, most: int | None = None) -> display.Card:
    lines = [(_example(near), f"{near.similarity:.2f}") for near in score.neighbours[:most]]
    return display.Card((score.label, f"{score.probability:.0%}"), lines)
