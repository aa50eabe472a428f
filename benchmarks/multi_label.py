"""Several classes a text: accuracy, a class that is added late, and speed against single labels.

Each file has the columns `text` and `label`, with a text's classes joined by `|`.
"""

import sys
from collections import Counter
from collections.abc import Sequence
from statistics import mean, median

from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer

from benchmarks.common import machine, rows_of, seconds
from owl_core import Classifier

TEST_ROWS, EXAMPLES, LATE_EXAMPLES, LATE_CLASSES, ROUNDS = 1500, 1000, 10, 8, 3

Rows = list[tuple[str, list[str]]]


def split(name: str, seed: int) -> tuple[Rows, Rows]:
    table = rows_of(name, seed)
    rows = [(text, cell.split("|") if cell else []) for text, cell in zip(table["text"], table["label"], strict=True)]
    test = min(TEST_ROWS, len(rows) // 3)
    return rows[test:], rows[:test]


def taught(*batches: Rows) -> Classifier:
    classifier = Classifier(multi_label=True)
    for rows in batches:
        classifier.add(texts_of(rows), [labels for _, labels in rows])
    return classifier


def texts_of(rows: Rows) -> list[str]:
    return [text for text, _ in rows]


def accuracy(name: str, seed: int, count: int) -> tuple[float, float, float]:
    """Return the micro and the macro F1, and the micro F1 of logistic regression on the same vectors."""
    history, test = split(name, seed)
    classifier = taught(examples := history[:count])
    grid = MultiLabelBinarizer().fit(labels for _, labels in examples + test).transform
    truth, encode = grid(labels for _, labels in test), classifier.encoder.encode
    vectors = encode(texts_of(test))
    given = grid(answer.labels for answer in classifier.predict(texts_of(test), vectors))
    peer = OneVsRestClassifier(LogisticRegression(C=10, class_weight="balanced", solver="liblinear"))
    theirs = peer.fit(encode(texts_of(examples)), grid(labels for _, labels in examples)).predict(vectors)
    micro, macro = (f1_score(truth, given, average=kind, zero_division=0) for kind in ("micro", "macro"))
    return 100 * micro, 100 * macro, 100 * f1_score(truth, theirs, average="micro")


def late_classes(name: str) -> tuple[float, float]:
    """Return the mean F1 of common classes that come with ten examples, and of the same labelled throughout."""
    history, test = split(name, 0)
    older, later = history[:EXAMPLES], history[EXAMPLES:]
    common = [label for label, _ in Counter(label for _, labels in older for label in labels).most_common()]
    vectors = Classifier().encoder.encode(texts_of(test))

    def f1(classifier: Classifier, label: str) -> float:
        given = [label in answer.labels for answer in classifier.predict(texts_of(test), vectors)]
        return 100 * float(f1_score([label in labels for _, labels in test], given))

    def added_late(label: str) -> Classifier:
        unchecked = [(text, [each for each in labels if each != label]) for text, labels in older]
        return taught(unchecked, [row for row in later if label in row[1]][:LATE_EXAMPLES])

    chosen, throughout = common[: 2 * LATE_CLASSES : 2], taught(older)
    return mean(f1(added_late(label), label) for label in chosen), mean(f1(throughout, label) for label in chosen)


def speed(name: str, count: int) -> float:
    """Return how fast `predict` is, as a share of its speed when each example has only its first class."""
    history, test = split(name, 0)
    several, single = taught(history[:count]), Classifier()
    single.add(texts_of(history[:count]), [labels[0] if labels else "" for _, labels in history[:count]])
    for classifier in several, single:
        classifier.predict(texts_of(test[:50]))
    return median(
        seconds(single.predict, texts_of(test)) / seconds(several.predict, texts_of(test)) for _ in range(ROUNDS)
    )


def main(names: Sequence[str]) -> None:
    print(machine())
    for name in names:
        for count in EXAMPLES, 200:
            micro, macro, peer = map(mean, zip(*(accuracy(name, seed, count) for seed in (0, 1)), strict=True))
            scores = f"micro-F1 {micro:.1f} (logistic regression {peer:.1f}), macro-F1 {macro:.1f}"
            print(f"{name}, {count:,} examples: {scores}; {speed(name, count):.2f}× as fast", flush=True)
        print("{}: F1 {:.1f} when added late, {:.1f} labelled throughout".format(name, *late_classes(name)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["nlupp_banking", "patient_themes"])
