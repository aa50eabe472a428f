// The network that `encoders/quantise.py` describes and `encoders/graph.py` builds for onnxruntime.
// It gains by making one pass of each product and all that follows it.

#include <memory>
#include <span>

#include "../unlocked.h"
#include "attention.h"
#include "linear.h"

namespace {

constexpr int HEADS = 12;
constexpr int TOKENS_AT_ONCE = 128;  // More would leave the processor's cache.

using Text = std::vector<int>;

struct Norm {
    Array<float> scale, shift;
    float epsilon;

    Norm(const py::dict& tensors, const std::string& name, int width)
        : scale(shaped<float>(tensors[py::str(name + ".scale")], {width})),
          shift(shaped<float>(tensors[py::str(name + ".shift")], {width})),
          epsilon(shaped<float>(tensors["epsilon"], {}).at()) {}

    // Normalise the rows in place, and write them as bytes for the layer that reads them next, if any does.
    void apply(float* rows, int count, const Linear* next, uint8_t* bytes) const {
        const int width = scale.size();
        for (int row = 0; row < count; ++row) {
            float* values = rows + row * width;
            Lanes sum = all(0), squares = all(0);
            for (int at = 0; at < width; at += LANES)
                sum += load(values + at), squares += load(values + at) * load(values + at);
            float mean = total(sum) / width, factor = 1 / std::sqrt(total(squares) / width - mean * mean + epsilon);
            for (int at = 0; at < width; at += LANES) {
                Lanes normal = (load(values + at) - mean) * factor * load(scale.data() + at) + load(shift.data() + at);
                store(values + at, normal);
                if (next) next->quantise(bytes, row, at, normal);
            }
        }
    }
};

struct Layer {
    Norm before;
    Linear project, merge;
    Norm between;
    Linear widen, narrow;

    Layer(const py::dict& tensors, const std::string& name, int width)
        : before(tensors, name + ".before", width),
          project(tensors, name + ".project", width, 3 * width),
          merge(tensors, name + ".merge", width, width),
          between(tensors, name + ".between", width),
          widen(tensors, name + ".widen", width, 4 * width),
          narrow(tensors, name + ".narrow", 4 * width, width) {}
};

// Room for the values that pass between the steps, each `tokens × its width`.
class Room {
    struct alignas(64) Line {
        float values[LANES];
    };
    std::unique_ptr<Line[]> lines;

  public:
    float *hidden, *projected;
    uint8_t *bytes, *wide_bytes;

    Room(int cells) : lines(new Line[6 * cells / LANES]) {
        hidden = lines[0].values, projected = hidden + cells;
        wide_bytes = reinterpret_cast<uint8_t*>(projected + 3 * cells), bytes = wide_bytes + 4 * cells;
    }
};

class Network {
    Array<float> positions;
    int window, width;
    Array<uint16_t> words;             // The bits of half-precision floats.
    std::vector<float> distance_bias;  // Empty, or `heads × (2 window + 16)`, by query less key, from −window.
    std::vector<Layer> layers;
    Norm last;
    Gelu gelu;

  public:
    explicit Network(const py::dict& tensors)
        : positions(shaped<float>(tensors["positions"], {ANY, ANY})),
          window(positions.shape(0)),
          width(positions.shape(1)),
          words(shaped<uint16_t>(tensors["words"].attr("view")("uint16"), {ANY, width})),
          last(tensors, "last", width) {
        require(window <= LONGEST_TEXT && (width == 32 * HEADS || width == 64 * HEADS), "an unknown kind of network");
        while (tensors.contains(std::to_string(layers.size()) + ".before.scale"))
            layers.emplace_back(tensors, std::to_string(layers.size()), width);
        if (tensors.contains("distance_bias")) {
            auto by_key_less_query = shaped<float>(tensors["distance_bias"], {HEADS, 2 * window + 1});
            distance_bias.resize(HEADS * (2 * window + LANES));
            for (int head = 0; head < HEADS; ++head)
                std::reverse_copy(by_key_less_query.data(head), by_key_less_query.data(head) + 2 * window + 1,
                                  &distance_bias[head * (2 * window + LANES)]);
        }
    }

