// The context matcher's evidence for one memory, less the setting, which numpy adds.
// It goes class by class to find the neighbours, so that members are fetched once, and then query by query.

#include <future>
#include <map>
#include <set>

#include "../unlocked.h"
#include "features.h"

namespace {

constexpr int FEATURES_BESIDE_K = 75;  // `describe` writes these, and k in each space.

using Places = std::span<const int64_t>;
using Cell = std::pair<const Query*, Match*>;

class Evidence {
    const int k;
    const std::array<Space, SPACES> spaces;
    const int width;
    const Whitening whitening;
    const Array<float> rarity, unused;
    const float singles;
    // Null until read, and then never replaced: `write` has no GIL.
    std::vector<std::unique_ptr<const SeenClass>> classes;

  public:
    Evidence(const py::object& memory, const py::object& matrix, int k)
        : k(k),
          spaces{Space(memory.attr("unwhitened")), Space(memory.attr("whitened"))},
          width(spaces[UNWHITENED].width),
          whitening(shaped<float>(matrix, {width, width}).data(), width),
          rarity(shaped<float>(memory.attr("vocabulary").attr("rarity"), {GRAMS})),
          unused(shaped<float>(memory.attr("vocabulary").attr("unused"), {GRAMS})),
          singles(memory.attr("vocabulary").attr("singles").cast<float>()),
          classes(spaces[UNWHITENED].classes) {
        require(k > 0, "k is not positive");
        require(spaces[WHITE].width == width && spaces[WHITE].classes == spaces[UNWHITENED].classes,
                "the spaces differ");
    }

    std::set<int64_t> unread(const Array<int64_t>& candidates) const {
        std::set<int64_t> positions;
        for (int64_t position : Places(candidates.data(), candidates.size()))
            if (!classes.at(position)) positions.insert(position);
        return positions;
    }

    // Take `(position, class, profile)`s. With `two_cores`, one class is whitened while the next is being fetched.
    void read(const py::iterable& arriving, bool two_cores) {
        std::map<size_t, std::unique_ptr<SeenClass>> arrived;
        // Declared after `arrived`, so that an exception waits for the work before it frees that work's class.
        std::future<void> pending = std::async(std::launch::deferred, [] {});
        auto finish = [&] {
            Unlocked unlocked;
            pending.get();
        };
        for (py::handle item : arriving) {
            auto [position, seen, profile] = item.cast<std::tuple<size_t, py::object, py::object>>();
            auto whole = std::make_unique<SeenClass>(seen, profile, width, k);
            finish();
            Examples* in_space = whole->in_space.data();
            arrived[position] = std::move(whole);
            pending = std::async(two_cores ? std::launch::async : std::launch::deferred, [in_space, this] {
                in_space[WHITE] = whitened(in_space[UNWHITENED], whitening, width, k);
            });
        }
        finish();
        for (auto& [position, seen] : arrived)
            if (!classes.at(position)) classes[position] = std::move(seen);  // Another thread may have come first.
    }

    // Return `queries × candidates × features`, with `spare` more features at the end of each row left unwritten.
    Array<float> features(const Array<int64_t>& candidates, const py::object& unwhitened, const py::object& whitened,
                          const py::object& white, const Array<int64_t>& gram_rows, const py::object& grams,
                          int spare) {
        require(candidates.ndim() == 2 && spare >= 0, "an array has the wrong shape");
        const int count = candidates.shape(0), each = candidates.shape(1), stride = 2 * k + FEATURES_BESIDE_K + spare;
        const std::array vectors{shaped<float>(unwhitened, {count, width}), shaped<float>(white, {count, width}),
                                 shaped<float>(whitened, {count, width})};
        const auto all_grams = shaped<int64_t>(grams, {gram_rows.size()});
        for (int64_t gram : Places(all_grams.data(), all_grams.size()))
            require(0 <= gram && gram < GRAMS, "not a gram");
        require(unread(candidates).empty(), "a candidate has not been read");
        std::vector<Query> queries;
        for (int row = 0; row < count; ++row) {
            auto [first, end] = std::equal_range(gram_rows.data(), gram_rows.data() + gram_rows.size(), row);
            Places own(all_grams.data() + (first - gram_rows.data()), end - first);
            queries.push_back({{vectors[UNWHITENED].data(row), vectors[WHITE].data(row)},
                               vectors.back().data(row),
                               own,
                               Places(candidates.data(row), each),
                               Signature(own)});
        }
        Array<float> rows({count, each, stride});
        write(queries, each, stride, rows.mutable_data());
        return rows;
    }

