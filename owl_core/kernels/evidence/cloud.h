// A class's members as unit vectors, and how tight they are, as in `memory/_cloud.py`.
#pragma once

#include <array>
#include <memory>
#include <numeric>
#include <vector>

#include "algebra.h"
#include "whitening.h"

constexpr int SAMPLE = 100;

struct Cloud {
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

inline void measure_tightness(Cloud& cloud, int width, int k) {
    const int sampled = std::min(cloud.size, SAMPLE);
    auto sample = rows_of(cloud.members, sampled, width), members = rows_of(cloud.members, cloud.size, width);
    std::vector<Neighbour> neighbours(sampled * k);
    auto of = [&](int member) { return std::span(neighbours).subspan(member * k, k); };
    each_dot_among(sample, width, [&](int one, int other, float dot) {
        if (one < other) offer(of(one), {dot, other}), offer(of(other), {dot, one});
    });
    each_dot(sample, rows_of(members.row(sampled), cloud.size - sampled, width), width,
             [&](int one, int other, float dot) { offer(of(one), {dot, sampled + other}); });
    std::vector<float> total(width), others(width), nearest;
    for (int member = 0; member < cloud.size; ++member)
        for (int at = 0; at < width; ++at) total[at] += members.row(member)[at];
    for (int member = 0; member < sampled; ++member) {
        for (int at = 0; at < width; ++at) others[at] = total[at] - sample.row(member)[at];
        normalise(others.data(), width);
        cloud.to_centre.push_back(dot(others.data(), sample.row(member), width));
        cloud.to_neighbours.push_back(mean_of_nearest(of(member), k, cloud.size - 1));
        nearest.push_back(of(member)[0].similarity);
    }
    Moments centre(cloud.to_centre), near(cloud.to_neighbours);
    cloud.summary = {centre.mean, centre.spread, near.mean, near.spread, Moments(nearest).mean};
}

inline Cloud whitened(const Cloud& plain, const Whitening& whitening, int width, int k) {
    std::unique_ptr<float[]> points(new float[size_t(plain.size) * width]);
    whitening.apply(plain.members, plain.size, points.get());
    for (int member = 0; member < plain.size; ++member) normalise(&points[size_t(member) * width], width);
    Cloud cloud{.members = points.get(), .size = plain.size, .owned = std::move(points)};
    if (cloud.size > 1) measure_tightness(cloud, width, k);
    return cloud;
}
