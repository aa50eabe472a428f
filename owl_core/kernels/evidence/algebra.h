// Dot products, the k largest, and a small linear system. Sums are made in one order, whatever batch a query is in.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>

using Lanes = float __attribute__((vector_size(32)));
constexpr int LANES = 8;

inline Lanes load(const float* from) {
    Lanes values;
    std::memcpy(&values, from, sizeof values);
    return values;
}

inline float total(Lanes values) {
    float __attribute__((vector_size(16))) halves[2];
    std::memcpy(halves, &values, sizeof values);
    auto four = halves[0] + halves[1];
    return (four[0] + four[2]) + (four[1] + four[3]);
}

// Split off the nearest power of two, and take Taylor's series for the rest. Unlike `std::exp`, it vectorises.
inline float exponential(float x) {
    constexpr float ROUNDER = 1.5f * (1 << 23);
    float shifted = x * 1.442695f + ROUNDER, r = x - (shifted - ROUNDER) * 0.6931472f;
    int twos = std::clamp(std::bit_cast<int>(shifted) - std::bit_cast<int>(ROUNDER), -100, 100);
    float rest = 1 + r * (1 + r * (1 / 2.f + r * (1 / 6.f + r * (1 / 24.f + r * (1 / 120.f + r * (1 / 720.f))))));
    return rest * std::bit_cast<float>((twos + 127) << 23);
}

// Some vectors, of which `row(i)` finds each.
template <class Finder>
struct Rows {
    int count;
    Finder row;
};

template <class Finder>
Rows(int, Finder) -> Rows<Finder>;

inline auto rows_of(const float* first, int count, int width) {
    return Rows{count, [=](int row) { return first + size_t(row) * width; }};
}

template <int HIGH, int WIDE>
void dot_tile(const auto& some, int top, const auto& others, int left, int width, auto& take) {
    const float *ones[HIGH], *twos[WIDE];
    for (int i = 0; i < HIGH; ++i) ones[i] = some.row(top + i);
    for (int j = 0; j < WIDE; ++j) twos[j] = others.row(std::min(left + j, others.count - 1));
    Lanes sums[HIGH * WIDE] = {};
    const int whole = width - width % LANES;
    for (int at = 0; at < whole; at += LANES)
#pragma GCC unroll 12
        for (int n = 0; n < HIGH * WIDE; ++n) sums[n] += load(ones[n % HIGH] + at) * load(twos[n / HIGH] + at);
    float dots[HIGH * WIDE];
#pragma GCC unroll 12
    for (int n = 0; n < HIGH * WIDE; ++n) dots[n] = total(sums[n]);
    for (int at = whole; at < width; ++at)
        for (int n = 0; n < HIGH * WIDE; ++n) dots[n] += ones[n % HIGH][at] * twos[n / HIGH][at];
    for (int j = 0; j < std::min(WIDE, others.count - left); ++j)
        for (int i = 0; i < HIGH; ++i) take(top + i, left + j, dots[j * HIGH + i]);
}

void dot_strip(const auto& some, const auto& others, int left, int width, auto& take) {
    int top = 0;
    for (; top + 3 <= some.count; top += 3) dot_tile<3, 4>(some, top, others, left, width, take);
    for (; top < some.count; ++top) dot_tile<1, 4>(some, top, others, left, width, take);
}

// Call `take(i, j, dot)` for each pair, with `j` rising for each `i`. Each of `others` is fetched only once.
void each_dot(const auto& some, const auto& others, int width, auto take) {
    for (int left = 0; left < others.count; left += 4) dot_strip(some, others, left, width, take);
}

// The same among one set of vectors, for at least the pairs with `i <= j`.
void each_dot_among(const auto& rows, int width, auto take) {
    for (int left = 0; left < rows.count; left += 4)
        dot_strip(Rows{std::min(left + 4, rows.count), rows.row}, rows, left, width, take);
}

inline float dot(const float* one, const float* other, int width) {
    float result;
    auto keep = [&](int, int, float value) { result = value; };
    dot_tile<1, 1>(rows_of(one, 1, width), 0, rows_of(other, 1, width), 0, width, keep);
    return result;
}

struct Neighbour {
    float similarity = -INFINITY;
    int row = 0;
};

// Keep `nearest` sorted. Among equals, the one that came first stays ahead.
inline void offer(std::span<Neighbour> nearest, Neighbour candidate) {
    if (!(candidate.similarity > nearest.back().similarity)) return;
    size_t place = nearest.size() - 1;
    for (; place && candidate.similarity > nearest[place - 1].similarity; --place) nearest[place] = nearest[place - 1];
    nearest[place] = candidate;
}

// Where only `found` neighbours exist, the last is repeated.
inline float mean_of_nearest(std::span<const Neighbour> nearest, int k, int found) {
    float sum = 0;
    for (int n = 0; n < k; ++n) sum += nearest[std::min(n, found - 1)].similarity;
    return sum / k;
}

// Turn `values` into the solution. The matrix is positive definite, so it needs no pivots, and only its upper half.
template <int N>
void solve(float (&matrix)[N][N], float (&values)[N]) {
    for (int pivot = 0; pivot < N; ++pivot)
        for (int row = pivot + 1; row < N; ++row) {
            float factor = matrix[pivot][row] / matrix[pivot][pivot];
            for (int at = row - row % LANES; at < N; at += LANES) {
                Lanes reduced = load(&matrix[row][at]) - factor * load(&matrix[pivot][at]);
                std::memcpy(&matrix[row][at], &reduced, sizeof reduced);
            }
            values[row] -= factor * values[pivot];
        }
    for (int row = N - 1; row >= 0; --row) {
        values[row] /= matrix[row][row];
        for (int above = 0; above < row; ++above) values[above] -= matrix[above][row] * values[row];
    }
}
