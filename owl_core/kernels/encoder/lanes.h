// Arithmetic on sixteen floats at once, in AVX-512.
#pragma once

#include <immintrin.h>

#include <cmath>
#include <cstdint>
#include <numbers>

using Lanes = __m512;
constexpr int LANES = 16;

inline Lanes load(const float* from) { return _mm512_loadu_ps(from); }
inline void store(float* to, Lanes values) { _mm512_storeu_ps(to, values); }
inline Lanes all(float value) { return _mm512_set1_ps(value); }
inline Lanes larger(Lanes one, Lanes other) { return _mm512_max_ps(one, other); }
inline float total(Lanes values) { return _mm512_reduce_add_ps(values); }

// Round to the nearest byte, and stop at 0 and 255.
inline void store_bytes(uint8_t* to, Lanes values) {
    __m512i rounded = _mm512_cvtps_epu32(larger(values, all(0)));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm512_cvtusepi32_epi8(rounded));
}

// Split off the nearest power of two, and take Taylor's series for the rest.
inline Lanes exponential(Lanes x) {
    Lanes twos = _mm512_roundscale_ps(x * std::numbers::log2e_v<float>, _MM_FROUND_TO_NEAREST_INT);
    Lanes r = x - twos * std::numbers::ln2_v<float>;
    return _mm512_scalef_ps(1 + r * (1 + r * (1 / 2.f + r * (1 / 6.f + r * (1 / 24.f + r * (1 / 120.f))))), twos);
}

// Interleaving the two halves four times over turns rows into columns.
inline void transpose(Lanes (&rows)[LANES]) {
    const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
    for (int round = 0; round < 4; ++round) {
        Lanes mixed[LANES];
        for (int i = 0; i < LANES / 2; ++i) {
            mixed[2 * i] = _mm512_permutex2var_ps(rows[i], low, rows[i + LANES / 2]);
            mixed[2 * i + 1] = _mm512_permutex2var_ps(rows[i], high, rows[i + LANES / 2]);
        }
        for (int i = 0; i < LANES; ++i) rows[i] = mixed[i];
    }
}

// GELU is max(x, 0) less the bump |x| Φ(−|x|). One register holds a Taylor term of the bump at sixteen points.
class Gelu {
    static constexpr float SPACING = 0.3f;
    Lanes terms[4];

  public:
    Gelu() {
        for (int point = 0; point < LANES; ++point) {
            double x = point * SPACING, tail = std::erfc(x / std::numbers::sqrt2) / 2;
            double density = std::exp(-x * x / 2) / std::sqrt(2 * std::numbers::pi);
            terms[0][point] = x * tail;
            terms[1][point] = (tail - x * density) * SPACING;
            terms[2][point] = density * (x * x - 2) / 2 * std::pow(SPACING, 2);
            terms[3][point] = density * x * (4 - x * x) / 6 * std::pow(SPACING, 3);
        }
    }

    Lanes operator()(Lanes x) const {
        Lanes place = _mm512_min_ps(_mm512_abs_ps(x) * (1 / SPACING), all(LANES - 1));
        __m512i point = _mm512_cvtps_epi32(place);
        Lanes offset = place - _mm512_cvtepi32_ps(point);
        auto term = [&](int power) { return _mm512_permutexvar_ps(point, terms[power]); };
        return larger(x, all(0)) - (term(0) + offset * (term(1) + offset * (term(2) + offset * term(3))));
    }
};
