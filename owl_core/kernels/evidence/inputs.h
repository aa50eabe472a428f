// What the evidence is drawn from. Fields have the names that they have in `owl_core.memory`.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <span>

#include "../arrays.h"
#include "examples.h"

constexpr int SHORTLIST = 8, VOTERS = 4, GRAMS = 1 << 16, SIGNATURE_WORDS = 16;
enum { UNWHITENED, WHITE, SPACES };

struct Signature {
    uint64_t words[SIGNATURE_WORDS] = {}, bits = 0;

    explicit Signature(std::span<const int64_t> grams) {
        for (int64_t gram : grams)
            words[gram / 64 % SIGNATURE_WORDS] |= uint64_t(1) << (gram % 64 ^ 7);  // As `packbits`.
        for (uint64_t word : words) bits += std::popcount(word);
    }

    float cosine(const Signature& other) const {
        int shared = 0;
        for (int at = 0; at < SIGNATURE_WORDS; ++at) shared += std::popcount(words[at] & other.words[at]);
        return shared / std::sqrt(float(int(bits * other.bits)));
    }
};

struct Space {
    Array<float> means;
    int classes, width;
    Array<float> centres, names, named_centres, some_centres, name_fits;

    explicit Space(const py::object& space)
        : means(shaped<float>(space.attr("means"), {ANY, ANY})),
          classes(means.shape(0)),
          width(means.shape(1)),
          centres(shaped<float>(space.attr("centres"), {classes, width})),
          names(shaped<float>(space.attr("names"), {classes, width})),
          named_centres(shaped<float>(space.attr("named_centres"), {classes, width})),
          some_centres(shaped<float>(space.attr("some_centres"), {ANY, width})),
          name_fits(shaped<float>(space.attr("name_fits"), {classes})) {}

    const float* row(const Array<float>& points, int position) const {
        return points.data() + size_t(position) * width;
    }
};

// The caller keeps `members` alive.
inline Examples borrowed(const Array<float>& members, const py::object& tightness) {
    auto part = [&](const char* name, py::ssize_t length) { return shaped<float>(tightness.attr(name), {length}); };
    auto listed = [](const Array<float>& values) { return std::vector(values.data(), values.data() + values.size()); };
    require(members.shape(0) > 0, "a class has no members");
    Examples examples{members.data(), int(members.shape(0)), listed(part("to_centre", ANY)),
                      listed(part("to_neighbours", ANY))};
    std::copy_n(part("summary", 5).data(), 5, examples.summary.begin());
    return examples;
}

struct Ngrams {
    Array<uint16_t> grams;
    Array<uint8_t> counts, in_name;
    Array<uint64_t> packed;
    float length, name_weight, singles;

    Ngrams(const py::object& ngrams, const py::object& profile)
        : grams(shaped<uint16_t>(ngrams.attr("grams"), {ANY})),
          counts(shaped<uint8_t>(ngrams.attr("counts"), {grams.size()})),
          in_name(shaped<uint8_t>(ngrams.attr("in_name"), {grams.size()})),
          packed(shaped<uint64_t>(ngrams.attr("signatures"), {ANY, SIGNATURE_WORDS + 1})),
          length(profile.attr("length").cast<float>()),
          name_weight(profile.attr("name_weight").cast<float>()),
          singles(profile.attr("singles").cast<float>()) {
        require(size() > 0, "a class has no signatures");
    }

    int size() const { return packed.shape(0); }
    const Signature& signature(int row) const { return reinterpret_cast<const Signature*>(packed.data())[row]; }
};

struct SeenClass {
    Array<float> vectors;
    std::array<Examples, SPACES> in_space;
    Ngrams ngrams;

    SeenClass(const py::object& seen, const py::object& profile, int width, int k)
        : vectors(shaped<float>(seen.attr("vectors"), {ANY, width})),
          in_space{borrowed(vectors, seen.attr("neighbour_index").attr("tightness")(k))},
          ngrams(seen.attr("ngrams"), profile) {}
};

struct Query {
    std::array<const float*, SPACES> direction;  // Of unit length.
    const float* whitened;
    std::span<const int64_t> grams, candidates;
    Signature signature;
};
