// What hayate_doctor says of described machines, and of this one.
#include "doctor/findings.hpp"
#include "examples.hpp"
#include "machines.hpp"
#include "support/catch.hpp"

namespace hayate::test {
namespace {

TEST_CASE("The doctor lists the CPU, the versions and each GPU") {
  const doctor::Findings findings{
      core_i5_7500, with_gpus({{gt_1030, some_problem}, {gtx_1070, {}}}), {{"cuBLASLt", "12.9.1", {}}}};
  CHECK(to_string(findings) == R"(CPU          avx2 kernels, 4 usable cores
CUDA module  /lib/module.so
Toolkit      CUDA 12.9
Driver       for CUDA up to 12.8
cuBLASLt     12.9.1
cuda:0       GT 1030, sm_61, 3 multiprocessors, 2.0 GiB; by specification 1.1 TFLOP/s and 48 GB/s
  cause      its cause
  remedy     its remedy
cuda:1       GTX 1070, sm_61, 15 multiprocessors, 8.0 GiB; by specification 6.5 TFLOP/s and 256 GB/s

CUDA can be used.
)");
}

TEST_CASE("The doctor gives the cause and the remedy, wherever the problem lies") {
  for (const doctor::Findings& findings : {
           doctor::Findings{core_i5_7500, {.problem = some_problem}, {}},
           doctor::Findings{core_i5_7500, with_gpus({{gt_1030, some_problem}}), {}},
           doctor::Findings{core_i5_7500, with_gpus({{gt_1030, {}}}), {{"cuBLASLt", "", some_problem}}},
       }) {
    CHECK_FALSE(can_use_gpu(findings));
    CHECK_THAT(to_string(findings), Mentions({"its cause", "its remedy", "CUDA cannot be used"}));
  }
}

TEST_CASE("The doctor says that CUDA can be used without an optional library") {
  const doctor::Findings findings{core_i5_7500, with_gpus({{gt_1030, {}}}), {{"cuDNN", "", some_problem, true}}};
  CHECK(can_use_gpu(findings));
  CHECK_THAT(to_string(findings), Mentions({"cuDNN", "optional", "its cause", "its remedy", "CUDA can be used"}));
}

TEST_CASE("hayate_doctor fails for want of a GPU only if asked to") {
  const Arguments hidden{"CUDA_VISIBLE_DEVICES=-1"};
  const Outcome outcome = run_with(hidden, {path_of("hayate_doctor")});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Mentions({device_info().instruction_set, "usable core", "cause", "remedy"}));
  CHECK(run_with(hidden, {path_of("hayate_doctor"), "--require-gpu"}).status == 1);
  check_refused(run_process({path_of("hayate_doctor"), "--gpu"}), 2, {"usage"});
}

}  // namespace
}  // namespace hayate::test
