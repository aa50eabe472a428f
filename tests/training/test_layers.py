"""Each layer against a small case worked out in plain Python, and each numpy twin against its torch original."""

import math

import numpy as np
import pytest
import torch

from owl_core.matchers import PaperMatcher
from owl_core.memory import Memory
from owl_core.training import paper
from owl_core.training.corpus import Corpus
from owl_core.training.doc import gaussian_thresholds
from owl_core.training.fit import as_numpy
from owl_core.training.layers import BiLSTM, Convolutional, HalfDropout
from owl_core.training.paper import Pairs
from owl_core.utils.arrays import bilstm, unit


def sigmoid(value):
    return 1 / (1 + math.exp(-value))


def one_unit_lstm(lstm, values):
    weights, recurrent, bias, other_bias = (parameter.flatten().tolist() for parameter in lstm.parameters())
    state = cell = 0
    for value in values:
        i, f, g, o = (weights[n] * value + recurrent[n] * state + bias[n] + other_bias[n] for n in range(4))
        cell = sigmoid(f) * cell + sigmoid(i) * math.tanh(g)
        state = sigmoid(o) * math.tanh(cell)
    return state


def randomised(network):
    torch.manual_seed(0)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter)
    return network.eval().requires_grad_(False)


def corpus_of(vectors, labels):
    names = [str(label) for label in range(max(labels) + 1)]
    return Corpus(names, np.zeros((len(names), vectors.shape[1])), np.array(labels), [""] * len(labels), unit(vectors))


@pytest.mark.parametrize("variant", [paper.Variant(3), paper.Variant(3, sum=False), paper.Variant(3, abssub=False)])
def test_the_meta_classifier_computes_equation_1(variant):
    network = randomised(paper.MetaClassifier(2, 4, variant))
    network.typical = torch.randn(2, 2)
    query, least_similar_first = np.array([2, 0], "f4"), np.array([[-1, 1], [1, 3], [0.5, 0.1]], "f4")
    layer = np.hstack([part.weight if part else np.zeros((4, 2)) for part in (network.abssub, network.sum)])
    scores, bias = [], network.bias.numpy() - layer @ network.typical.flatten().numpy()
    for neighbour in least_similar_first:
        hidden = np.maximum(layer @ [*abs(query - neighbour), *(query + neighbour)] + bias, 0)
        scores.append(sigmoid(network.score.weight[0].numpy() @ hidden + network.score.bias.item()))
    votes = [one_unit_lstm(network.votes.forwards, scores), one_unit_lstm(network.votes.backwards, scores[::-1])]
    expected = sigmoid(network.verdict.weight[0].numpy() @ votes + network.verdict.bias.item())

    logit = network(torch.tensor(query[None]), torch.tensor(least_similar_first[None]))
    assert logit.sigmoid().item() == pytest.approx(expected, abs=1e-5)

    # The third coordinate keeps each length, as the BiLSTM encoder's last one does.
    query_row, *members = np.pad([query, *least_similar_first[[1, 2, 0]]], [(0, 0), (0, 1)], constant_values=1e-4)
    corpus = corpus_of(np.array(members), [0, 0, 0])
    matcher = PaperMatcher(3, network.weights(), lambda vectors: vectors[..., :2] * 1e-4 / vectors[..., 2:])
    table = matcher.table(Memory([corpus.seen_class(0, np.arange(3))]), unit(query_row[None]))
    assert table.item() == pytest.approx(expected, abs=1e-5)


def test_vote_3_is_the_mean_of_no_vote_over_the_three_nearest():
    weights = as_numpy(randomised(paper.MetaClassifier(2, 4, paper.Variant(k=1))))
    corpus, query = corpus_of(np.array([[1, 0.1], [1, 0.5], [1, 2], [-1, 0]]), [0] * 4), np.array([[1.0, 0]])

    def probability(k, rows):
        return PaperMatcher(k, weights, np.array).table(Memory([corpus.seen_class(0, np.array(rows))]), query).item()

    assert probability(3, [0, 1, 2, 3]) == pytest.approx(np.mean([probability(1, [row]) for row in range(3)]))


