// One query's row of features for each candidate. `matchers/evidence` defines them, and fixes their order.
#pragma once

#include <numeric>
#include <vector>

#include "algebra.h"
#include "inputs.h"

// What comparing a query with the members of one candidate has found.
struct Match {
    const SeenClass* seen;
    std::array<std::span<Neighbour>, SPACES> by_meaning;
    Neighbour by_ngrams[VOTERS];
    float ngrams_cosine, coverage, name_ngrams;
};

// Writes features one after another. A score is a function of a candidate's place among the query's candidates.
class Features {
    float* next;
    const int stride;

  public:
    const int candidates, shortlisted;

    Features(float* rows, int stride, int candidates)
        : next(rows), stride(stride), candidates(candidates), shortlisted(std::min(candidates, SHORTLIST)) {}

    void add(auto score) {
        for (int c = 0; c < candidates; ++c) next[c * stride] = score(c);
        ++next;
    }

    void add_to_all(float value) {
        add([&](int) { return value; });
    }

    void add_against_rivals(auto score) {
        const float* scores = next;
        add(score);
        Neighbour best[3];
        for (int c = 0; c < shortlisted; ++c) offer(best, {scores[c * stride], c});
        for (int missing = shortlisted; missing < 3; ++missing) best[missing].similarity = 0;
        for (int rival = 0; rival < 2; ++rival)
            add([&](int c) {
                float own = scores[c * stride];
                return own - best[rival + (c < SHORTLIST && own >= best[rival].similarity)].similarity;
            });
    }
};

// Kernel ridge regression on the shortlist's nearest members. Voter `v` is of candidate `v / VOTERS`.
struct Vote {
    static constexpr int SEATS = SHORTLIST * VOTERS;
    static constexpr float RIDGE = 0.3f;
    float to_query[SEATS] = {}, between[SEATS][SEATS] = {};

    void add_to(Features& features) {
        float weights[SEATS];
        for (int one = 0; one < SEATS; ++one) {
            for (int other = 0; other < SEATS; ++other)
                between[one][other] *= (to_query[one] > 0) & (to_query[other] > 0);
            between[one][one] += RIDGE;
            weights[one] = to_query[one];
        }
        solve(between, weights);
        features.add_against_rivals([&](int c) {
            return c < SHORTLIST ? std::accumulate(weights + c * VOTERS, weights + (c + 1) * VOTERS, 0.f) : 0;
        });
        features.add_to_all(dot(weights, to_query, SEATS));
    }
};

// The share of a class's members that a cosine beats, drawn toward a half where they are few.
inline float soft_rank(float cosine, const std::vector<float>& standards) {
    constexpr float SOFTNESS = 0.02f;
    const float* values = standards.data();
    const int count = standards.size();
    float beaten = 0;
#pragma omp simd reduction(+ : beaten)
    for (int member = 0; member < count; ++member)
        beaten += 1 / (1 + exponential((values[member] - cosine) * (1 / SOFTNESS)));
    return (beaten + 0.5f) / (count + 1);
}

inline void add_meaning(Features& features, const Query& query, const Match* matches, const Space& space, int side,
                        int k) {
    const float* direction = query.direction[side];
    auto of_candidates = [&](const Array<float>& points, int count) {
        return Rows{count, [&](int c) { return space.row(points, query.candidates[c]); }};
    };
    auto cosines_to = [&](const auto& points) {
        std::vector<float> cosines(points.count);
        each_dot(rows_of(direction, 1, 0), points, space.width, [&](int, int at, float dot) { cosines[at] = dot; });
        return cosines;
    };
    auto examples = [&](int c) -> const Examples& { return matches[c].seen->in_space[side]; };
    auto cosine = [&](int c, int n) {
        return matches[c].by_meaning[side][std::min(n, examples(c).size - 1)].similarity;
    };
    auto nearness = [&](int c) { return mean_of_nearest(matches[c].by_meaning[side], k, examples(c).size); };
    for (int n = 1; n < k; ++n) features.add([&](int c) { return cosine(c, n); });
    features.add_against_rivals([&](int c) { return cosine(c, 0); });
    features.add_against_rivals(nearness);

    auto centres = of_candidates(space.centres, features.candidates);
    std::vector<float> to_centre = cosines_to(centres);
    features.add([&](int c) { return soft_rank(to_centre[c], examples(c).to_centre); });
    features.add([&](int c) { return soft_rank(nearness(c), examples(c).to_neighbours); });
    for (int n = 0; n < 5; ++n) features.add([&](int c) { return examples(c).summary[n]; });

    std::vector<float> crowding(features.candidates);
    each_dot(centres, of_candidates(space.centres, features.shortlisted), space.width,
             [&](int c, int rival, float dot) {
                 if (c != rival) crowding[c] = std::max(crowding[c], dot);
             });
    Moments to_any(cosines_to(rows_of(space.some_centres.data(), space.some_centres.shape(0), space.width)));
    features.add_against_rivals([&](int c) { return to_centre[c]; });
    features.add([&](int c) { return crowding[c]; });
    features.add_to_all(to_any.mean);
    features.add_to_all(to_any.spread);

    for (const Array<float>* points : {&space.names, &space.named_centres}) {
        std::vector<float> cosines = cosines_to(of_candidates(*points, features.candidates));
        features.add_against_rivals([&](int c) { return cosines[c]; });
    }
    features.add([&](int c) { return space.name_fits.data()[query.candidates[c]]; });
}

inline void add_mahalanobis(Features& features, const Query& query, const Space& white) {
    float squared_length = dot(query.whitened, query.whitened, white.width);
    features.add_to_all(std::log(squared_length));
    features.add_against_rivals([&](int c) {
        const float* mean = white.row(white.means, query.candidates[c]);
        float squared = squared_length - 2 * dot(mean, query.whitened, white.width) + dot(mean, mean, white.width);
        return -std::log(std::max(squared, 0.f) + 0.1f);
    });
}

inline void add_meaning_vote(Features& features, const Match* matches, int width) {
    auto gaussian = [](float cosine) { return exponential(1.5f * (cosine - 1)); };
    const float* voters[Vote::SEATS];
    const int count = features.shortlisted * VOTERS;
    Vote vote;
    for (int v = 0; v < count; ++v) {
        const Examples& examples = matches[v / VOTERS].seen->in_space[WHITE];
        Neighbour neighbour = matches[v / VOTERS].by_meaning[WHITE][v % VOTERS];
        voters[v] = examples.members + size_t(neighbour.row) * width;
        if (v % VOTERS < examples.size) vote.to_query[v] = gaussian(neighbour.similarity);
    }
    each_dot_among(Rows{count, [&](int v) { return voters[v]; }}, width,
                   [&](int one, int other, float dot) { vote.between[one][other] = dot; });
    for (auto& row : vote.between)
        for (float& similarity : row) similarity = gaussian(similarity);
    vote.add_to(features);
}

inline void add_ngrams_vote(Features& features, const Match* matches) {
    const Signature* voters[Vote::SEATS];
    Vote vote;
    for (int v = 0; v < features.shortlisted * VOTERS; ++v) {
        const Ngrams& ngrams = matches[v / VOTERS].seen->ngrams;
        Neighbour neighbour = matches[v / VOTERS].by_ngrams[v % VOTERS];
        voters[v] = &ngrams.signature(neighbour.row);
        if (v % VOTERS < ngrams.size()) vote.to_query[v] = neighbour.similarity;
        for (int other = 0; other <= v; ++other) vote.between[other][v] = voters[v]->cosine(*voters[other]);
    }
    vote.add_to(features);
}
