#include <png.h>

#include <catch2/catch.hpp>

#include <cstdio>
#include <numbers>
#include <set>

#include "mandelbrot/picture.hpp"
#include "tests/end_to_end/use/reports.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

std::string pixels_in(const fs::path& file, const mandelbrot::Picture& picture) {
  png_image image{.version = PNG_IMAGE_VERSION};
  REQUIRE(png_image_begin_read_from_file(&image, file.c_str()) != 0);
  image.format = PNG_FORMAT_RGB;
  std::string pixels(PNG_IMAGE_SIZE(image), '\0');
  REQUIRE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr) != 0);
  CHECK(int(image.width) == picture.width);
  return pixels;
}

TEST_CASE("the Monte Carlo example keeps a pool busy until its deadline, and finds pi") {
  Pool pool({"--slots", "2"});
  const auto start = std::chrono::steady_clock::now();
  const Finished finished = run(pool.server().command({built_program("example-pi"), "4"}));
  CAPTURE(finished.out, finished.err);
  REQUIRE(finished.status == 0);
  CHECK(std::chrono::steady_clock::now() - start > std::chrono::milliseconds(3900));
  double estimate = 0;
  double error = 0;
  REQUIRE(std::sscanf(finished.out.c_str(), "pi = %lf +- %lf", &estimate, &error) == 2);
  CHECK(error < 0.002);
  CHECK(std::abs(estimate - std::numbers::pi) < 5 * error);
  CHECK(report(pool.server(), {"jobs"}).empty());
  check_error(run(pool.server().command({built_program("example-pi"), "soon"})), 2, "\"soon\"");
}

TEST_CASE("the tiles of the image example make the picture that one process renders") {
  const TemporaryFolder folder;
  const Installation user(folder / "home", folder.path());
  const Finished finished =
      run(user.command({built_program("example-mandelbrot"), "397", "263", "set.png"}));
  CAPTURE(finished.err);
  REQUIRE(finished.status == 0);
  const mandelbrot::Picture picture{.width = 397, .height = 263};
  const std::string pixels = pixels_in(folder / "set.png", picture);
  CHECK((pixels == picture.render({0, 0, picture.width, picture.height})));
  CHECK(std::set<char>(pixels.begin(), pixels.end()).size() > 200);
}

TEST_CASE("the search example goes on from its checkpoint on another PC") {
  Pool pool;
  Installation& first = pool.join("worker", "pc1");
  Process search(pool.server().command({built_program("example-search"), "20000000", "1"}));
  // The first file is the program. A checkpoint is uploaded after the one before was reported.
  std::set<fs::path> files;
  REQUIRE(eventually(
      [&] {
        for (const auto& blob : fs::directory_iterator(pool.server().home() / "datapool/blobs")) {
          files.insert(blob);
        }
        return files.size() >= 3;
      },
      std::chrono::seconds(120)));
  first.kill_node();
  pool.join("worker", "pc2");

  const Finished finished = search.wait();
  CHECK(finished.out == "15733191 takes 704 steps\n");
  CHECK_THAT(finished.err, Contains("part 0 went on from a checkpoint at "));

  const Command in_parts = pool.server().command({built_program("example-search"), "100000", "7"});
  CHECK(run(in_parts).out == "77031 takes 350 steps\n");
}

}  // namespace
}  // namespace p2hp::test
