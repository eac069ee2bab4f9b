// dw[k] = sum of g[p, k] * the patch under place[p, k], over the pooled pixels p where g[p, k] != 0. Behind a max-pool
// and ReLU that is about an eighth of the dense sum's terms. A patch's rows are the vectors, and stay in registers
// while one filter's nonzeros run.
#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "cpu/kernels/bands.hpp"

#define HWY_TARGET_INCLUDE "cpu/kernels/sparse_conv.cpp"
#include "cpu/kernels/per_target.hpp"

#include "cpu/kernels/block_copy-inl.hpp"
#include "cpu/kernels/indirect_product-inl.hpp"
#include "cpu/kernels/sparse_forms-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace hayate::cpu::HWY_NAMESPACE {
namespace {

constexpr int most_vectors = 10;

struct Nonzeros {
  float* values;
  std::int32_t* places;
  Index count;
};

template <int vectors>
void add_patches(const Nonzeros& nonzeros, const float* image, const int* patches, const int* offsets, float* sums) {
  Vector own[vectors];
  Index offset[vectors];
  HAYATE_UNROLL
  for (int j = 0; j < vectors; ++j) {
    own[j] = zeros();
    offset[j] = offsets[j];
  }
  for (Index i = 0; i < nonzeros.count; ++i) {
    const Vector factor = splat(nonzeros.values[i]);
    const float* patch = image + patches[nonzeros.places[i]];
    HAYATE_UNROLL
    for (int j = 0; j < vectors; ++j) own[j] = hn::MulAdd(factor, load(patch + offset[j]), own[j]);
  }
  HAYATE_UNROLL
  for (int j = 0; j < vectors; ++j) store(hn::Add(own[j], load(sums + j * lanes)), sums + j * lanes);
}

template <int... less>
constexpr auto table_of(std::integer_sequence<int, less...> /*all*/) {
  return std::array{&add_patches<less + 1>...};
}
constexpr auto patch_kernels = table_of(std::make_integer_sequence<int, most_vectors>{});

class SparsePass {
 public:
  explicit SparsePass(const planner::Primitive& primitive)
      : conv_(sliding_of(primitive)),
        bands_(conv_, false, conv_.output_pixels()),
        line_(Index{conv_.columns.kernel} * conv_.in_channels),
        pooled_(primitive.inputs[0].shape.product(2, 4)),
        room_(round_up(std::max<Index>(pooled_, conv_.output_pixels()), strip) + strip),
        gradient_(primitive.storage_of(0)),
        source_(primitive.storage_of(1)),
        places_(primitive.storage_of(2)),
        result_(primitive.output.storage) {
    for (int row = 0; row < conv_.rows.kernel; ++row) {
      for (int i = 0; i < line_; i += lanes) offsets_.push_back(bands_.phases()[0].depth[row * line_] + i);
    }
  }

  [[nodiscard]] Index filter_floats() const { return std::ssize(offsets_) * lanes; }
  [[nodiscard]] Index workspace_floats() const { return (2 * strip + 2) * room_ + image_floats() + lanes; }

  void run(const Share& share) const {
    auto* sums = reinterpret_cast<float*>(share.sums);
    if (share.is_first) std::fill_n(sums, conv_.out_channels * filter_floats(), 0.0F);
    auto* by_channel = reinterpret_cast<float*>(share.workspace);
    Nonzeros nonzeros{by_channel + 2 * strip * room_,
                      reinterpret_cast<std::int32_t*>(by_channel + (2 * strip + 1) * room_), 0};
    float* image = by_channel + (2 * strip + 2) * room_;

    for (Index number = share.units.begin; number < share.units.end; ++number) {
      const bool is_finite = take_image(number, share.at<float>(source_), image);
      const Index first = number * pooled_ * conv_.out_channels;
      for (Index k = 0; k < conv_.out_channels; ++k) {
        if (k % strip == 0) {
          for (float* to = by_channel; const StorageId storage : {gradient_, places_}) {
            transpose_block(share.at<float>(storage) + first + k, conv_.out_channels, to, room_,
                            std::min(strip, conv_.out_channels - k), pooled_);
            to += strip * room_;
          }
        }
        const float* values = by_channel + k % strip * room_;
        is_finite ? list_nonzeros(values, values + strip * room_, nonzeros)
                  : list_all(values, values + strip * room_, nonzeros);
        add_filter(nonzeros, image, sums + k * filter_floats());
      }
    }
  }