def test_the_bilstm_is_torchs_bidirectional_one_whatever_the_padding():
    ours, theirs = randomised(BiLSTM(3, 4)), torch.nn.LSTM(3, 2, bidirectional=True).requires_grad_(False)
    reverse = {f"{name}_reverse": tensor for name, tensor in ours.backwards.state_dict().items()}
    theirs.load_state_dict(ours.forwards.state_dict() | reverse)
    sequences = torch.randn(2, 5, 3)
    expected = theirs(sequences[0, :3])[1][0].flatten()
    np.testing.assert_allclose(ours(sequences, torch.tensor([3, 5]))[0], expected, atol=1e-5)
    weights = {f"lstm.{name}": tensor for name, tensor in as_numpy(ours).items()}
    np.testing.assert_allclose(bilstm(weights, "lstm", sequences[:1, :3].numpy())[0], expected, atol=1e-5)


def test_the_convolution_pools_over_the_text_and_not_its_padding():
    network = Convolutional(1, 1).requires_grad_(False)
    for convolve in network.filters:
        convolve.weight.fill_(-1)
        convolve.bias.fill_(10)
    text = torch.tensor([[-1.0, -1, -1, -1, -1, 0, 0], [3, 2, 0, 0, 0, 0, 0]])[..., None]
    assert network(text, torch.tensor([5, 2])).tolist() == [[13, 14, 15], [8, 8, 8]]


def test_dropout_zeroes_half_and_doubles_the_rest_only_in_training():
    torch.manual_seed(0)
    dropout, ones = HalfDropout(), torch.ones(101, 99)
    assert dropout(ones).unique().tolist() == [0, 2]
    assert dropout(ones).mean().item() == pytest.approx(1, abs=0.03)
    assert dropout.eval()(ones).equal(ones)


def test_gaussian_thresholds_mirror_the_scores_about_one():
    table = np.array([[0.9, 0], [0.8, 0], [0, 0.3]])
    expected = [1 - 2 * np.std([0.9, 0.8, 1.1, 1.2]), 0.5]
    assert gaussian_thresholds(table, np.array([0, 0, 1])) == pytest.approx(expected)


@pytest.fixture
def pairs():
    """Points on a circle, in classes around 0°, 40° and 150°."""
    angles = np.radians([0, 5, 15, 38, 45, 150, 160])
    vectors = np.column_stack([np.cos(angles), np.sin(angles)]).astype("f4")
    return Pairs.of(corpus_of(vectors, [0, 0, 0, 1, 1, 2, 2]), vectors, k=3, n=2)


def test_pairs_put_the_own_class_first_then_the_hardest_and_no_query_beside_itself(pairs):
    assert pairs.neighbours[0].tolist() == [[1, 2, 2], [3, 4, 4], [5, 6, 6]]
    assert pairs.neighbours[5].tolist() == [[6, 6, 6], [4, 3, 3], [2, 1, 0]]
    assert pairs.cut(k=1, n=1).neighbours[0].tolist() == [[1], [3]]
    assert pairs.cut(k=1, n=1).vectors is pairs.vectors


@pytest.mark.parametrize(("k", "n"), [(1, 1), (1, 2), (3, 1), (3, 2)])
def test_pairs_are_read_least_similar_first_even_if_they_need_no_cutting(pairs, k, n):
    whole, read = Pairs(pairs.vectors, pairs.neighbours[:, : 1 + n, :k].copy()), []
    paper.objective(lambda _, neighbours: read.append(neighbours) or torch.zeros(1), whole).loss(torch.tensor([0]))
    np.testing.assert_array_equal(read[0][0], pairs.vectors[[2, 2, 1][-k:]])


def test_a_positive_pair_weighs_n_times_a_negative_one(pairs):
    network = paper.MetaClassifier(2, 4, paper.Variant(k=1)).requires_grad_(False)
    network.score.weight.zero_()
    network.score.bias.zero_()
    loss = paper.objective(network, pairs.cut(k=1, n=2)).loss
    positive, negative = loss(torch.tensor([0])), loss(torch.tensor([1]))
    assert positive / negative == pytest.approx(2)
