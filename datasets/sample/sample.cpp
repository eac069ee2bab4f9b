// The images are part of the library, so sample() works wherever the library is installed or linked.
#include <cstdint>

#include "hayate/datasets/catalog.hpp"
#include "readers/mnist.hpp"

#ifdef __APPLE__
#define HAYATE_READ_ONLY_SECTION "__TEXT,__const"
#else
#define HAYATE_READ_ONLY_SECTION ".rodata"
#endif

// clang-format off
asm(".pushsection " HAYATE_READ_ONLY_SECTION "\n"
    ".globl hayate_sample_begin, hayate_sample_end\n"
    "hayate_sample_begin:\n"
    ".incbin \"" HAYATE_SAMPLE_FILE "\"\n"
    "hayate_sample_end:\n"
    ".popsection");
// clang-format on

namespace hayate::datasets {

extern const std::uint8_t sample_begin[] asm("hayate_sample_begin");
extern const std::uint8_t sample_end[] asm("hayate_sample_end");

Splits sample() { return read_mnist(Npz("the bundled sample", {sample_begin, sample_end})); }

}  // namespace hayate::datasets