  void add_up(const Frame& frame, const SlotSums& sums, Part part) const {
    const Range lines = part.of(Index{conv_.out_channels} * conv_.rows.kernel);
    for (Index line = lines.begin; line < lines.end; ++line) {
      for (Index i = 0; i < line_; i += lanes) {
        store_first(sum_of_slots(sums, line * round_up(line_, lanes) + i), frame.at<float>(result_) + line * line_ + i,
                    line_ - i);
      }
    }
  }

 private:
  [[nodiscard]] Index image_floats() const {
    return bands_.padded_floats() > 0 ? bands_.padded_floats() : Index{conv_.input_pixels()} * conv_.in_channels;
  }

  // Always a copy, since a patch's last vector may run past the image's end. Says whether it is finite.
  bool take_image(Index number, const float* images, float* room) const {
    const float* image = bands_.patches_of(bands_.piece_at({number, number + 1}), images, room);
    FiniteCheck finite;
    transform(image, room, image_floats(), [&](Vector x) HWY_ATTR {
      finite.add(x);
      return x;
    });
    store(zeros(), room + image_floats());
    return finite.passed();
  }

  void list_nonzeros(const float* values, const float* places, Nonzeros& list) const {
    const hn::RebindToSigned<Floats> integers;
    Index count = 0;
    for (Index i = 0; i < pooled_; i += lanes) {
      const Vector value = load(values + i);
      const auto is_listed = hn::AndNot(hn::Eq(value, zeros()), hn::FirstN(floats, std::min(lanes, pooled_ - i)));
      const Vector place = to_front(load(places + i), is_listed);
      store(to_front(value, is_listed), list.values + count);
      hn::StoreU(hn::ConvertTo(integers, place), integers, list.places + count);
      count += static_cast<Index>(hn::CountTrue(floats, is_listed));
    }
    list.count = count;
  }

  // Zero times infinity must give its NaN.
  void list_all(const float* values, const float* places, Nonzeros& list) const {
    list.count = conv_.output_pixels();
    for (std::int32_t i = 0; i < list.count; ++i) {
      list.values[i] = 0;
      list.places[i] = i;
    }
    for (Index i = 0; i < pooled_; ++i) list.values[static_cast<Index>(places[i])] += values[i];
  }

  void add_filter(const Nonzeros& nonzeros, const float* image, float* sums) const {
    const auto blocks = static_cast<int>(divide_up(std::ssize(offsets_), most_vectors));
    for (int block = 0; block < blocks; ++block) {
      const Range vectors = Part{block, blocks}.of(std::ssize(offsets_));
      patch_kernels[vectors.size() - 1](nonzeros, image, bands_.phases()[0].patches.data(),
                                        offsets_.data() + vectors.begin, sums + vectors.begin * lanes);
    }
  }

  Sliding conv_;
  Bands bands_;  // one for each image
  Index line_;   // floats in a row of a patch
  Index pooled_;
  Index room_;  // for one channel's list
  StorageId gradient_, source_, places_, result_;
  std::vector<int> offsets_;  // of a patch's vectors
};

Stage sparse_stage(const planner::Primitive& primitive) {
  const auto pass = std::make_shared<const SparsePass>(primitive);
  const Index filters = primitive.output.shape[0];
  const Index sums = filters * pass->filter_floats();
  return {.workspace_bytes = pass->workspace_floats() * Index{sizeof(float)},
          .sums_bytes = sums * Index{sizeof(float)},
          .run = [pass](const Share& share) { pass->run(share); },
          .total = {{{static_cast<double>(sums) / 4, filters},
                     [pass](const Frame& frame, const SlotSums& all, Part part) { pass->add_up(frame, all, part); }}}};
}

}  // namespace
}  // namespace hayate::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
hayate::cpu::Stage hayate::cpu::sparse_weight_gradient(const planner::Primitive& primitive) {
  return HAYATE_DISPATCH(sparse_stage)(primitive);
}
#endif
