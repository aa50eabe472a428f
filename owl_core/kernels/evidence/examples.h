// A class's members as unit vectors, and how tight they are, as in `memory/neighbours.py`.
#pragma once

#include <array>
#include <memory>
#include <numeric>
#include <vector>

#include "algebra.h"
#include "whitening.h"

constexpr int SAMPLE = 100;

struct Examples {
    const float* members;
    int size;
    std::vector<float> to_centre, to_neighbours;
    std::array<float, 5> summary = {};
    std::unique_ptr<float[]> owned;  // The members, unless numpy holds them.
};

struct Moments {
    float mean, spread;

    explicit Moments(const std::vector<float>& values)
        : mean(std::reduce(values.begin(), values.end()) / values.size()) {
        float squares = 0;
        for (float value : values) squares += (value - mean) * (value - mean);
        spread = std::sqrt(squares / values.size());
    }
};

inline void normalise(float* vector, int width) {
    float factor = 1 / std::max(std::sqrt(dot(vector, vector, width)), 1e-12f);
    for (int at = 0; at < width; ++at) vector[at] *= factor;
}

inline void measure_tightness(Examples& examples, int width, int k) {
    const int sampled = std::min(examples.size, SAMPLE);
    auto sample = rows_of(examples.members, sampled, width), members = rows_of(examples.members, examples.size, width);
    std::vector<Neighbour> neighbours(sampled * k);
    auto of = [&](int member) { return std::span(neighbours).subspan(member * k, k); };
    each_dot_among(sample, width, [&](int one, int other, float dot) {
        if (one < other) offer(of(one), {dot, other}), offer(of(other), {dot, one});
    });
    each_dot(sample, rows_of(members.row(sampled), examples.size - sampled, width), width,
             [&](int one, int other, float dot) { offer(of(one), {dot, sampled + other}); });
    std::vector<float> total(width), others(width), nearest;
    for (int member = 0; member < examples.size; ++member)
        for (int at = 0; at < width; ++at) total[at] += members.row(member)[at];
    for (int member = 0; member < sampled; ++member) {
        for (int at = 0; at < width; ++at) others[at] = total[at] - sample.row(member)[at];
        normalise(others.data(), width);
        examples.to_centre.push_back(dot(others.data(), sample.row(member), width));
        examples.to_neighbours.push_back(mean_of_nearest(of(member), k, examples.size - 1));
        nearest.push_back(of(member)[0].similarity);
    }
    Moments centre(examples.to_centre), near(examples.to_neighbours);
    examples.summary = {centre.mean, centre.spread, near.mean, near.spread, Moments(nearest).mean};
}

inline Examples whitened(const Examples& unwhitened, const Whitening& whitening, int width, int k) {
    std::unique_ptr<float[]> points(new float[size_t(unwhitened.size) * width]);
    whitening.apply(unwhitened.members, unwhitened.size, points.get());
    for (int member = 0; member < unwhitened.size; ++member) normalise(&points[size_t(member) * width], width);
    Examples examples{.members = points.get(), .size = unwhitened.size, .owned = std::move(points)};
    if (examples.size > 1) measure_tightness(examples, width, k);
    return examples;
}
