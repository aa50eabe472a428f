// Multiplying by the whitening. It is upper triangular, so an axis needs only a member's first coordinates.
#pragma once

#include <vector>

#include "algebra.h"

class Whitening {
    static constexpr int MEMBERS = 6, AXES = 2 * LANES;  // One tile, whose sums stay in registers.
    struct alignas(64) Line {
        float weights[AXES];
    };
    int width;
    std::vector<Line> lines;  // For each run of axes, a line for each coordinate that it needs.

    int needed(int axis) const { return std::min(axis + AXES, width); }

  public:
    Whitening(const float* matrix, int width) : width(width) {
        for (int axis = 0; axis < width; axis += AXES)
            for (int at = 0; at < needed(axis); ++at)
                std::copy_n(matrix + at * width + axis, needed(axis) - axis, lines.emplace_back().weights);
    }

    void apply(const float* members, int count, float* whitened) const {
        for (int first = 0; first < count; first += MEMBERS) {
            size_t starts[MEMBERS];
            for (int i = 0; i < MEMBERS; ++i) starts[i] = size_t(std::min(first + i, count - 1)) * width;
            const Line* line = lines.data();
            for (int axis = 0; axis < width; axis += AXES) {
                Lanes sums[MEMBERS][2] = {};
                for (int at = 0; at < needed(axis); ++at, ++line)
#pragma GCC unroll 12
                    for (int n = 0; n < 2 * MEMBERS; ++n)
                        sums[n / 2][n % 2] += members[starts[n / 2] + at] * load(line->weights + n % 2 * LANES);
#pragma GCC unroll 6
                for (int i = 0; i < MEMBERS; ++i) {
                    Lanes results[] = {sums[i][0], sums[i][1]};
                    std::memcpy(whitened + starts[i] + axis, results, (needed(axis) - axis) * sizeof(float));
                }
            }
        }
    }
};
