// A linear layer in eight bits, on VNNI's instruction that multiplies and adds 64 pairs of bytes.
#pragma once

#include <cstring>
#include <numeric>
#include <string>
#include <vector>

#include "../arrays.h"
#include "lanes.h"

class Linear {
    // A tile's 24 sums stay in registers, and its panel of weights in the nearest cache.
    static constexpr int TILE_ROWS = 6, VECTORS = 4, PANEL = VECTORS * LANES, LINE = 64;
    struct alignas(LINE) Line {
        int8_t bytes[LINE];
    };  // Four inputs' weights for each of sixteen outputs.

    Array<float> input_scales, steps, bias;
    float zero;
    std::vector<int32_t> starts;  // Takes back what the inputs' zero adds to each sum.
    std::vector<Line> panels;

  public:
    const int inputs, outputs;

    Linear(const py::dict& tensors, const std::string& name, int inputs, int outputs)
        : starts(outputs), panels(inputs * outputs / LINE), inputs(inputs), outputs(outputs) {
        auto part = [&](const char* suffix) { return tensors[py::str(name + "." + suffix)]; };
        require(inputs % LANES == 0 && outputs % PANEL == 0, "a layer's size doesn't fit the kernel");
        input_scales = shaped<float>(part("input_scales") / part("input_step"), {inputs});
        steps = shaped<float>(part("steps"), {outputs});
        bias = shaped<float>(part("bias"), {outputs});
        zero = shaped<float>(part("input_zero"), {}).at();
        auto levels = shaped<int8_t>(part("levels"), {outputs, inputs});
        for (int output = 0; output < outputs; ++output) {
            const int8_t* row = levels.data(output);
            starts[output] = -int(zero) * std::accumulate(row, row + inputs, 0);
            Line* first = &panels[output / PANEL * inputs + output % PANEL / LANES];
            for (int input = 0; input < inputs; input += 4)
                std::memcpy(first[input].bytes + output % LANES * 4, row + input, 4);
        }
    }

    // Write sixteen of a row's inputs as this layer reads them.
    void quantise(uint8_t* rows, int row, int input, Lanes values) const {
        store_bytes(rows + row * inputs + input, values * load(input_scales.data() + input) + zero);
    }

    // Hand each sixteen results to `take(row, output, values)`, while they are still in a register.
    void apply(const uint8_t* rows, int count, auto take) const {
        const int tiles = (count + TILE_ROWS - 1) / TILE_ROWS;
        for (int output = 0; output < outputs; output += PANEL)
            for (int tile = 0; tile < tiles; ++tile) {
                int first = tile * count / tiles, last = (tile + 1) * count / tiles;
                multiply<TILE_ROWS>(rows, first, last - first, output, tile * inputs / tiles, tiles, take);
            }
    }

  private:
    // Meanwhile each of a panel's tiles fetches its share of the next panel, which begins at line `share`.
    template <int ROWS>
    void multiply(const uint8_t* rows, int first, int count, int output, int share, int tiles, auto& take) const {
        if constexpr (ROWS > 1)
            if (count < ROWS) return multiply<ROWS - 1>(rows, first, count, output, share, tiles, take);
        const Line* panel = &panels[output / PANEL * inputs];
        uintptr_t ahead = reinterpret_cast<uintptr_t>(panel + inputs) + share * LINE;
        const int stride = (VECTORS * LINE + tiles - 1) / tiles;
        __m512i sums[ROWS][VECTORS];
#pragma GCC unroll 24
        for (int i = 0; i < ROWS * VECTORS; ++i)
            sums[i / VECTORS][i % VECTORS] = _mm512_loadu_si512(&starts[output + i % VECTORS * LANES]);
        for (int input = 0; input < inputs; input += 4, ahead += stride) {
            _mm_prefetch(reinterpret_cast<const char*>(ahead), _MM_HINT_T1);
            _mm_prefetch(reinterpret_cast<const char*>(ahead + stride / 2), _MM_HINT_T1);
#pragma GCC unroll 24
            for (int i = 0; i < ROWS * VECTORS; ++i) {
                int32_t four;
                std::memcpy(&four, rows + (first + i / VECTORS) * inputs + input, 4);
                add_products(sums[i / VECTORS][i % VECTORS], _mm512_set1_epi32(four),
                             _mm512_load_si512(panel + input + i % VECTORS));
            }
        }
#pragma GCC unroll 24
        for (int i = 0; i < ROWS * VECTORS; ++i) {
            int at = output + i % VECTORS * LANES;
            Lanes sum = _mm512_cvtepi32_ps(sums[i / VECTORS][i % VECTORS]);
            take(first + i / VECTORS, at, sum * load(steps.data() + at) + load(bias.data() + at));
        }
    }

    // In assembly, since around the intrinsic GCC copies the sums from register to register.
    static void add_products(__m512i& sums, __m512i inputs, __m512i weights) {
        asm("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(inputs), "v"(weights));
    }
};
