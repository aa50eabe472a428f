"""The JSON bodies of requests and responses. A response's fields are named as in the library's results."""

from typing import Annotated, Self

from fastapi import HTTPException
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from owl_core.decision.explanation import Cause
from owl_core.results import Outcome, Polarity
from owl_core.utils.limits import CLASS_NAME_CHARACTERS

MOST_TEXTS = 1000


def _not_too_many(texts: list[str]) -> list[str]:
    if len(texts) > MOST_TEXTS:
        raise HTTPException(413, f"There are over {MOST_TEXTS:,} texts. Send fewer in each request.")
    return texts


_Texts = Annotated[list[str], AfterValidator(_not_too_many), Field(description=f"Up to {MOST_TEXTS:,} texts.")]
_Name = Annotated[str, Field(max_length=CLASS_NAME_CHARACTERS)]


class _Request(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class _Classifying(_Request):
    threshold: float | None = Field(None, ge=0, lt=1, description="For this request only. By default the workspace's.")


class Texts(_Classifying):
    texts: _Texts


class Text(_Classifying):
    text: str
    top: int = Field(5, ge=1, le=100, description="How many of the likeliest classes to give: 1 to 100, or else 5.")


class Examples(_Request):
    texts: _Texts
    labels: list[_Name | list[_Name]] = Field(
        description="The class of each text. In a multi-label workspace a list of them, empty for a counter-example."
    )

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if len(self.texts) != len(self.labels):
            raise ValueError("give one label for each text")
        return self


class _Result(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Sentiment(_Result):
    polarity: Polarity | None = Field(description="Null if the text isn't in English.")
    probability: float
    phrase: str = Field(description="The part of the text that says so.")
    checked: bool = Field(description="Whether a person gave this polarity.")


class Prediction(_Result):
    label: str | None = Field(description="The predicted class, or null if the text was rejected.")
    labels: list[str] = Field(
        description="Every class above the threshold, likeliest first. One at most unless multi-label."
    )
    best_label: str | None = Field(description="The likeliest class even if rejected, or null for an empty text.")
    probability: float
    threshold: float
    rejected: bool
    outcome: Outcome = Field(description="“accepted”; “unsure”: one of the classes, but which? “unknown”: none.")
    unknown_probability: float = Field(description="The chance that the text has no class at all.")
    parent: str | None = Field(
        description="For classes such as “Staff > Attitude”: “Staff”, also if the text is unsure only between those."
    )
    needs_encoder: str | None = Field(
        description="If the text was rejected for its language, the encoder that would read it. "
        "To switch: owl use FILE.owl --encoder NAME"
    )
    sentiments: dict[str, Sentiment] = Field(
        default_factory=dict,
        description="What the text says of each of `labels`, if the workspace has sentiment switched on. "
        "To switch: owl settings FILE.owl --sentiment",
    )


class Passage(_Result):
    text: str
    ignored: bool


class Neighbour(_Result):
    id: int
    text: str
    similarity: float
    checked: bool = Field(description="False for a guess, which nobody has checked yet.")


class ClassScore(_Result):
    label: str
    probability: float
    neighbours: list[Neighbour] = Field(description="The class's nearest examples, nearest first.")
    phrase: str | None = Field(
        description="In a multi-label workspace, the part of the text that speaks for the class."
    )


class SeenClass(_Result):
    label: str
    examples: int
    guesses: int = Field(description="How many of the examples nobody has checked yet.")
    description: str


class Conflict(_Result):
    text: str
    labels: list[str]


class Revision(_Result):
    revision: int = Field(description="A number that grows with every change to the workspace.")


class Predictions(Revision):
    predictions: list[Prediction] = Field(description="One for each text, in order.")


class Explanation(Revision):
    prediction: Prediction
    reason: str
    cause: Cause
    scores: list[ClassScore] = Field(description="Likeliest first.")
    passages: list[Passage] = Field(description="The visible text in runs, each read or ignored, as a signature is.")
    read_as: str | None = Field(description="What was judged in the text's place, such as the text without its typos.")


class Classes(Revision):
    classes: list[SeenClass] = Field(description="Sorted by label.")
    multi_label: bool = Field(description="Whether a text may have several classes.")


class Health(Revision):
    problem: str | None = Field(description="Why the file can't be read, while answers come from the one before it.")


class AddReport(Revision):
    changed: bool = Field(description="False if nothing was changed, and so there is nothing to undo.")
    alike: dict[str, str] = Field(description="Each new class that differs only in case or spacing from another.")
    summary: str
    added: dict[str, int] = Field(description="The number of new examples in each class that got any.")
    new_classes: list[str]
    duplicates: int = Field(description="Texts left out because their class has them already, or they are repeats.")
    blank: int = Field(description="Texts left out because they or their labels are empty.")
    conflicts: list[Conflict] = Field(description="Texts that are now under several classes.")
    confirmed: int = Field(description="Earlier guesses that these labels agree with, and that are now checked.")
    replaced: int = Field(description="Earlier guesses that these labels contradict, and that are removed.")
    outvoted: list[Conflict] = Field(description="Repeated texts whose labels disagree, each with the majority's.")
    ties: list[Conflict] = Field(description="Repeated texts whose labels are evenly split. Each gets all of those.")


class Refusal(_Result):
    detail: str = Field(description="The cause and the remedy.")
