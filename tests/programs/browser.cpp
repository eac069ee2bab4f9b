// The comparison's page in headless Chromium, which is given no way to resolve any address.
#include <filesystem>
#include <sstream>
#include <string>

#include "compare/page.hpp"
#include "comparison_fixture.hpp"
#include "process.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/scoped.hpp"

namespace hayate::test {
namespace {

struct Opened {
  std::string document;
  std::string console;
};

Opened open_in_browser(const std::string& page) {
  const TempFolder folder;
  write_file(folder.path() / "report.html", page);
  // The sandbox cannot start as root, and the page is our own.
  const Outcome outcome =
      run_process({HAYATE_CHROMIUM, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
                   "--disable-component-update", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND",
                   "--user-data-dir=" + (folder.path() / "profile").string(), "--enable-logging=stderr", "--dump-dom",
                   "file://" + (folder.path() / "report.html").string()});
  REQUIRE(outcome.status == 0);
  Opened opened{outcome.out, {}};
  std::istringstream log(outcome.err);
  for (std::string line; std::getline(log, line);) {
    if (line.find(":CONSOLE") != std::string::npos) opened.console += line + '\n';
  }
  return opened;
}

}  // namespace

TEST_CASE("the page opens with no error, and asks for nothing") {
  const std::string hostile = R"(</title></svg><img src="x.png"><script>console.log(1)</script>)";
  std::string page = comparison::page_of({made_up_machine("Desk", "Card"), made_up_machine(hostile, hostile)});
  const Opened opened = open_in_browser(page);
  CHECK(opened.console.empty());
  CHECK_THAT(opened.document, Mentions({"GPU overtakes", "Machine and method", "&lt;img src="}));

  // The page's policy turns any request into a message, and so does a fault in a chart.
  page.insert(page.rfind("</body>"), R"(<img src="asked.png"><svg><rect width="nan"/></svg>)");
  CHECK_THAT(open_in_browser(page).console, Mentions({"asked.png", "attribute width"}));
}

}  // namespace hayate::test