  private:
    void write(const std::vector<Query>& queries, int each, int stride, float* rows) const {
        Unlocked unlocked;
        const size_t kept = std::max(k, VOTERS);
        std::vector<Match> matches(queries.size() * each);
        std::vector<Neighbour> neighbours(matches.size() * SPACES * kept);
        std::map<int64_t, std::vector<Cell>> cells_by_class;
        for (size_t cell = 0; cell < matches.size(); ++cell) {
            int64_t position = queries[cell / each].candidates[cell % each];
            matches[cell].seen = classes[position].get();
            for (int side : {UNWHITENED, WHITE})
                matches[cell].by_meaning[side] = {&neighbours[(cell * SPACES + side) * kept], kept};
            cells_by_class[position].emplace_back(&queries[cell / each], &matches[cell]);
        }
        for (const auto& [position, cells] : cells_by_class) {
            for (int side : {UNWHITENED, WHITE}) match_meaning(classes[position]->in_space[side], side, cells);
            match_ngrams(classes[position]->ngrams, cells);
        }
        for (size_t row = 0; row < queries.size(); ++row)
            describe(queries[row], &matches[row * each], Features(rows + row * each * stride, stride, each));
    }

    void match_meaning(const Examples& examples, int side, const std::vector<Cell>& cells) const {
        Rows asking{int(cells.size()), [&](int cell) { return cells[cell].first->direction[side]; }};
        each_dot(asking, rows_of(examples.members, examples.size, width), width,
                 [&](int cell, int row, float dot) { offer(cells[cell].second->by_meaning[side], {dot, row}); });
    }

    void match_ngrams(const Ngrams& ngrams, const std::vector<Cell>& cells) const {
        struct {
            uint8_t count : 7, in_name : 1;
        } uses[GRAMS] = {};
        for (int at = 0, end = ngrams.grams.size(); at < end; ++at)
            uses[ngrams.grams.data()[at]] = {ngrams.counts.data()[at], ngrams.in_name.data()[at]};
        const int size = ngrams.size();
        for (auto [query, match] : cells) {
            float weight = 0, shared = 0, covered = 0, in_name = 0;
            for (int64_t gram : query->grams) {
                float rare = rarity.data()[gram], count = uses[gram].count;
                weight += rare * rare;
                shared += rare * rare * std::sqrt(count);
                covered += rare * rare * count / (count + 0.5f);
                in_name += rare * uses[gram].in_name;
            }
            match->ngrams_cosine = shared / (std::sqrt(weight * size) * ngrams.length);
            match->coverage = covered / weight;
            match->name_ngrams = in_name / ngrams.name_weight;
            for (int row = 0; row < size; ++row)
                offer(match->by_ngrams, {query->signature.cosine(ngrams.signature(row)), row});
        }
    }

    void describe(const Query& query, const Match* matches, Features features) const {
        for (int side : {UNWHITENED, WHITE}) add_meaning(features, query, matches, spaces[side], side, k);
        add_mahalanobis(features, query, spaces[WHITE]);
        add_meaning_vote(features, matches, width);
        features.add_against_rivals([&](int c) { return matches[c].ngrams_cosine; });
        features.add_against_rivals([&](int c) { return matches[c].coverage; });
        float new_grams = 0;
        for (int64_t gram : query.grams) new_grams += unused.data()[gram];
        features.add_to_all(std::log1p(query.grams.size()));
        features.add_to_all(new_grams / query.grams.size());
        features.add([&](int c) { return matches[c].seen->ngrams.singles; });
        features.add_to_all(singles);
        features.add_against_rivals([&](int c) { return matches[c].name_ngrams; });
        add_ngrams_vote(features, matches);
    }
};

}  // namespace

PYBIND11_MODULE(_evidence, module) {
    py::class_<Evidence>(module, "Evidence")
        .def(py::init<const py::object&, const py::object&, int>())
        .def("unread", &Evidence::unread)
        .def("read", &Evidence::read)
        .def("features", &Evidence::features);
}
