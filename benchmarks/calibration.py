"""Whether 70% is right 70% of the time, and what a class's name alone achieves. Half of the classes are seen."""

import numpy as np

from benchmarks.peers.trials import Settings, trial
from owl_core import Classifier, Prediction

SEEDS, BINS = 5, 10


def calibration_error(answers: list[Prediction], truth: list[str]) -> float:
    """Return the expected calibration error of the best class's probability, in points."""
    chances = np.array([answer.probability for answer in answers])
    right = np.array([answer.best_label == label for answer, label in zip(answers, truth, strict=True)])
    bins = np.minimum((chances * BINS).astype(int), BINS - 1)
    return 100 * float(np.abs(np.bincount(bins, chances - right)).sum()) / len(answers)


def measure(name: str, seed: int) -> tuple[float, ...]:
    drawn = trial(name, seed, Settings(shots=10**6, test_rows=0))
    texts, truth = drawn.task.queries[len(drawn.validation_labels) :], drawn.test_labels
    classifier, by_name = Classifier(), Classifier()
    classifier.add(drawn.task.texts, drawn.task.labels)
    vectors, seen = classifier.encoder.encode(texts), classifier.classes
    unsaid = calibration_error(classifier.predict(texts, vectors), truth)
    classifier.unknown_share = float(np.isin(truth, seen, invert=True).mean())
    for label in seen:
        by_name.describe_class(label)
    named = by_name.evaluate(texts, truth, vectors).f1.macro
    return calibration_error(classifier.predict(texts, vectors), truth), unsaid, named


if __name__ == "__main__":
    for data in ("banking77", "clinc150", "stackoverflow20"):
        given, guessed, f1 = np.mean([measure(data, seed) for seed in range(SEEDS)], axis=0)
        print(f"{data}: error {given:.1f} with the share given, {guessed:.1f} without; macro-F1 by names {f1:.1f}")