    Array<float> token_sums(const std::vector<Text>& texts) const {
        int longest = TOKENS_AT_ONCE;
        for (const Text& text : texts) {
            require(int(text.size()) <= window, "a text is longer than the window");
            for (int id : text) require(0 <= id && id < words.shape(0), "a token is not in the vocabulary");
            longest = std::max<int>(longest, text.size());
        }
        Array<float> sums({py::ssize_t(texts.size()), py::ssize_t(width)});
        float* rows = sums.mutable_data();
        {
            Unlocked unlocked;
            Room room(longest * width);
            for (size_t first = 0, end = 0; first < texts.size(); first = end) {
                int tokens = 0;
                while (end < texts.size() && tokens + int(texts[end].size()) <= longest) tokens += texts[end++].size();
                run(std::span(texts).subspan(first, end - first), tokens, room, rows + first * width);
            }
        }
        return sums;
    }

  private:
    // Texts of any lengths lie end to end. Only attention needs to know where one stops.
    void run(std::span<const Text> texts, int tokens, const Room& room, float* sums) const {
        embed(texts, room.hidden);
        auto add_to_hidden = [hidden = room.hidden, width = width](int row, int at, Lanes values) {
            store(hidden + row * width + at, load(hidden + row * width + at) + values);
        };
        for (const Layer& layer : layers) {
            layer.before.apply(room.hidden, tokens, &layer.project, room.bytes);
            layer.project.apply(room.bytes, tokens, [&](int row, int at, Lanes values) {
                store(room.projected + row * 3 * width + at, values);
            });
            width == 32 * HEADS ? attend_each<32>(texts, layer.merge, room) : attend_each<64>(texts, layer.merge, room);
            layer.merge.apply(room.bytes, tokens, add_to_hidden);
            layer.between.apply(room.hidden, tokens, &layer.widen, room.bytes);
            layer.widen.apply(room.bytes, tokens, [&](int row, int at, Lanes values) {
                layer.narrow.quantise(room.wide_bytes, row, at, gelu(values));
            });
            layer.narrow.apply(room.wide_bytes, tokens, add_to_hidden);
        }
        last.apply(room.hidden, tokens, nullptr, nullptr);
        pool(texts, room.hidden, sums);
    }

    void embed(std::span<const Text> texts, float* row) const {
        for (const Text& text : texts)
            for (size_t place = 0; place < text.size(); ++place, row += width)
                for (int at = 0; at < width; at += LANES) {
                    auto halves = reinterpret_cast<const __m256i*>(words.data() + size_t(text[place]) * width + at);
                    store(row + at,
                          _mm512_cvtph_ps(_mm256_loadu_si256(halves)) + load(positions.data() + place * width + at));
                }
    }

    template <int HEAD_WIDTH>
    void attend_each(std::span<const Text> texts, const Linear& next, const Room& room) const {
        for (int first = 0; const Text& text : texts) {
            for (int head = 0; head < HEADS; ++head) {
                const float* queries = room.projected + first * 3 * width + head * HEAD_WIDTH;
                const float* bias =
                    distance_bias.empty() ? nullptr : &distance_bias[head * (2 * window + LANES) + window];
                Head inputs{queries, queries + width, queries + 2 * width, int(text.size()), 3 * width, bias};
                attend<HEAD_WIDTH>(inputs, [&](int token, int at, Lanes values) {
                    next.quantise(room.bytes, first + token, head * HEAD_WIDTH + at, values);
                });
            }
            first += text.size();
        }
    }

    void pool(std::span<const Text> texts, const float* row, float* sums) const {
        for (const Text& text : texts) {
            std::fill_n(sums, width, 0);
            for (size_t token = 0; token < text.size(); ++token, row += width)
                for (int at = 0; at < width; ++at) sums[at] += row[at];
            sums += width;
        }
    }
};

}  // namespace

PYBIND11_MODULE(_encoder, module) {
    py::class_<Network>(module, "Network").def(py::init<const py::dict&>()).def("token_sums", &Network::token_sums);
}
