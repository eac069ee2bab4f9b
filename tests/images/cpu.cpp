#include "images/subject.hpp"
#include "support/sanitizers.hpp"

namespace hayate::test {

Subject subject() { return {.device = {}, .pace = is_sanitized ? Pace::sanitized : Pace::native}; }

}  // namespace hayate::test
