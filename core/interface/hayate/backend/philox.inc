// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), for one counter or a vector of them.
//
// The includer picks the namespace and defines HAYATE_FORMULA as its functions' qualifiers. A Word other than
// std::uint32_t needs operator^ with a Word and with a std::uint32_t, and its own multiply_wide.

HAYATE_FORMULA void multiply_wide(std::uint32_t a, std::uint32_t b, std::uint32_t& high, std::uint32_t& low) {
  const std::uint64_t product = std::uint64_t{a} * b;
  high = static_cast<std::uint32_t>(product >> 32);
  low = static_cast<std::uint32_t>(product);
}

template <class Word>
struct PhiloxBlock {
  Word w0, w1, w2, w3;
};

/// The counter is (counter, 0, draw) and the key is the seed, low halves first. `zero` is a Word of zeros.
template <class Word>
HAYATE_FORMULA PhiloxBlock<Word> philox(Word counter, Word zero, std::uint64_t draw, std::uint64_t seed) {
  PhiloxBlock<Word> x{counter, zero, zero ^ static_cast<std::uint32_t>(draw),
                      zero ^ static_cast<std::uint32_t>(draw >> 32)};
  auto key0 = static_cast<std::uint32_t>(seed);
  auto key1 = static_cast<std::uint32_t>(seed >> 32);
  for (int round = 0; round < 10; ++round) {
    PhiloxBlock<Word> y = x;
    multiply_wide(x.w0, 0xD2511F53U, y.w2, y.w3);
    multiply_wide(x.w2, 0xCD9E8D57U, y.w0, y.w1);
    x = {y.w0 ^ x.w1 ^ key0, y.w1, y.w2 ^ x.w3 ^ key1, y.w3};
    key0 += 0x9E3779B9U;
    key1 += 0xBB67AE85U;
  }
  return x;
}

// A run of 64 elements takes 16 consecutive counters: their first words, then their second words, and so on. Vectors
// of counters thus yield whole vectors of elements. Element i is word i / 16 % 4 of counter i / 64 * 16 + i % 16, and
// its uniform value is that word's top 24 bits over 2^24.
inline constexpr int philox_counters_per_run = 16;
inline constexpr int philox_run = 4 * philox_counters_per_run;
inline constexpr int uniform_discarded_bits = 8;
inline constexpr float uniform_scale = 0x1p-24F;
