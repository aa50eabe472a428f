// One head of self-attention over one text. Sixteen queries share a register, so the softmax runs down the lanes.
#pragma once

#include <algorithm>

#include "lanes.h"

constexpr int LONGEST_TEXT = 512, AT_ONCE = 4;

struct Head {
    const float *queries, *keys, *values;  // Each `tokens × width`, with rows `stride` apart.
    int tokens, stride;
    const float* bias;  // Null, or what a query adds to a key's score, at `bias[query - key]`.

    // Rows past the end repeat the last, so that the loops below need no remainder.
    const float* row(const float* rows, int token) const { return rows + std::min(token, tokens - 1) * stride; }
};

// Write the weights of the sixteen queries from `first`, one register a key.
template <int WIDTH>
void weigh(const Head& head, int first, Lanes* weights) {
    Lanes queries[WIDTH / LANES][LANES];
    for (int part = 0; part < WIDTH / LANES; ++part) {
        for (int i = 0; i < LANES; ++i) queries[part][i] = load(head.row(head.queries, first + i) + part * LANES);
        transpose(queries[part]);
    }
    Lanes highest = all(-INFINITY), sum = all(0);
    for (int key = 0; key < head.tokens; key += AT_ONCE) {
        Lanes scores[AT_ONCE] = {};
        for (int d = 0; d < WIDTH; ++d)
            for (int i = 0; i < AT_ONCE; ++i)
                scores[i] += queries[d / LANES][d % LANES] * head.row(head.keys, key + i)[d];
        for (int i = 0; i < AT_ONCE; ++i) weights[key + i] = scores[i] * (1 / std::sqrt(float(WIDTH)));
    }
    for (int key = 0; key < head.tokens; ++key) {
        if (head.bias) weights[key] += load(head.bias + first - key);
        highest = larger(highest, weights[key]);
    }
    for (int key = 0; key < head.tokens; ++key) sum += weights[key] = exponential(weights[key] - highest);
    for (int key = 0; key < head.tokens; ++key) weights[key] *= 1 / sum;
}

// Hand each sixteen results to `take(token, column, values)`.
template <int WIDTH>
void attend(const Head& head, auto take) {
    constexpr int PARTS = WIDTH / LANES;
    Lanes weights[LONGEST_TEXT];
    for (int first = 0; first < head.tokens; first += AT_ONCE) {
        if (first % LANES == 0) weigh<WIDTH>(head, first, weights);
        Lanes sums[AT_ONCE][PARTS] = {};
        for (int key = 0; key < head.tokens; ++key)
            for (int i = 0; i < AT_ONCE; ++i)
                for (int part = 0; part < PARTS; ++part)
                    sums[i][part] +=
                        weights[key][first % LANES + i] * load(head.values + key * head.stride + part * LANES);
        for (int i = 0; i < AT_ONCE; ++i)
            if (first + i < head.tokens)
                for (int part = 0; part < PARTS; ++part) take(first + i, part * LANES, sums[i][part]);
    }
}
